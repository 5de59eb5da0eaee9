"""The keys of a row of scores."""

# Each metric's decimal places, in the order that they are shown.
DIGITS = {
    "answer_accuracy": 1,
    "style_intensity": 1,
    "style_accuracy": 1,
    "meaning": 1,
    "unchanged_rate": 3,
    "relevance": 1,
    "relevance_shuffled": 1,
    "relevance_references": 1,
    "bleu": 2,
    "bleu_1": 2,
    "bleu_2": 2,
    "bleu_3": 3,
    "bleu_4": 3,
    "bleu_shuffled": 3,
    "source_bleu": 2,
    "mean": 3,
    "chrf": 2,
    "dist_1": 4,
    "dist_2": 4,
    "distinct": 1,
    "echo_rate": 3,
    "copy_rate": 3,
    "stray_name_rate": 3,
    "empty_rate": 3,
    "length": 1,
}
# The other keys of a row of scores.
LABELS = ("n", "strength", "system", "context", "response", "intervals", "signature", "unseen", "p")


def digits(key: str) -> int:
    return DIGITS.get(key.partition("/")[0], 3)
