"""Plain settings to a typed config and back, with errors that name the key."""

import dataclasses
import json
import textwrap
import typing
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from stylejax.config.files import Settings
from stylejax.config.schema import Config, Section
from stylejax.errors import UserError, suggest

C = TypeVar("C", bound=Section)


def to_config(kind: type[C], settings: Settings) -> C:
    """Checks the settings, and returns them as a config of that class."""
    try:
        # In JSON mode, strict validation still reads a mapping as a dataclass.
        return TypeAdapter(kind).validate_json(json.dumps(settings, default=str))
    except ValidationError as failure:
        # A union fails once per member; the deepest failure is in the member that was meant.
        error = max(failure.errors(), key=lambda error: len(error["loc"]))
        raise UserError(_explain(kind, error)) from None


def to_settings(config: Config) -> Settings:
    return TypeAdapter(type(config)).dump_python(config, mode="json")


def _explain(kind: type[Section], error: ErrorDetails) -> str:
    """Words one of pydantic's errors as a sentence that names the key."""
    if error["type"] == "unexpected_keyword_argument":
        parents, section = _follow(kind, error["loc"][:-1])
        name = str(error["loc"][-1])
        known = [field.name for field in dataclasses.fields(section)]
        return f"unknown key {'.'.join([*parents, name])}. {suggest(name, known)}"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    names, section = _follow(kind, error["loc"])
    if error["type"] == "missing":
        return f"{'.'.join(names)} is missing."
    if dataclasses.is_dataclass(section) and error["type"] == "dataclass_type":
        known = [field.name for field in dataclasses.fields(section)]
        problem = f"should be a section, with keys such as {', '.join(known[:3])}"
    elif error["type"] in ("list_type", "tuple_type"):
        problem = "should be a list, in square brackets"
    else:
        problem = error["msg"].removeprefix("Input ")
    given = textwrap.shorten(json.dumps(error["input"], ensure_ascii=False), 200, placeholder="...")
    hint = " If that is a name, put it in quotes." * (error["type"] == "string_type")
    return f"{'.'.join(names)} {problem}, but it is {given}.{hint}"


def _follow(kind: Any, location: Sequence[str | int]) -> tuple[list[str], Any]:
    """Returns the key names along a pydantic error's location, and the type that it ends at."""
    names = []
    for part in map(str, location):
        if dataclasses.is_dataclass(kind):
            names.append(part)
            kind = typing.get_type_hints(kind)[part]
        elif typing.get_origin(kind) is dict:
            names.append(part)
            kind = typing.get_args(kind)[1]
        else:
            members = {getattr(member, "__name__", ""): member for member in typing.get_args(kind)}
            kind = members.get(part)
    return names, kind
