"""One Hugging Face GPT-2 as both encoder and decoder (Li et al. 2021, Eq. 5-6)."""

from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.exchange import Spec, Tokens
from benchmarks.peer.gpt2 import load_gpt2
from benchmarks.peer.side import DEVICE, cut, pad, row_means


class Seq2Seq(nn.Module):
    """Padding is on the right and attention is causal, so only cross-attention needs a mask."""

    def __init__(self, spec: Spec, params: Any) -> None:
        super().__init__()
        if spec["model"]["conditioning"] != "cross" or not spec["model"]["normalise_source"]:
            raise ValueError("the peer trains only with cross-attention and a normalised source.")
        self.gpt2 = load_gpt2(spec, params["backbone"])
        for block in self.gpt2.transformer.h:
            block.crossattention.c_attn.register_forward_pre_hook(
                lambda _, inputs, norm=block.ln_cross_attn: norm(*inputs)
            )
        self.domains = nn.Parameter(torch.tensor(params["domains"]))
        self.sizes, self.banned = spec["model"], spec["tokens"]["banned"]
        self.end = spec["tokens"]["end"]

    def loss(self, sources: Tokens, source_domain: int, targets: Tokens, domain: int) -> Tensor:
        """Each target's mean negative log-likelihood per real token."""
        tokens, real = pad(targets)
        previous = nn.functional.pad(tokens[:, :-1], (1, 0), value=self.end)
        memory = self._remember(sources, source_domain, domain)
        states = self._read(self.gpt2.transformer.wte(previous), **memory)
        logits = self.gpt2.lm_head(states[real])
        return row_means(nn.functional.cross_entropy(logits, tokens[real], reduction="none"), real)

    def summarise(self, sources: Tokens, domain: int) -> Tensor:
        states, real = self._encode(sources, domain)
        states = self.gpt2.transformer.ln_f(states)
        return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)

    def sample(self, sources: Tokens, source_domain: int, domain: int) -> Tokens:
        first = torch.full((len(sources), 1), self.end, device=DEVICE)
        generated = self.gpt2.generate(
            first,
            attention_mask=torch.ones_like(first),
            do_sample=True,
            top_k=self.sizes["rollout_top_k"],
            max_new_tokens=self.sizes["length"] + 1,
            suppress_tokens=self.banned,
            **self._remember(sources, source_domain, domain),
        )
        return cut(generated[:, 1:], self.end, self.sizes["length"])

    def _encode(self, sources: Tokens, domain: int) -> tuple[Tensor, Tensor]:
        """The states before the final norm."""
        tokens, real = pad([[token for token in row if token != self.end] for row in sources])
        with self.gpt2.transformer.ln_f.register_forward_hook(lambda _, inputs, output: inputs[0]):
            return self._read(self.gpt2.transformer.wte(tokens) + self.domains[domain]), real

    def _read(self, embedded: Tensor, **memory: Tensor) -> Tensor:
        return self.gpt2.transformer(inputs_embeds=embedded, use_cache=False, **memory)[0]

    def _remember(self, sources: Tokens, source_domain: int, domain: int) -> dict[str, Tensor]:
        states, real = self._encode(sources, source_domain)
        slot = self.domains[domain].expand(len(sources), 1, -1)
        return {
            "encoder_hidden_states": torch.cat([slot, states], dim=1),
            "encoder_attention_mask": nn.functional.pad(real, (1, 0), value=True),
        }
