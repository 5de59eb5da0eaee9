"""What every peer shares: its device, its clock, padding and optimisers."""

import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks import machine
from benchmarks.exchange import Spec, Timed, Tokens

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Side:
    def match_settings(self) -> str:
        """Take our threads and arithmetic, and name the platform as JAX does."""
        # Slow denormals would otherwise be charged to the peer alone.
        torch.set_flush_denormal(True)
        torch.set_num_threads(machine.threads())
        torch.manual_seed(0)
        if DEVICE.type == "cpu":
            return "cpu"
        # cuDNN would multiply in TF32, where we keep full float32.
        torch.backends.cudnn.allow_tf32 = False
        return "gpu"

    def matmul_seconds(self, size: int) -> float:
        square = torch.ones(size, size, device=DEVICE)
        return min(timed(lambda: (square @ square)[0, 0].item()).seconds for _ in range(3))


class Optimiser:
    """Clipping and AdamW for one parameter group, after a linear warm-up."""

    def __init__(self, module: nn.Module, rate: float, train: Spec) -> None:
        self.params = [param for param in module.parameters() if param.requires_grad]
        self.clip_norm, warmup = train["clip_norm"], train["warmup_steps"] or 0
        self.adam = torch.optim.AdamW(
            self.params, rate, weight_decay=train["weight_decay"], fused=True
        )
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.adam, lambda step: min(1, (step + 1) / (warmup + 1))
        )

    def step(self) -> None:
        if self.clip_norm:
            nn.utils.clip_grad_norm_(self.params, self.clip_norm, foreach=True)
        self.adam.step()
        self.schedule.step()
        self.adam.zero_grad()


def update(losses: dict[str, Tensor], optimisers: list[Optimiser]) -> dict[str, float]:
    torch.stack(list(losses.values())).sum().backward()
    for optimiser in optimisers:
        optimiser.step()
    return {name: loss.item() for name, loss in losses.items()}


def timed(work: Callable[[], Any]) -> Timed:
    began = time.perf_counter()
    result = work()
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return Timed(time.perf_counter() - began, result)


def pad(rows: Tokens, width: int | None = None) -> tuple[Tensor, Tensor]:
    """The tokens, padded on the right to `width` or the longest row, and which are real."""
    width = width or max(1, *map(len, rows))
    tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=DEVICE)
    lengths = torch.tensor([len(row) for row in rows], device=DEVICE)
    return tokens, torch.arange(width, device=DEVICE) < lengths[:, None]


def cut(generated: Tensor, end: int, length: int) -> Tokens:
    """Each row up to its end token, or else its first `length` tokens."""
    return [row[: row.index(end) + 1] if end in row else row[:length] for row in generated.tolist()]


def row_means(values: Tensor, real: Tensor) -> Tensor:
    """`values` has an entry for each real token, in reading order."""
    return values.new_zeros(real.shape).masked_scatter(real, values).sum(1) / real.sum(1)
