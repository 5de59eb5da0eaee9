"""The latent method's replies: candidates decoded in one batch, then re-ranked (Eq. 11-13)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.exchange import Spec, Timed, Tokens, read_weights
from benchmarks.peer.recurrent import LatentModel, StyleClassifier
from benchmarks.peer.side import DEVICE, Side, cut, timed


class Generator(Side):
    def open(self, spec: Spec, weights: Path) -> None:
        params = read_weights(weights)
        self.model = LatentModel(spec, params["model"], packed=True).to(DEVICE).eval()
        self.classifier = StyleClassifier(params["classifier"]).to(DEVICE).eval()
        self.decode, self.tokens, self.ngrams = spec["decode"], spec["tokens"], spec["ngrams"]
        self.end, self.length = self.tokens["end"], spec["model"]["response_length"]
        self.style_mean = torch.tensor(spec["style_mean"], device=DEVICE)

    def run(self, contexts: Tokens) -> Timed:
        return timed(lambda: self.respond(contexts))

    @torch.inference_mode()
    def respond(self, contexts: Tokens) -> Tokens:
        latents, count = self.model.encode_context(contexts), self.decode["candidates"]
        candidates, owners = self.candidates(latents), []
        kept: Tokens = []
        for at in range(len(contexts)):
            distinct = dict.fromkeys(map(tuple, candidates[at * count : (at + 1) * count]))
            some = [row for row in distinct if row[-1] == self.end] or list(distinct)
            kept += map(list, some)
            owners += [at] * len(some)
        scores = self._score(latents[owners], kept)
        best = {owners[at]: kept[at] for at in np.argsort(scores)}
        return [best[at] for at in range(len(contexts))]

    def candidates(self, latents: Tensor) -> Tokens:
        steps, ended = [], torch.tensor(False, device=DEVICE)
        for tokens, _ in self._greedy(latents, self.decode["min_length"]):
            steps.append(tokens)
            ended = ended | (tokens == self.end)
            if ended.all():
                break
        return cut(torch.stack(steps, dim=1), self.end, self.length)

    @torch.inference_mode()
    def calibrate(self, contexts: Tokens, mean_length: float) -> tuple[float, float]:
        """Shift the end token's bias until candidates average nearest `mean_length` tokens.

        A row ends where the end token first leads, so one pass that never ends gives the lengths
        for every shift. The result is the new bias, and the mean that it gives.
        """
        endless = self._greedy(self.model.encode_context(contexts), self.length + 1)
        deficits = torch.stack([deficit for _, deficit in endless], dim=1)[:, : self.length]
        deficits[:, : self.decode["min_length"]] = torch.inf
        # A row's length is how many of these are above the shift.
        lowest = deficits.cummin(1).values
        shifts = lowest[lowest.isfinite()].unique()
        shifts = (shifts[1:] + shifts[:-1]) / 2
        means = torch.stack([(lowest > shift).sum() / len(lowest) for shift in shifts])
        best = (means - mean_length).abs().argmin()
        self.model.output.bias[self.end] += shifts[best]
        return self.model.output.bias[self.end].item(), means[best].item()

    def _greedy(self, latents: Tensor, min_length: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Each position's tokens, and how far the end token's logit was below theirs."""
        starts = latents.repeat_interleave(self.decode["candidates"], dim=0)
        content, style = starts.tensor_split([-len(self.style_mean)], dim=1)
        directions = torch.nn.functional.normalize(torch.randn_like(content), dim=1)
        content = (content + self.decode["radius"] * directions).clamp(-1, 1)
        style = style + self.decode["strength"] * self.style_mean
        state = self.model.initial(torch.cat([content, style], dim=1))
        tokens = torch.full((len(starts),), self.model.start, device=DEVICE)
        for position in range(self.length + 1):
            output, state = self.model.decoder(self.model.embed(tokens[:, None]), state)
            logits = self.model.output(output[:, 0])
            ending = logits[:, self.end].clone()
            logits[:, self.tokens["banned"] + [self.end] * (position < min_length)] = -torch.inf
            top, tokens = logits.max(dim=1)
            yield tokens, top - ending

    def _score(self, latents: Tensor, candidates: Tokens) -> np.ndarray:
        relevance = (-self.model.loss(latents, candidates)).exp().cpu().numpy()
        if not self.decode["strength"]:
            return relevance
        neural = self.classifier(candidates).sigmoid().cpu().numpy()
        ngram = np.array([self._ngram_probability(row) for row in candidates])
        style = ngram + self.decode["neural_weight"] * (neural - ngram)
        return style + self.decode["relevance_weight"] * (relevance - style)

    def _ngram_probability(self, row: list[int]) -> float:
        words, logits = [self.tokens["words"][token] for token in row if token != self.end], []
        for model in self.ngrams["models"]:
            (order,) = model["orders"]
            padded = words if order == 1 else ["<s>", *words, "</s>"]
            grams = {" ".join(padded[at:][:order]) for at in range(max(1, len(padded) - order + 1))}
            logits.append(model["bias"] + sum(model["weights"].get(gram, 0) for gram in grams))
        return np.average(1 / (1 + np.exp(-np.array(logits))), weights=self.ngrams["accuracies"])
