"""Seeing which environment variables the user's own code reads, inside the worker process."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any


class UnsetVariable(KeyError):
    """`os.environ` has no such name."""


def watch_environment(tell: Callable[[str, str | None], None]) -> None:
    """From now on, tell each name that the project's code looks up, with its value or None."""
    environment = type(os.environ)
    read, root = environment.__getitem__, str(Path.cwd())

    def reading(variables: Any, name: Any) -> Any:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        reader = next((file for file in files if not file.startswith("<frozen")), "")
        value = None
        try:
            value = read(variables, name)
        except KeyError:
            raise UnsetVariable(name) from None
        finally:
            if isinstance(name, str) and reader.startswith(root) and "site-packages" not in reader:
                tell(name, value)
        return value

    environment.__getitem__ = reading  # type: ignore[method-assign]
