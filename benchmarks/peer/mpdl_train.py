"""A training step of MPDL, with its two-hop rollouts (Li et al. 2021, Eq. 3-9)."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from benchmarks.exchange import Rows, Spec, Timed, read_weights
from benchmarks.peer.gpt2 import CONTEXT, PLAIN, STYLED
from benchmarks.peer.recurrent import linear
from benchmarks.peer.seq2seq import Seq2Seq
from benchmarks.peer.side import DEVICE, Optimiser, Side, timed, update


class Discriminator(nn.Module):
    def __init__(self, params: Any) -> None:
        super().__init__()
        first, second, last = (linear(params[f"Dense_{at}"]) for at in range(3))
        self.layers = nn.Sequential(first, nn.LeakyReLU(), second, nn.LeakyReLU(), last)

    def forward(self, summaries: Tensor) -> Tensor:
        return self.layers(summaries.asinh())[:, 0]


class Trainer(Side):
    def open(self, spec: Spec, weights: Path) -> None:
        params, train = read_weights(weights), spec["train"]
        self.forward, self.backward = (
            Seq2Seq(spec, params["model"][name]).to(DEVICE) for name in ("forward", "backward")
        )
        self.networks = nn.ModuleList([self.forward, self.backward])
        self.discriminators = {
            name: Discriminator(params[name]).to(DEVICE)
            for name in ("context_discriminator", "style_discriminator")
        }
        rate = spec["model"]["discriminator_learning_rate"]
        self.optimisers = [
            Optimiser(self.networks, train["learning_rate"], train),
            *(Optimiser(each, rate, train) for each in self.discriminators.values()),
        ]

    def run(self, rows: Rows) -> Timed:
        """Its result is the rollouts."""

        def step() -> Rows:
            rollouts = self.roll_out(rows)
            update(self.losses(rows, rollouts), self.optimisers)
            return rollouts

        return timed(step)

    @torch.inference_mode()
    def roll_out(self, rows: Rows) -> Rows:
        self.networks.eval()
        plain = self.backward.sample(rows["stylistic"], STYLED, PLAIN)
        reply = self.forward.sample(rows["context"], CONTEXT, PLAIN)
        return {
            "dual_style": self.backward.sample(plain, PLAIN, CONTEXT),
            "dual_context": self.forward.sample(reply, PLAIN, STYLED),
        }

    def losses(self, rows: Rows, rollouts: Rows) -> dict[str, Tensor]:
        losses = {}
        for term, network, judge, real, domain, target, target_domain in (
            ("dual_style", self.forward, "context", "last_turn", CONTEXT, "stylistic", STYLED),
            ("dual_context", self.backward, "style", "stylistic", STYLED, "last_turn", CONTEXT),
        ):
            rollout, name = rollouts[term], f"{judge}_discriminator"
            with torch.no_grad():
                summaries = network.eval().summarise(rows[real] + rollout, domain)
            genuine, synthetic = self.discriminators[name](summaries).chunk(2)
            losses[name] = -(logsigmoid(genuine) + logsigmoid(-synthetic)).mean()
            spoke = torch.tensor([row[0] != network.end for row in rollout], device=DEVICE)
            rebuilt = network.train().loss(rollout, domain, rows[target], target_domain)
            losses[term] = (spoke * synthetic.detach().sigmoid() * rebuilt).mean()
        for term, source, domain, target, target_domain, rebuilt_source in (
            ("dialogue", "context", CONTEXT, "response", PLAIN, "last_turn"),
            ("transfer", "plain", PLAIN, "styled", STYLED, "plain"),
        ):
            there = self.forward.loss(rows[source], domain, rows[target], target_domain)
            back = self.backward.loss(rows[target], target_domain, rows[rebuilt_source], domain)
            losses[term] = (there + back).mean()
        return losses
