"""Sharing out inference among this host's devices."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax

from stylejax.precision import precision

Item = TypeVar("Item")
Result = TypeVar("Result")

# For fewer items than this, a device is not worth a copy of the parameters.
_LEAST = 64


def map_devices(
    work: Callable[[Any, Sequence[Item]], list[Result]], params: Any, items: Sequence[Item]
) -> list[Result]:
    """Returns `work(params, items)`, computed in shares on devices that each hold the `params`."""
    devices = jax.local_devices()[: len(items) // _LEAST]
    if len(devices) < 2:
        return work(params, items)

    # A new thread would start in float32.
    in_force = precision.value

    def share(at: int) -> list[Result]:
        first, last = (edge * len(items) // len(devices) for edge in (at, at + 1))
        with precision(in_force):
            return work(jax.device_put(params, devices[at]), items[first:last])

    with ThreadPoolExecutor(len(devices)) as threads:
        return [result for some in threads.map(share, range(len(devices))) for result in some]
