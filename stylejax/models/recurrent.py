"""Stacked LSTM and GRU layers that run over packed lanes, or one token at a time."""

import functools
from typing import Any, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from stylejax.data.packing import Packing
from stylejax.precision import matmul

Cell = Literal["lstm", "gru"]

# A layer's hidden state and, in an LSTM, its memory.
State = tuple[Float[Array, "rows width"], ...]


class Layer(nn.Module):
    cell: Cell
    width: int

    def setup(self) -> None:
        gates = {"lstm": 4, "gru": 3}[self.cell] * self.width
        self.input = nn.Dense(gates, dot_general=matmul)
        self.recurrent = self.param(
            "recurrent", nn.initializers.lecun_normal(), (self.width, gates)
        )

    def __call__(
        self,
        inputs: Float[Array, "time lanes features"],
        starts: Bool[Array, "time lanes"],
        initial: Float[Array, "time lanes width"] | None,
    ) -> Float[Array, "time lanes width"]:
        """Run along the lanes. Wherever a sentence starts, the state is `initial`, or zero."""
        # The inputs do not depend on the state, so one large product projects them all.
        return _run(self.cell, self.recurrent, self.input(inputs), starts, initial)

    def start(self, latent: Float[Array, "rows width"]) -> State:
        return (latent, latent) if self.cell == "lstm" else (latent,)

    def step(self, state: State, inputs: Float[Array, "rows features"]) -> State:
        return _UPDATES[self.cell](state, self.input(inputs), matmul(state[0], self.recurrent))


class Stack(nn.Module):
    cell: Cell
    width: int
    depth: int
    dropout: float = 0.0

    def setup(self) -> None:
        self.layers = [Layer(self.cell, self.width) for _ in range(self.depth)]

    def __call__(
        self,
        inputs: Float[Array, "time lanes features"],
        packing: Packing,
        latent: Float[Array, "rows width"] | None = None,
        keys: PRNGKeyArray | None = None,
    ) -> Float[Array, "time lanes width"]:
        """The top layer's states. `keys`, one per row, turn on dropout before each layer."""
        initial = None if latent is None else latent[packing.row]
        for at, layer in enumerate(self.layers):
            inputs = layer(self.drop(inputs, packing, keys, at), packing.position == 0, initial)
        return inputs

    def drop(self, inputs: Array, packing: Packing, keys: PRNGKeyArray | None, site: int) -> Array:
        """Variational dropout: one mask per sentence, wherever that sentence was packed."""
        if keys is None or not self.dropout:
            return inputs
        kept = ~draw_masks(keys, site, self.dropout, inputs.shape[-1])
        return inputs * (kept / (1 - self.dropout))[packing.row]

    def start(self, latent: Float[Array, "rows width"]) -> list[State]:
        return [layer.start(latent) for layer in self.layers]

    def step(self, states: list[State], inputs: Float[Array, "rows features"]) -> list[State]:
        stepped = []
        for layer, state in zip(self.layers, states, strict=True):
            stepped.append(layer.step(state, inputs))
            inputs = stepped[-1][0]
        return stepped


def draw_masks(keys: PRNGKeyArray, site: int, rate: float, size: int) -> Bool[Array, "rows size"]:
    """What each row drops at one of a network's numbered dropout sites."""
    draw = jax.vmap(lambda key: jax.random.bernoulli(jax.random.fold_in(key, site), rate, (size,)))
    return draw(keys)


def last_states(states: Float[Array, "time lanes width"], packing: Packing) -> Array:
    """Each row's state at its last real token."""
    lane, time = jnp.divmod(packing.last_slot, len(states))
    return states[time, lane]


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _run(cell: Cell, kernel: Array, projected: Array, starts: Array, initial: Any) -> Array:
    """JAX's own gradient would add to the whole kernel's at every time step, a few lanes at once.
    This one collects the slopes of the recurrent products, and makes one large product of them."""
    return _scan(cell, kernel, starts, projected, initial, jnp.zeros_like(projected))[0]


def _scan(
    cell: Cell, kernel: Array, starts: Array, projected: Array, initial: Any, nudge: Array
) -> tuple[Array, Array]:
    """The hidden states after and before each slot. `nudge` adds to each recurrent product."""

    def advance(state: State, slot: Any) -> tuple[State, tuple[Array, Array]]:
        start, projected, fresh, nudge = slot
        state = tuple(jnp.where(start[:, None], 0 if fresh is None else fresh, it) for it in state)
        after = _UPDATES[cell](state, projected, matmul(state[0], kernel) + nudge)
        return after, (after[0], state[0])

    zeros = (jnp.zeros((starts.shape[1], len(kernel))),) * (2 if cell == "lstm" else 1)
    return jax.lax.scan(advance, zeros, (starts, projected, initial, nudge))[1]


def _run_forward(
    cell: Cell, kernel: Array, projected: Array, starts: Array, initial: Any
) -> tuple[Array, Any]:
    scan = functools.partial(_scan, cell, kernel, starts)
    after, to_slots, before = jax.vjp(
        scan, projected, initial, jnp.zeros_like(projected), has_aux=True
    )
    return after, (to_slots, jax.vjp(functools.partial(matmul, before), kernel)[1])


def _run_backward(cell: Cell, pullbacks: Any, slope: Array) -> tuple[Any, ...]:
    to_slots, to_kernel = pullbacks
    projected, initial, nudge = to_slots(slope)
    return *to_kernel(nudge), projected, None, initial


_run.defvjp(_run_forward, _run_backward)


def _lstm(state: State, projected: Array, recurrent: Array) -> State:
    enter, forget, candidate, output = jnp.split(projected + recurrent, 4, axis=-1)
    # The 1 keeps the forget gate open at first, so that gradients reach early tokens.
    memory = nn.sigmoid(forget + 1) * state[1] + nn.sigmoid(enter) * jnp.tanh(candidate)
    return nn.sigmoid(output) * jnp.tanh(memory), memory


def _gru(state: State, projected: Array, recurrent: Array) -> State:
    new, old = jnp.split(projected, 3, axis=-1), jnp.split(recurrent, 3, axis=-1)
    reset, keep = nn.sigmoid(new[0] + old[0]), nn.sigmoid(new[1] + old[1])
    return (keep * state[0] + (1 - keep) * jnp.tanh(new[2] + reset * old[2]),)


_UPDATES = {"lstm": _lstm, "gru": _gru}
