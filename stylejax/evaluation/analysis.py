"""Probes and two-dimensional maps of a model's vectors."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE, smacof
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

# Each domain's vectors.
Vectors = Mapping[str, Float[np.ndarray, "texts width"]]

# Each point's two coordinates, by the name of its group.
Map = dict[str, list[list[float]]]

_MDS_TEXTS, _TSNE_TEXTS = 100, 300


def probe(train: Vectors, held_out: Vectors, style_size: int) -> dict[str, float]:
    """Returns a linear classifier's accuracy at telling style, by the latent and by each part."""

    def accuracy(columns: slice) -> float:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        return float(model.fit(*_balanced(train, columns)).score(*_balanced(held_out, columns)))

    parts = {"whole": np.s_[:], "style": np.s_[-style_size:], "content": np.s_[:-style_size]}
    return {name: accuracy(columns) for name, columns in parts.items()}


def map_parts(latents: Float[np.ndarray, "texts width"], style_size: int) -> Map:
    """Maps the style part and three equally long pieces of content by MDS (Zhu et al., Fig. 5)."""
    spare = latents.shape[1] - 2 * style_size
    starts = {"content, head": 0, "content, middle": spare // 2, "content, tail": spare}
    starts = (starts if spare >= 0 else {}) | {"style": spare + style_size}
    parts = {name: latents[:_MDS_TEXTS, at : at + style_size] for name, at in starts.items()}
    points = np.vstack(list(parts.values())).astype(float)
    distances = cdist(points, points)
    if not distances.any():
        return _regroup(parts, np.zeros((len(points), 2)))
    return _regroup(parts, smacof(distances, n_init=1, eps=1e-6, random_state=0)[0])


def map_domains(vectors: Vectors) -> Map:
    """Maps all the domains together by t-SNE (Li et al., Figure 3)."""
    parts = {domain: some[:_TSNE_TEXTS] for domain, some in vectors.items()}
    # A few of GPT-2's features are so large that they would be all that distance measures.
    points = scale(np.vstack(list(parts.values())).astype(float))
    tsne = TSNE(perplexity=min(30, (len(points) - 1) / 3), random_state=0)
    return _regroup(parts, tsne.fit_transform(points))


def _balanced(vectors: Vectors, columns: slice) -> tuple[np.ndarray, np.ndarray]:
    count = min(len(vectors["plain"]), len(vectors["styled"]))
    features = np.vstack([vectors[domain][:count, columns] for domain in ("plain", "styled")])
    return features, np.arange(2 * count) >= count


def _regroup(parts: Vectors, points: np.ndarray) -> Map:
    ends = np.cumsum([len(part) for part in parts.values()])[:-1]
    return {name: some.tolist() for name, some in zip(parts, np.split(points, ends), strict=True)}
