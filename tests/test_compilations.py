"""However lengths, strengths and seeds vary, only a few programs are ever compiled."""

import contextlib
import itertools

import jax
import pytest

from cases import sharpened
from stylejax.workflows.train import Training


@contextlib.contextmanager
def compilations():
    """Every program that XLA is asked for, down to those of a stray `jnp` call."""
    names = []

    def listen(event, duration_secs, fun_name=None, **details):
        if event == "/jax/core/compile/backend_compile_duration":
            names.append(fun_name)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield names
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


@pytest.mark.parametrize(
    ("config", "ramp"), [("tiny", "smooth_style"), ("tiny_gpt2", "dual_style")]
)
def test_training_compiles_at_most_two_more_steps_after_its_first(request, tmp_path, config, ramp):
    endless = "train.steps=1000", "train.checkpoint_every=1000"
    ramped = f"loss.{ramp}.weight={{start: 0.1, end: 1, over: [0, 0.1]}}"
    training = Training(request.getfixturevalue(config), [*endless, ramped], tmp_path)
    with contextlib.closing(training.steps()) as steps:
        with compilations() as first:
            next(steps)
        with compilations() as later:
            assert len(list(itertools.islice(steps, 150))) == 150
    assert first.count("jit(_update)") == 1
    assert later in ([], ["jit(_update)"], ["jit(_update)"] * 2)


# Three sizes of chunk, for decoding and re-ranking, or for a pure voice and a blend.
@pytest.mark.parametrize("method", ["latent", "mpdl"])
def test_generation_compiles_at_most_six_programs(run_of, method):
    run = sharpened(run_of(method))
    with compilations() as names:
        for count, strength in zip(
            [1, 2, 3, 5, 9, 16, 70, 7], itertools.cycle([0, 1, 0.3, 2, 0.7])
        ):
            run.respond([f"{'very ' * 3 * at}good" for at in range(count)], strength, seed=count)
    assert 0 < len(names) <= 6, names
