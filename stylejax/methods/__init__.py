"""The methods by name. Nothing outside this package branches on that name."""

from stylejax.config.check import to_config
from stylejax.config.files import Settings
from stylejax.config.schema import Config
from stylejax.data.sources import TRAINING_STREAMS
from stylejax.errors import UserError, suggest
from stylejax.methods.base import Method
from stylejax.methods.latent.method import LatentMethod
from stylejax.methods.mpdl.method import MpdlMethod

METHODS: dict[str, type[Method]] = {"latent": LatentMethod, "mpdl": MpdlMethod}


def configure(settings: Settings) -> Config:
    """Check settings against the keys and data streams of the method that they name."""
    name = settings.get("method")
    if name is None:
        raise UserError("the config has no `method`. Add one, or `extends:` and a preset's name.")
    if not isinstance(name, str) or name not in METHODS:
        raise UserError(f"unknown method {name}. {suggest(str(name), METHODS)}")
    method = METHODS[name]
    config = to_config(method.config_type, settings)
    for stream in TRAINING_STREAMS:
        given = getattr(config.data, stream) is not None
        if given != (stream in method.streams) and stream not in method.optional_streams:
            raise UserError(
                f"the {name} method {'does not use' if given else 'needs'} data.{stream}."
            )
    return config
