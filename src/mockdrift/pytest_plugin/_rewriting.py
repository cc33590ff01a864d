"""Importing the rest of the plugin past pytest's assertion rewriting."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_rewriting() -> Iterator[None]:
    """pytest would compile each of a plugin's modules anew, for asserts that no test reads."""
    hooks = [hook for hook in sys.meta_path if type(hook).__name__ == "AssertionRewritingHook"]
    sys.meta_path[:] = [hook for hook in sys.meta_path if hook not in hooks]
    try:
        yield
    finally:
        sys.meta_path[:0] = hooks
