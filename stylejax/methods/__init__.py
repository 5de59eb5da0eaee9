"""The methods by name. Nothing outside this package branches on that name."""

import dataclasses
import typing
from collections.abc import Iterable
from importlib import metadata

from stylejax.config.check import to_config
from stylejax.config.files import Settings, flatten, listed, merge, override
from stylejax.config.schema import Config
from stylejax.data.loader import TRAINING_STREAMS
from stylejax.errors import UserError, suggest
from stylejax.methods.base import Method, one_voice
from stylejax.methods.recurrent.latent.config import unused_weights
from stylejax.methods.recurrent.latent.method import LatentMethod
from stylejax.methods.recurrent.latent.stylefusion import StyleFusion
from stylejax.methods.recurrent.mtask import MTask
from stylejax.methods.recurrent.s2s import S2S
from stylejax.methods.recurrent.s2s_lm import S2SLM
from stylejax.methods.strategies import unused_by
from stylejax.methods.transformer.config import SIZES
from stylejax.methods.transformer.mpdl.method import MpdlMethod
from stylejax.methods.transformer.s2s import Gpt2S2S
from stylejax.methods.transformer.s2s_bt import S2SBT
from stylejax.methods.transformer.slm import SLM
from stylejax.methods.transformer.srjt import SRJT
from stylejax.methods.transformer.voice.method import Voice
from stylejax.methods.transformer.voice.prompted import Prompted

# The entry-point group in which other packages name theirs.
GROUP = "stylejax.methods"

METHODS: dict[str, type[Method]] = {
    "voice": Voice,
    "prompted": Prompted,
    "latent": LatentMethod,
    "s2s": S2S,
    "s2s-lm": S2SLM,
    "mtask": MTask,
    "stylefusion": StyleFusion,
    "mpdl": MpdlMethod,
    "gpt2-s2s": Gpt2S2S,
    "slm": SLM,
    "s2s-bt": S2SBT,
    "srjt": SRJT,
}


def configure(settings: Settings, overrides: Iterable[str] = ()) -> Config:
    """Check settings, with overrides on top, against the keys and streams of their method."""
    overrides = listed(overrides)
    settings = override(_under_choices(settings, override({}, overrides)), overrides)
    name = settings.get("method")
    method = find_method(name)
    if flatten(settings).get("decode.voice") and not method.many_voices:
        raise UserError(one_voice(name))
    config = to_config(method.config_type, merge(method.defaults, settings))
    if (voices := list(config.data.voices)) and not method.many_voices:
        if voices[1:]:
            raise UserError(
                f"the {name} method learns one voice, and data.voices has {len(voices)} "
                f"({', '.join(voices)}). Keep one, or use the voice method."
            )
        config = dataclasses.replace(config, data=config.data.of_voice(voices[0]))
    for stream in TRAINING_STREAMS:
        given = stream in config.data.sources or (stream == "style" and bool(voices))
        if given != (stream in method.streams) and stream not in method.optional_streams:
            other = " or data.voices.NAME" * (stream == "style" and method.many_voices)
            raise UserError(
                f"the {name} method {'does not use' if given else 'needs'} data.{stream}{other}."
            )
    method.check_strength(config.decode.strength)
    return method.complete(config, settings)


def inherit(below: Settings, top: Settings) -> Settings:
    """What still applies of the settings `below`, once `top` has made its choices."""
    if "method" in top and below.get("method") not in (None, top["method"]):
        below = _under_method(below, top["method"])
    if flatten(top).get("model.pretrained") and flatten(below).get("model.pretrained", "") is None:
        below = below | {"model": {at: it for at, it in below["model"].items() if at not in SIZES}}
    return _under_choices(below, top)


def _under_choices(below: Settings, top: Settings) -> Settings:
    """`top` may choose an optimiser, which has its own weight decay, or a way of decoding."""
    if flatten(top).get("train.optimiser") and not flatten(below).get("train.optimiser"):
        below = merge(below, {"train": {"weight_decay": 0}})
    return _under_decoding(below, top)


def _under_decoding(below: Settings, top: Settings) -> Settings:
    inherited, given = below.get("decode"), top.get("decode")
    if not (isinstance(inherited, dict) and isinstance(given, dict)):
        return below
    unused = unused_weights(given.get("candidates"), given.get("relevance_weight"))
    unused += unused_by(given["strategy"]) if "strategy" in given else []
    return below | {"decode": {key: it for key, it in inherited.items() if key not in unused}}


def _under_method(settings: Settings, name: object) -> Settings:
    """What method `name` can use of another method's settings, when it extends them."""
    method = find_method(name)
    sections = typing.get_type_hints(method.config_type)
    kept: dict[str, set[str]] = {
        section: {field.name for field in dataclasses.fields(sections[section])}
        for section in ("data", "model", "decode")
        if section in sections
    }
    if not method.trains:
        settings = {section: it for section, it in settings.items() if section != "train"}
    if "model" not in sections:
        settings = {section: it for section, it in settings.items() if section != "model"}
    kept["data"] -= set(TRAINING_STREAMS) - {*method.streams, *method.optional_streams}
    # Each method's dial has a scale of its own.
    kept["decode"].remove("strength")
    kept["loss"] = {term.__name__ for term in method.built_in}
    return settings | {
        section: {
            key: value
            for key, value in settings[section].items()
            if key in keys or (isinstance(value, dict) and "fn" in value)
        }
        for section, keys in kept.items()
        if isinstance(settings.get(section), dict)
    }


def find_method(name: object) -> type[Method]:
    """A built-in one, or else an installed package's. Only that package is imported."""
    if name is None:
        raise UserError("the config has no `method`. Add one, or `extends:` and a preset's name.")
    if isinstance(name, str) and name in METHODS:
        return METHODS[name]
    if not (points := _offers(name)):
        known = [*METHODS, *metadata.entry_points(group=GROUP).names]
        raise UserError(
            f"unknown method {name}. {suggest(str(name), known)} If it is another package's, "
            "install that."
        )
    if len(points) > 1:
        packages = " and ".join(sorted(packages_of(name)))
        raise UserError(f"{packages} each have a method {name}. Uninstall all but one.")
    source = f"method {name}, from {points[0].value},"
    try:
        method = points[0].load()
    except Exception as error:
        raise UserError(
            f"{source} cannot be imported ({type(error).__name__}: {error})."
        ) from error
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise UserError(f"{source} is not a subclass of stylejax.Method.")
    lacking = [
        *sorted(method.__abstractmethods__),
        *["built_in"] * (not hasattr(method, "built_in")),
    ]
    if lacking:
        raise UserError(f"{source} lacks {', '.join(lacking)}. See docs/methods.md.")
    return method


def packages_of(name: object) -> list[str]:
    """Those that a method comes from, other than stylejax."""
    return [] if name in METHODS else [point.dist.name for point in _offers(name) if point.dist]


def _offers(name: object) -> list[metadata.EntryPoint]:
    return [point for point in metadata.entry_points(group=GROUP) if point.name == name]
