"""Presets, YAML files and key=value overrides, merged into one plain mapping."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from stylejax.errors import UserError, suggest

Settings = dict[str, Any]

# (settings, a method's name) -> what that method takes over from them
Inherit = Callable[[Settings, Any], Settings]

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
        value = _parse(text, assignment)
        for name in reversed(key.strip().split(".")):
            value = {name: value}
        settings = merge(settings, value)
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
    settings = _parse(path, str(path))
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold `key: value` lines, such as `extends: quickstart`.")
    if (parent := settings.pop("extends", None)) is None:
        return settings
    below = _read(_locate(str(parent), path.parent), (*extended_by, path.resolve()), inherit)
    return merge(_under(settings, below, inherit), settings)


def _under(top: Settings, below: Settings, inherit: Inherit | None) -> Settings:
    """What is left of `below`, if `top` changes its method."""
    if inherit and "method" in top and below.get("method") not in (None, top["method"]):
        return inherit(below, top["method"])
    return below


def _parse(source: str | Path, origin: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(source)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark and isinstance(source, Path) else ""
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        raise UserError(f"{origin}{line} is not valid YAML: {problem}.") from None


def merge(base: Any, top: Any) -> Any:
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {name: merge(base.get(name), value) for name, value in top.items()}
    return top
