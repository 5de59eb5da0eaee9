"""How learning rates and term weights change over a run."""

import numpy as np
import optax

from stylejax.config.schema import Ramp, TrainConfig


def learning_rate(peak: float, train: TrainConfig) -> optax.Schedule:
    """Returns a linear warm-up followed by the decay. No update gets a rate of zero."""
    warmup = train.warmup_steps or min(int(train.warmup * train.steps), train.steps - 1)
    rest = max(1, train.steps - warmup)
    decay = {
        "constant": optax.constant_schedule(peak),
        "linear": optax.linear_schedule(peak, 0.0, rest),
        "cosine": optax.cosine_decay_schedule(peak, rest),
    }[train.schedule]
    if not warmup:
        return decay
    rise = optax.linear_schedule(peak / (warmup + 1), peak, warmup)
    return optax.join_schedules([rise, decay], [warmup])


def weight_at(weight: float | Ramp, progress: float) -> float:
    """Returns a term's weight once the fraction `progress` of the steps is done."""
    if not isinstance(weight, Ramp):
        return weight
    if progress >= weight.over[1]:
        return weight.end
    return float(np.interp(progress, weight.over, [weight.start, weight.end]))
