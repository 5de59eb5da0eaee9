"""Replies that need no model. They show how much of a score comes for nothing."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stylejax.data.loader import Corpora
from stylejax.data.records import Case


def model_free_replies(
    cases: Sequence[Case], corpora: Corpora, rewrites: bool = False
) -> dict[str, list[str]]:
    sentences = corpora.stylistic("train")
    drawn = np.random.default_rng(0).integers(len(sentences), size=len(cases))
    rows = {"copy the input" if rewrites else "echo the context": [it.context[-1] for it in cases]}
    rows["random style sentence"] = [sentences[at] for at in drawn]
    commonest = Counter(corpora.responses("train")).most_common(1)[0][0]
    return rows if rewrites else rows | {"commonest reply": [commonest] * len(cases)}
