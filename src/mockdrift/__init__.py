"""Find the recorded tool results in an agent's tests that no longer match the real tools.

The interface is the `drift` command, the pytest plugin and `mockdrift.testing`. Modules whose names
start with an underscore are private.
"""

from mockdrift.errors import ConfigError, InputError, MockdriftError, RecordedError

__all__ = ["ConfigError", "InputError", "MockdriftError", "RecordedError"]
