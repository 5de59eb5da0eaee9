"""Which named corpus can fill which stream."""

from stylejax.data.corpora import sample
from stylejax.data.records import Splits

STREAMS = {
    "sample": ("dialogue", "style", "transfer", "test"),
    "dailydialog": ("dialogue",),
    "holmes": ("style",),
    "dailydialog-multiref": ("test",),
}

# The test set that goes with a dialogue corpus when `data.test` is not set.
TEST_SETS = {"sample": "sample", "dailydialog": "dailydialog-multiref"}


def load(name: str, stream: str) -> Splits:
    if name == "sample":
        return sample.load(stream)
    # TFDS is slow to import, and a machine that trains only on files need not have it.
    from stylejax.data.corpora import builders

    return builders.load(name)
