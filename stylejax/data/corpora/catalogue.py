"""Which named corpus can fill which stream."""

from stylejax.data.corpora import licensed, sample
from stylejax.data.records import Sentence, Splits

STREAMS = {
    "sample": ("dialogue", "style", "transfer", "test"),
    "dailydialog": ("dialogue",),
    "holmes": ("style",),
    "dailydialog-multiref": ("test",),
    "shakespeare": ("style", "transfer"),
    "sdgc": ("test",),
    "tcfc": ("dialogue", "style", "test"),
    "gyafc": ("transfer",),
}

LICENSED = ("tcfc", "gyafc")

# The test set that goes with a dialogue corpus when `data.test` is not set.
TEST_SETS = {"sample": "sample", "dailydialog": "dailydialog-multiref", "tcfc": "tcfc"}


def load(name: str, stream: str) -> Splits:
    if name == "sample":
        return sample.load(stream)
    if name in LICENSED and stream != "test":
        return licensed.load(name, stream)
    # TFDS is slow to import, and a machine that trains only on files need not have it.
    from stylejax.data.corpora import builders

    splits = builders.load(name)
    if stream == "style":
        # Of a transfer corpus, that is the styled side.
        return {split: [Sentence(record[-1]) for record in some] for split, some in splits.items()}
    return splits
