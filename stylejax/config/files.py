"""Presets, YAML files and key=value overrides, merged into one plain mapping."""

import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from flax.traverse_util import flatten_dict, unflatten_dict
from ruamel.yaml import YAML

from stylejax.config.parse import MOST_LEVELS, parse_file, parse_text, parse_value
from stylejax.errors import UserError, suggest

Settings = dict[str, Any]

# Such a function takes the settings below and those on top, and returns what stays of the first.
Inherit = Callable[[Settings, Settings], Settings]

# A preset's values for these keys are of no use with another style.
OF_A_STYLE = ("data.transfer", "data.test")

# As an argument, these take a name or a path, in which YAML would find a comment or a number.
TEXT_KEYS = re.compile(
    r"data\.(dialogue|style|transfer|test|(columns|speaker|voices)\..+|encoding(\..+)?)"
    r"|\w+\.((meaning\.)?pretrained|plain|init_from|voice|(style_)?instruction)"
)

_VOICE = re.compile(r"data\.(style$|voices\.[^.]+(\.source)?$)")
_SECTIONS = ("data", "model", "loss", "train", "decode", "judge")

# A wheel carries the presets inside the package; a checkout has them at its top level.
_PACKAGED = Path(__file__).parent / "presets"
PRESETS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "configs"

log = logging.getLogger(__name__)


def read_settings(
    config: str | Path, overrides: Iterable[str] = (), inherit: Inherit | None = None
) -> Settings:
    """Returns a preset's or file's settings, with what it extends below and overrides on top."""
    settings: Settings = {}
    named: set[str] = set()
    layers = [*_read(_locate(str(config), Path()), ()), (None, override({}, listed(overrides)))]
    for path, top in layers:
        if not (path and path.resolve().parent == PRESETS.resolve()):
            named |= flatten(top).keys()
        below = _restyled(inherit(settings, top) if inherit else settings, top, named)
        settings = merge(below, top)
    return settings


def listed(values: Any, name: str = "overrides", kind: str = "settings") -> list[Any]:
    """Returns a Python argument of that name as a list, and refuses a single value."""
    if isinstance(values, dict):
        raise UserError(f"{name} is a list of {kind}, and not a dict.")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise UserError(f"{name} is a list of {kind}. For a single one, pass [{values!r}].")
    return list(values)


def override(settings: Settings, overrides: Iterable[str]) -> Settings:
    """Returns the settings with each `key=value` on top."""
    for assignment in overrides:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise UserError(
                f"{assignment!r} is not a setting. Write it as key=value, with quotes around a "
                "value that has spaces."
            )
        parse = parse_text if TEXT_KEYS.fullmatch(key := key.strip()) else parse_value
        settings = merge(settings, _nest(key, parse(text, assignment)))
    return settings


def write_settings(settings: Settings, path: Path) -> None:
    yaml = YAML()
    yaml.default_flow_style = False
    yaml.dump(settings, path)


def flatten(settings: Settings) -> Settings:
    """Returns the same settings under dotted keys."""
    return flatten_dict(settings, sep=".")


def _locate(name: str, folder: Path) -> Path:
    """Returns the preset of that name, or else the file at that path from `folder`."""
    presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
    path = presets.get(name, folder / Path(name).expanduser())
    if not path.is_file():
        raise UserError(f"{name} is neither a preset nor a YAML file. {suggest(name, presets)}")
    return path


def _read(path: Path, extended_by: tuple[Path, ...]) -> list[tuple[Path, Settings]]:
    """Returns each file's own settings, starting with the one that extends no other."""
    if path.resolve() in extended_by:
        raise UserError(f"{path} extends itself.")
    if len(extended_by) > MOST_LEVELS:
        raise UserError(f"{path}: `extends` is over the limit of {MOST_LEVELS} files in a row.")
    written = parse_file(path)
    if not isinstance(written, dict):
        raise UserError(f"{path} must hold `key: value` lines, such as `extends: quickstart`.")
    settings = _expand(path, written)
    if (parent := settings.pop("extends", None)) is None:
        return [(path, settings)]
    below = _read(_locate(str(parent), path.parent), (*extended_by, path.resolve()))
    return [*below, (path, settings)]


def _restyled(below: Settings, top: Settings, named: set[str]) -> Settings:
    """Drops what suits only the old style, if `top` has another. Keys the user `named` stay."""
    old, new = flatten(below), flatten(top)
    had, has = ([key for key in flat if _VOICE.match(key) and flat[key]] for flat in (old, new))
    if has and had and named.isdisjoint(set(had) - new.keys()):
        # The user's voices take the place of a preset's.
        kept = [key for key in below["data"] if key not in ("style", "voices")]
        below = below | {"data": {key: below["data"][key] for key in kept}}
    if not has or old.get("data.style") in (None, *map(new.get, has)):
        return below
    gone = [key for key in OF_A_STYLE if old.get(key) and key not in named and key not in new]
    if gone:
        log.warning(
            "data.style is no longer %s, so the preset's %s left out.",
            old["data.style"],
            " and ".join(f"{key}={old[key]}" for key in gone) + (" are" if gone[1:] else " is"),
        )
    return override(below, [f"{key}=null" for key in gone])


def _expand(path: Path, written: Settings) -> Settings:
    """Nests a file's dotted keys, such as `train.steps: 5`, and drops its empty sections."""
    settings: Settings = {}
    seen: set[str] = set()
    for key, value in written.items():
        if value is None and key in _SECTIONS:
            continue
        nested = _nest(key, value)
        if twice := seen & flatten(nested).keys():
            raise UserError(f"{path} sets {min(twice)} twice.")
        seen |= flatten(nested).keys()
        settings = merge(settings, nested)
    return settings


def _nest(key: str, value: Any) -> Settings:
    if key.count(".") >= MOST_LEVELS:
        raise UserError(f"{key[:40]}... is over the limit of {MOST_LEVELS} levels.")
    return unflatten_dict({key: value}, sep=".")


def merge(base: Any, top: Any) -> Any:
    """Merges mappings key by key, at any depth. Any other value of `top` replaces the base's."""
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {name: merge(base.get(name), value) for name, value in top.items()}
    return top
