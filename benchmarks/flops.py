"""The arithmetic that a latent step cannot do without."""

from benchmarks.exchange import Rows, Spec


def latent_step(spec: Spec, rows: Rows) -> int:
    """Matrix products on real tokens alone, with the backward pass as twice the forward.

    With no dropout, each network's first product is needed once for each word.
    """
    sizes = spec["model"]
    width, side = sizes["width"], sizes["classifier_width"]
    context, response, stylistic = (
        [token for row in rows[field] for token in row]
        for field in ("context", "response", "stylistic")
    )
    networks = context, response + stylistic, 3 * response + stylistic
    first = sum(len(it if sizes["dropout"] else set(it)) for it in networks)
    multiplications = (
        first * 4 * width * sizes["embedding_size"]
        + sum(map(len, networks)) * 4 * width * (2 * sizes["layers"] - 1) * width
        + len(networks[1]) * 3 * side * 2 * side
        + len(networks[2]) * width * len(spec["tokens"]["words"])
    )
    return 3 * 2 * multiplications
