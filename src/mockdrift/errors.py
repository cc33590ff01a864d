"""What can go wrong with the user's input. Drift is a finding, never an exception."""

from os import PathLike

__all__ = ["ConfigError", "InputError", "MockdriftError"]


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
