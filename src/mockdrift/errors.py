"""What can go wrong with the user's input. Drift is a finding, never an exception."""

from os import PathLike
from typing import Any

__all__ = ["ConfigError", "InputError", "MockdriftError", "RecordedError"]


class MockdriftError(Exception):
    """A problem that the user can mend: its file, the place in it, the cause and the next step."""

    def __init__(
        self,
        cause: str,
        *,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
        next_step: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.place = place
        self.next_step = next_step

    def __str__(self) -> str:
        parts = (self.file, self.place, self.cause.rstrip("."))
        problem = ": ".join(str(part) for part in parts if part)
        return f"{problem}. {self.next_step}" if self.next_step else f"{problem}."


class ConfigError(MockdriftError):
    """The configuration is wrong, or names something that does not exist."""


class InputError(MockdriftError):
    """A scenario, contract, fixture or trace cannot be read or written."""


class RecordedError(Exception):
    """What a replayed tool raises where its recording is an error.

    It is also an instance of the class that the real tool raises, where that can be told.
    """

    type: str
    message: str
    body: Any

    def __init__(self, type: str, message: str = "", body: Any = None) -> None:
        # Not `super`: next in line is that other class, whose arguments are unknown.
        BaseException.__init__(self, message)
        vars(self).update(type=type, message=message, body=body)

    def __str__(self) -> str:
        return str(self.args[0] or type(self).__name__)

    __repr__ = BaseException.__repr__
