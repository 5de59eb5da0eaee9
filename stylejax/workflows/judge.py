"""Training a judge on the corpora that a config names."""

import logging
from collections.abc import Iterable
from pathlib import Path

from stylejax.config.check import to_config
from stylejax.config.files import flatten, override, read_settings
from stylejax.config.judge import JudgeConfig
from stylejax.data import loader
from stylejax.errors import UserError
from stylejax.evaluation.judges import JUDGES
from stylejax.evaluation.judges.base import Judge, Labelled, label

# The sections of a run's config that mean nothing to a judge.
_FOR_RUNS = ("method", "model", "loss", "train", "decode")

log = logging.getLogger(__name__)


def train_judge(config: str | Path, overrides: Iterable[str], out: Path) -> Judge:
    checked = judge_config(config, list(overrides))
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder. Choose another --out, or delete it.")
    splits = labelled_text(checked)
    # A folder that cannot be written should say so before the training, not after it.
    out.mkdir(parents=True, exist_ok=True)
    judge = JUDGES[checked.judge.kind].fit(checked, splits)
    judge.save(out)
    return judge


def judge_config(
    config: str | Path, overrides: list[str], below: Iterable[str] = ()
) -> JudgeConfig:
    """`below` are overrides that count as part of `config`."""
    settings = {key: it for key, it in read_settings(config, below).items() if key not in _FOR_RUNS}
    checked = to_config(JudgeConfig, override(settings, overrides))
    data, plain = checked.data, checked.judge.plain
    given = {key for key, value in flatten(override({}, overrides)).items() if value}
    if data.transfer and (plain or given & {"data.dialogue", "data.style"}):
        raise UserError(
            "a judge learns from the two sides of data.transfer, and would ignore the other "
            "corpora. Set data.transfer=null."
        )
    if not (data.transfer or (data.style and (plain or data.dialogue))):
        raise UserError(
            "a judge needs data.transfer, or else data.style and either data.dialogue or "
            "judge.plain."
        )
    loader.resolve(data, plain)
    JUDGES[checked.judge.kind].check(checked)
    return checked


def labelled_text(config: JudgeConfig) -> dict[str, Labelled]:
    data, plain = config.data, config.judge.plain
    if data.transfer:
        log.info("Learning to tell the two sides of %s apart.", data.transfer)
        corpora = loader.load_corpora(data, ["transfer"])
    else:
        log.info("Learning to tell %s from %s.", data.style, plain or data.dialogue)
        corpora = loader.load_corpora(data, ["style"] if plain else ["style", "dialogue"], plain)
    return label(corpora)
