"""The environment variables that the project's own code reads, and those that libraries ask for."""

import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

from mockdrift._traffic import chain
from mockdrift._traffic.outages import UnsetVariable
from mockdrift._traffic.patches import Patches


def hook_environment(patches: Patches) -> None:
    patches.wrap(type(os.environ), "__getitem__", partial(_read, str(Path.cwd())))


def _read(root: str, read: Callable[..., Any], variables: Any, name: Any) -> Any:
    caller = sys._getframe(2)
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(caller))
    reader = next((file for file in files if not file.startswith("<frozen")), "")
    value = None
    try:
        value = read(variables, name)
    except KeyError:
        raise UnsetVariable(name) from None
    finally:
        is_own = reader.startswith(root) and "site-packages" not in reader
        is_own = is_own or ("pydantic_settings" in reader and _is_a_setting(name, caller))
        is_asked = caller.f_code.co_name == "get"  # Not a copy of the whole environment.
        if isinstance(name, str) and (is_own or is_asked or value is None):
            for handler in chain.handlers():
                handler.watch_variable(name, value, is_own)
    return value


def _is_a_setting(name: object, caller: FrameType) -> bool:
    """pydantic-settings reads the whole environment, for the fields of one class."""
    sources = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(caller))
    kind = next(
        filter(None, (getattr(each, "settings_cls", None) for each in islice(sources, 6))), None
    )
    fields = getattr(kind, "model_fields", {}).items()
    prefix = getattr(kind, "model_config", {}).get("env_prefix", "")
    names = (str(own) for key, field in fields for own in (prefix + key, field.validation_alias))
    return str(name).lower() in map(str.lower, names)
