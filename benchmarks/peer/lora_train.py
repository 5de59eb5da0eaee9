"""A training step of a reply model's adapter, in transformers with PEFT."""

from pathlib import Path
from typing import Any

import peft
import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from benchmarks.exchange import Rows, Spec, Timed, read_weights
from benchmarks.peer.side import DEVICE, Optimiser, Side, pad, row_means, timed, update


class Trainer(Side):
    """Padding is on the right and attention is causal, so no mask is needed."""

    def open(self, spec: Spec, weights: Path) -> None:
        own, rank = read_weights(weights)["model"]["forward"], spec["model"]["lora"]["rank"]
        self.model: Any = AutoModelForCausalLM.from_pretrained(
            spec["model"]["pretrained"], dtype=torch.float32
        )
        config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
        peft.inject_adapter_in_model(config, self.model)
        for matrix, pair in own["adapter"].items():
            for layer, (a, b) in enumerate(zip(pair["lora_A"], pair["lora_B"], strict=True)):
                module: Any = self.model.get_submodule(spec["modules"][matrix].format(layer))
                module.lora_A["default"].weight.data = torch.tensor(a)
                module.lora_B["default"].weight.data = torch.tensor(b.T.copy())
        self.model.domains = nn.Parameter(torch.tensor(own["domains"]))
        self.model.to(DEVICE).eval()
        self.optimisers = [Optimiser(self.model, spec["train"]["learning_rate"], spec["train"])]

    def run(self, rows: Rows) -> Timed:
        return timed(lambda: update(self.losses(rows), self.optimisers))

    def losses(self, rows: Rows) -> dict[str, Tensor]:
        """Logits are made for the replies' real tokens alone."""
        pairs = list(zip(rows["prompt"], rows["response"], strict=True))
        tokens, real = pad([prompt + reply[:-1] for prompt, reply in pairs])
        starts = torch.tensor([len(prompt) - 1 for prompt, _ in pairs], device=DEVICE)
        scored = real & (torch.arange(real.shape[1], device=DEVICE) >= starts[:, None])
        words = self.model.get_input_embeddings()
        domain = tokens - words.num_embeddings
        embedded = torch.where(
            domain[..., None] >= 0,
            self.model.domains[domain.clamp(min=0)],
            words(tokens * (domain < 0)),
        )
        states = self.model.base_model(inputs_embeds=embedded, use_cache=False)[0]
        wanted = torch.tensor([token for _, reply in pairs for token in reply], device=DEVICE)
        losses = nn.functional.cross_entropy(
            self.model.lm_head(states[scored]), wanted, reduction="none"
        )
        return {"dialogue": row_means(losses, scored).mean()}
