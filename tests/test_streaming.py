import jax
import numpy as np
import pytest

from stylejax.precision import matmul, precision, scores
from stylejax.streaming import streamed


@pytest.mark.parametrize(("kind", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.1)])
@pytest.mark.parametrize("rows", [1, 3, 16, 17, 33])
def test_streaming_changes_no_product(rows, kind, tolerance):
    x, kernel, table = map(np.random.default_rng(0).random, [(rows, 5), (5, 5), (7, 5)])

    def step(params, x):
        return scores(matmul(x, params["dense"]["kernel"]), params["table"])

    with precision(kind):
        run = jax.jit(lambda params, x: streamed(step, params, rows)(x))
        result = run({"dense": {"kernel": kernel}, "table": table}, x)
    np.testing.assert_allclose(result, x @ kernel @ table.T, atol=tolerance)
