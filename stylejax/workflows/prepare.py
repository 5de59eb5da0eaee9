"""From a CONFIG argument to a checked config and its corpora."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from stylejax.config.files import Settings, read_settings
from stylejax.config.schema import Config
from stylejax.data import loader
from stylejax.methods import configure, inherit, resuming


def load_config(
    config: str | Path, overrides: Iterable[str] = (), saved: Settings | None = None
) -> Config:
    """`saved` is the settings of a run that this config is to resume."""
    settings = read_settings(config, overrides, inherit)
    checked = configure(resuming(settings, saved) if saved else settings, overrides)
    return dataclasses.replace(checked, data=loader.resolve(checked.data))


def load_corpora(config: Config, with_test: bool = False) -> loader.Corpora:
    """The method's training streams and, if asked for and set, `data.test`."""
    test = ("test",) if with_test and config.data.test else ()
    given = [stream for stream in loader.TRAINING_STREAMS if getattr(config.data, stream)]
    return loader.load_corpora(config.data, [*given, *test])
