"""The real tokens of padded rows as one list, so that a transformer's products skip padding.

Only attention needs the rows.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Int


class Layout(NamedTuple):
    """Where each listed token stands in the rows, and the reverse. The first `count` are real."""

    real: Bool[Array, "rows columns"]
    place: Int[Array, "rows columns"]
    row: Int[Array, " tokens"]
    column: Int[Array, " tokens"]
    count: Int[Array, ""]  # type: ignore[assignment]

    def to_list(self, padded: Array) -> Array:
        return jnp.asarray(padded).at[self.row, self.column].get(mode="promise_in_bounds")

    def to_rows(self, listed: Array) -> Array:
        """Padding gets some real token's values, and must be masked."""
        return listed.at[self.place].get(mode="promise_in_bounds")

    def row_means(self, listed: Array) -> Array:
        """Each row's mean over its real tokens, or 0 if it has none."""
        real = self.real.reshape(*self.real.shape, *[1] * (listed.ndim - 1))
        return jnp.where(real, self.to_rows(listed), 0).sum(1) / jnp.maximum(real.sum(1), 1)

    def closed_up(self, by_length: bool) -> "Layout":
        """The same list, with each row's padding at its end, and perhaps the shortest row first."""
        real = jnp.asarray(self.real)
        order = jnp.argsort(real.sum(1)) if by_length else jnp.arange(len(real))
        cells = order[:, None], jnp.argsort(~real[order], axis=1, stable=True)
        row, column = jnp.argsort(order)[self.row], self.to_list(jnp.cumsum(real, axis=1)) - 1
        return Layout(real[cells], self.place[cells], row, jnp.maximum(column, 0), self.count)


def lay_out(
    real: Bool[Array, "rows columns"],
    capacity: int | None = None,
    owner: Int[Array, "rows columns"] | None = None,
) -> Layout:
    """`capacity` must be at least the number of tokens to list. By default it is all of the cells.

    A cell whose `owner` is another row has the same states as that row's, and is not listed again.
    """
    rows, columns = jnp.indices(real.shape)
    owner = rows if owner is None else owner
    listed = real & (owner == rows)
    cells = jnp.argsort(~listed.ravel(), stable=True)[:capacity]
    place = jnp.maximum(jnp.cumsum(listed).reshape(real.shape) - 1, 0)[owner, columns]
    return Layout(real, place, *jnp.divmod(cells, real.shape[1]), listed.sum())


def one_each(rows: int) -> Layout:
    """A single token in every row, as when decoding."""
    row = jnp.arange(rows)
    return Layout(jnp.ones((rows, 1), bool), row[:, None], row, 0 * row, jnp.int32(rows))
