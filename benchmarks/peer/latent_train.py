"""A training step of the latent method (Zhu et al. 2021, Eq. 1-10)."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.exchange import Rows, Spec, Timed, read_weights
from benchmarks.peer.recurrent import LatentModel, StyleClassifier
from benchmarks.peer.side import DEVICE, Optimiser, Side, timed, update


class Trainer(Side):
    def open(self, spec: Spec, weights: Path, packed: bool) -> None:
        params, self.sizes, train = read_weights(weights), spec["model"], spec["train"]
        self.content = self.sizes["width"] - self.sizes["style_size"]
        self.model = LatentModel(spec, params["model"], packed).to(DEVICE)
        self.classifier = StyleClassifier(params["classifier"]).to(DEVICE)
        self.optimisers = [
            Optimiser(self.model, train["learning_rate"], train),
            Optimiser(self.classifier, self.sizes["classifier_learning_rate"], train),
        ]

    def run(self, rows: Rows) -> Timed:
        def step() -> dict[str, float]:
            size = len(rows["context"])
            mix = torch.rand(size, device=DEVICE)
            normal = torch.randn(2, size, self.content, device=DEVICE)
            return update(self.losses(rows, mix, normal), self.optimisers)

        return timed(step)

    def losses(self, rows: Rows, mix: Tensor, normal: Tensor) -> dict[str, Tensor]:
        sentences = rows["response"] + rows["stylistic"]
        context = self.model.encode_context(rows["context"])
        response, stylistic = self.model.encode_sentence(sentences).chunk(2)

        def between(first: Tensor, second: Tensor, noise: Tensor) -> Tensor:
            point = torch.lerp(second, first, mix[:, None])[:, : self.content]
            return point + self.sizes["noise"] * noise

        def dilute(content: Tensor, styled: Tensor) -> Tensor:
            style = styled[:, self.content :].mean(0)
            return torch.cat([content, style.expand(len(content), -1)], dim=1)

        style_mix = between(response, stylistic, normal[1])
        latents = [
            dilute(context[:, : self.content], context),
            dilute(between(context, response, normal[0]), response),
            dilute(style_mix, response),
            dilute(style_mix, stylistic),
        ]
        targets = 3 * rows["response"] + rows["stylistic"]
        s2s, conv, plain, styled = self.model.loss(torch.cat(latents), targets).chunk(4)
        labels = (torch.arange(len(sentences), device=DEVICE) >= len(mix)).float()
        return {
            "s2s": s2s.mean(),
            "fuse": _fusion(context, response, stylistic),
            "smooth_conv": conv.mean(),
            "smooth_style": (mix * plain + (1 - mix) * styled).mean(),
            "classifier": binary_cross_entropy_with_logits(self.classifier(sentences), labels),
        }


def _fusion(context: Tensor, response: Tensor, stylistic: Tensor) -> Tensor:
    def distances(some: Tensor, others: Tensor) -> Tensor:
        # Replies repeat within a batch, and a product leaves their distance well above 0.
        return torch.cdist(some, others, compute_mode="donot_use_mm_for_euclid_dist")

    itself = torch.eye(len(context), dtype=torch.bool, device=DEVICE)
    inner = [
        distances(cloud, cloud).masked_fill(itself, torch.inf).amin(1).mean()
        for cloud in (context, response, stylistic)
    ]
    across = distances(context, stylistic)
    aligned = (context - response).norm(dim=1).mean() + (across.amin(0) + across.amin(1)).mean() / 2
    return (aligned - torch.stack(inner).min()) / context.shape[1] ** 0.5
