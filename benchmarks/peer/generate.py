"""transformers' `generate` on our export of the same run, with any adapter merged in."""

from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from benchmarks.exchange import Spec, Timed, Tokens
from benchmarks.peer.side import DEVICE, Side, cut, pad, timed


class Generator(Side):
    def open(self, spec: Spec, export: Path) -> None:
        config = AutoConfig.from_pretrained(export)
        # For GPT-2, the same function as its default, in one kernel.
        config.activation_function = "gelu_pytorch_tanh"
        self.model = AutoModelForCausalLM.from_pretrained(export, config=config).to(DEVICE).eval()
        self.end, self.length = spec["tokens"]["end"], spec["model"]["length"]

    def run(self, prompts: Tokens) -> Timed:
        return timed(lambda: self.respond(prompts))

    @torch.inference_mode()
    def respond(self, prompts: Tokens) -> Tokens:
        ids, real = (part.flip(1) for part in pad([prompt[::-1] for prompt in prompts]))
        generated = self.model.generate(ids, attention_mask=real.long())
        return cut(generated[:, ids.shape[1] :], self.end, self.length)
