"""How a relevance judge agrees with people, and what it gives to replies that are no answers.

    python -m benchmarks.relevance JUDGE RATINGS [--develop]

RATINGS is a folder of JSON Lines files. A line has a `context` (its turns) and either a `response`
and its `rating`, or lists of `positives`, `adversarial` and `random` replies.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from sacrebleu import BLEU
from scipy.stats import bootstrap, spearmanr
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from stylejax.config.judge import JudgeConfig
from stylejax.config.schema import DataConfig
from stylejax.data.loader import load_corpora, load_test_set
from stylejax.data.records import Context, Dialogue, pairs
from stylejax.data.text.normalise import normalise
from stylejax.data.text.spacing import words
from stylejax.evaluation.judges import load_judge
from stylejax.evaluation.judges.conversations import fingerprint
from stylejax.evaluation.judges.relevance import RelevanceJudge
from stylejax.workflows.judge import conversations

DATA = DataConfig(dialogue="dailydialog")
DEVELOPMENT = ("grade_dailydialog", "dailydialogpp_dev")

# Every distinct reply is tried on so many contexts, and the best of them on all.
_TRIALS, _FINALISTS = 40, 40

Rows = list[dict[str, Any]]


def agreement(
    judge: RelevanceJudge, rows: Rows, references: Mapping[str, str]
) -> list[str | float | None]:
    """Spearman's correlation of the ratings with the judge, with BLEU-2 and with length."""
    contexts, replies, ratings = (
        [row[k] for row in rows] for k in ("context", "response", "rating")
    )
    scores, people = judge.probability(contexts, replies), np.array(ratings)
    keys = list(map(fingerprint, contexts))
    groups = [np.flatnonzero(np.array(keys) == key) for key in dict.fromkeys(keys)]

    def correlation(drawn: np.ndarray) -> float:
        taken = np.concatenate([groups[at] for at in drawn])
        return spearmanr(scores[taken], people[taken])[0]

    drawn = [np.arange(len(groups))]
    low, high = bootstrap(
        drawn, correlation, n_resamples=1000, method="percentile", rng=0
    ).confidence_interval
    tidy, bleu = (
        [normalise(it, True) for it in replies],
        BLEU(max_ngram_order=2, effective_order=True),
    )
    known = [at for at, key in enumerate(keys) if key in references]
    overlaps = [bleu.sentence_score(tidy[at], [references[keys[at]]]).score for at in known]
    return [
        f"{spearmanr(scores, people)[0]:.3f} ({low:.2f} to {high:.2f})",
        spearmanr(overlaps, people[known])[0] if 2 * len(known) > len(rows) else None,
        spearmanr([len(words(reply)) for reply in tidy], people)[0],
    ]


def separation(judge: RelevanceJudge, rows: Rows) -> list[float]:
    """The area under the ROC curve, of good replies against adversarial and random ones."""
    good, *bad = (
        judge.probability(*zip(*[(r["context"], it) for r in rows for it in r[kind]], strict=True))
        for kind in ("positives", "adversarial", "random")
    )
    return [roc_auc_score([1] * len(good) + [0] * len(it), [*good, *it]) for it in bad]


def non_answers(judge: RelevanceJudge, dialogues: Sequence[Dialogue]) -> Iterator[list[Any]]:
    contexts, replies = zip(*dialogues, strict=True)
    yield ["Human replies", _mean(judge, contexts, replies)]
    yield ["The last turn, repeated", _mean(judge, contexts, [it[-1] for it in contexts])]
    yield ["The turn before it", _mean(judge, contexts, [it[-2:][0] for it in contexts])]
    yield ["Human replies, shuffled", _mean(judge, contexts, _shuffled(replies))]
    trials = [context[-3:] for context in _shuffled(contexts)[:_TRIALS]]
    tried = Counter({it: _mean(judge, trials, [it] * len(trials)) for it in dict.fromkeys(replies)})
    score, best = max(
        (_mean(judge, contexts, [reply] * len(contexts)), reply)
        for reply, _ in tried.most_common(_FINALISTS)
    )
    yield [f'The best constant reply ("{best}")', score]


def voices(judge: RelevanceJudge) -> Iterator[list[Any]]:
    cases = load_test_set("sdgc", "utf-8")
    contexts = [case.context for case in cases]
    for name, replies in (
        ("Modern", [case.references[0] for case in cases]),
        ("Shakespearean", [case.styled_references[0] for case in cases]),
    ):
        yield [name, *(_mean(judge, contexts, it) for it in (replies, _shuffled(replies)))]


def _mean(judge: RelevanceJudge, contexts: Sequence[Context], replies: Sequence[str]) -> float:
    return 100 * float(judge.probability(contexts, replies).mean())


def _shuffled(items: Sequence[Any]) -> list[Any]:
    return [items[at] for at in np.random.RandomState(0).permutation(len(items))]


def _show(rows: Any, *headers: str, places: int) -> None:
    click.echo(tabulate(rows, headers, "github", floatfmt=f".{places}f") + "\n")


@click.command()
@click.argument("folder", metavar="JUDGE")
@click.argument("ratings", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--develop", is_flag=True, help="Only the data on which settings may be chosen.")
def main(folder: str, ratings: Path, develop: bool) -> None:
    if not isinstance(judge := load_judge(folder), RelevanceJudge):
        raise click.UsageError(f"{folder} is a judge of style.")
    click.echo(f"{judge.signature}\n")
    splits = load_corpora(DataConfig(dialogue="dailydialog", keep_overlap=True), ["dialogue"])
    references = {
        fingerprint(context): reply.lower()
        for split in splits["dialogue"].values()
        for context, reply in split
    }
    trained_on = {
        fingerprint(context)
        for turns in conversations(JudgeConfig(data=DATA)).train
        for context, _ in pairs(list(turns))
    }
    rated, contrasted = [], []
    for path in sorted(ratings.glob("*.jsonl")):
        if develop and path.stem not in DEVELOPMENT:
            continue
        rows = [json.loads(it) for it in path.read_bytes().splitlines() if it.strip()]
        seen = len(trained_on & {fingerprint(row["context"]) for row in rows})
        if "rating" in rows[0]:
            rated.append([path.stem, len(rows), seen, *agreement(judge, rows, references)])
        else:
            contrasted.append([path.stem, len(rows), seen, *separation(judge, rows)])
    known = "Contexts trained on"
    _show(rated, "Ratings", "Replies", known, "Judge", "BLEU-2", "Length", places=3)
    _show(contrasted, "AUC", "Contexts", known, "Adversarial", "Random", places=3)
    split = "validation" if develop else "test"
    found = non_answers(judge, splits["dialogue"][split])
    _show(found, f"DailyDialog's {split} split", "Relevance", places=1)
    if not develop:
        _show(voices(judge), "SDGC's references", "Relevance", "Shuffled", places=1)


if __name__ == "__main__":
    main()
