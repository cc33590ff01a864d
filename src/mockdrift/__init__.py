"""Find the recorded tool results in an agent's tests that no longer match the real tools.

The interface is the `drift` command. Modules whose names start with an underscore are private.
"""

from mockdrift.errors import ConfigError, InputError, MockdriftError

__all__ = ["ConfigError", "InputError", "MockdriftError"]
