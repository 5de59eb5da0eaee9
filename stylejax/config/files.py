"""Presets, YAML files and key=value overrides, merged into one plain mapping."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from stylejax.config.parse import MOST_LEVELS, parse_file, parse_value
from stylejax.errors import UserError, suggest

Settings = dict[str, Any]

# (settings, a method's name) -> what that method takes over from them
Inherit = Callable[[Settings, Any], Settings]

_SECTIONS = ("data", "model", "loss", "train", "decode", "judge")

# A wheel carries the presets inside the package; a checkout has them at its top level.
_PACKAGED = Path(__file__).parent / "presets"
PRESETS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "configs"


def read_settings(
    config: str | Path, overrides: Iterable[str] = (), inherit: Inherit | None = None
) -> Settings:
    """The settings of a preset or YAML file, with what it extends below and overrides on top."""
    below, overrides = _read(_locate(str(config), Path()), (), inherit), listed(overrides)
    return override(_under(override({}, overrides), below, inherit), overrides)


def listed(overrides: Iterable[str]) -> list[str]:
    if isinstance(overrides, str):
        raise UserError(f"overrides is a list of settings. For a single one, pass [{overrides!r}].")
    return list(overrides)


def override(settings: Settings, overrides: Iterable[str]) -> Settings:
    for assignment in overrides:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise UserError(f"{assignment!r} is not a setting. Write it as key=value.")
        settings = merge(settings, _nest(key.strip(), parse_value(text, assignment)))
    return settings


def write_settings(settings: Settings, path: Path) -> None:
    yaml = YAML()
    yaml.default_flow_style = False
    yaml.dump(settings, path)


def flatten(settings: Settings, prefix: str = "") -> Settings:
    """The same settings under dotted keys."""
    flat: Settings = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        flat |= flatten(value, f"{key}.") if isinstance(value, dict) else {key: value}
    return flat


def _locate(name: str, folder: Path) -> Path:
    presets = {path.stem: path for path in PRESETS.glob("*.yaml")}
    path = presets.get(name, folder / Path(name).expanduser())
    if not path.is_file():
        raise UserError(f"{name} is neither a preset nor a YAML file. {suggest(name, presets)}")
    return path


def _read(path: Path, extended_by: tuple[Path, ...], inherit: Inherit | None) -> Settings:
    if path.resolve() in extended_by:
        raise UserError(f"{path} extends itself.")
    if len(extended_by) > MOST_LEVELS:
        raise UserError(f"{path}: `extends` is over the limit of {MOST_LEVELS} files in a row.")
    written = parse_file(path)
    if not isinstance(written, dict):
        raise UserError(f"{path} must hold `key: value` lines, such as `extends: quickstart`.")
    settings = _expand(path, written)
    if (parent := settings.pop("extends", None)) is None:
        return settings
    below = _read(_locate(str(parent), path.parent), (*extended_by, path.resolve()), inherit)
    return merge(_under(settings, below, inherit), settings)


def _under(top: Settings, below: Settings, inherit: Inherit | None) -> Settings:
    """What is left of `below`, if `top` changes its method."""
    if inherit and "method" in top and below.get("method") not in (None, top["method"]):
        return inherit(below, top["method"])
    return below


def _expand(path: Path, written: Settings) -> Settings:
    """A file may write `train.steps: 5`, as an argument does, and may leave a section empty."""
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
    for name in reversed(key.split(".")):
        value = {name: value}
    return value


def merge(base: Any, top: Any) -> Any:
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {name: merge(base.get(name), value) for name, value in top.items()}
    return top
