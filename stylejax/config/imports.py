"""A user's own function, named as `module:function`."""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stylejax.errors import UserError


def import_function(location: str, key: str) -> Callable[..., Any]:
    """Imports from the working folder or an installed package. `key` is the setting to blame."""
    sys.path.insert(0, folder := str(Path.cwd()))
    # A notebook may have written the file a moment ago.
    importlib.invalidate_caches()
    try:
        fn = pkgutil.resolve_name(location)
    except Exception as error:
        raise UserError(
            f"{key}: cannot import {location} ({type(error).__name__}: {error}). "
            "Give it as module:function, from the working folder or an installed package."
        ) from error
    finally:
        sys.path.remove(folder)
    if not callable(fn):
        raise UserError(f"{key}: {location} is not a function. Give module:function.")
    return fn
