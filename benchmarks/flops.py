"""The arithmetic that a latent step cannot do without."""

from benchmarks.exchange import Rows, Spec


def latent_step(spec: Spec, rows: Rows) -> int:
    """Matrix products on real tokens alone, with the backward pass as twice the forward."""
    sizes = spec["model"]
    width, side = sizes["width"], sizes["classifier_width"]
    context, response, stylistic = (
        sum(map(len, rows[field])) for field in ("context", "response", "stylistic")
    )
    lstm = 4 * width * (sizes["embedding_size"] + (2 * sizes["layers"] - 1) * width)
    logits, classifier = width * len(spec["tokens"]["words"]), 3 * side * 2 * side
    multiplications = (
        context * lstm
        + (response + stylistic) * (lstm + classifier)
        + (3 * response + stylistic) * (lstm + logits)
    )
    return 3 * 2 * multiplications
