"""Exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    CLEAN = 0
    DRIFT = 1
    BAD_INPUT = 2
    UNVERIFIED = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141
