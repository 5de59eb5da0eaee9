"""From a CONFIG argument to a checked config and its corpora."""

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path

from stylejax import storage
from stylejax.config.files import read_settings
from stylejax.config.schema import Config
from stylejax.data import loader
from stylejax.errors import UserError
from stylejax.methods import configure, find_method, inherit

# In a run folder: the training records that it leaves out, for being held out too.
LEFT_OUT = "left_out.json"


def load_config(config: str | Path, overrides: Iterable[str] = ()) -> Config:
    checked = configure(read_settings(config, overrides, inherit), overrides)
    located = dataclasses.replace(checked, data=loader.resolve(checked.data))
    return find_method(checked.method).locate(located)


def load_corpora(
    config: Config, with_test: bool = False, run: Path | None = None
) -> loader.Corpora:
    """The method's training streams and, if asked for and set, `data.test`.

    Once the folder `run` has begun, they are what it trains on, whatever `data.test` is now.
    """
    test = ("test",) if with_test and config.data.test else ()
    given = [stream for stream in config.data.sources if stream != "test"]
    left_out = None
    if run and (run / LEFT_OUT).exists():
        with storage.parsing(run / LEFT_OUT) as saved:
            left_out = {name: list(map(int, it)) for name, it in dict(json.loads(saved)).items()}
    corpora = loader.load_corpora(config.data, [*given, *test], left_out=left_out)
    for stream in given:
        if corpora.left_out.get(stream) and not corpora[stream]["train"]:
            raise UserError(
                f"every training record of data.{stream} is also held out, for validation or in "
                "the test set. Hold out other text, or set data.keep_overlap=true."
            )
    return corpora
