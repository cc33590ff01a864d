"""What a reading passed over, counted by cause."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec import Struct

from mockdrift._core.values.json import MAX_BYTES, MAX_DEPTH, MAX_VALUES

# Causes that more than one reader meets.
DAMAGED = "files that are cut off or damaged"
HIDDEN_FILES = "hidden files"
MALFORMED = "records with missing or malformed fields"
NOT_UTF8 = "records that are not UTF-8"
NO_CONTENT = "calls recorded without their content"
TOO_DEEP = f"records nested deeper than {MAX_DEPTH} levels"
TOO_LARGE = f"records larger than {MAX_BYTES // 2**20} MiB"
TOO_MANY = f"records of more than {MAX_VALUES:,} values"
TRUNCATED = "truncated results"


class Position(Struct, frozen=True, order=True, gc=False):
    """Where a record is. Positions sort as one reader would meet them, however many there are."""

    file: int
    """The number of the file among all that are read."""
    start: int
    """The byte from which lines were counted."""
    line: int
    """0 for the file as a whole."""
    name: str

    def __str__(self) -> str:
        return f"{self.name}:{self.line}" if self.line else self.name


@dataclass
class Skipped:
    """What was passed over, for the report. It never quotes a value from a trace."""

    counts: Counter[str] = field(default_factory=Counter)
    """How often each cause, in plain words, was met."""
    places: dict[str, Position] = field(default_factory=dict)
    """The first place of each cause."""
    hints: list[str] = field(default_factory=list)
    """What the user can change so that less is skipped."""

    def add(self, cause: str, place: Position, hint: str | None = None) -> None:
        self.counts[cause] += 1
        self._note(cause, place)
        if hint and hint not in self.hints:
            self.hints.append(hint)

    def add_error(self, error: Exception, place: Position) -> None:
        """Count the record that a reader raised `error` on."""
        if isinstance(error, Unusable):
            self.add(error.cause, place, error.hint)
        elif isinstance(error, RecursionError):
            self.add(TOO_DEEP, place)
        elif isinstance(error, UnicodeDecodeError):
            self.add(NOT_UTF8, place, "Save traces as UTF-8, or as UTF-16 with a byte order mark.")
        else:
            self.add(MALFORMED, place)

    def merge(self, other: "Skipped") -> None:
        self.counts.update(other.counts)
        for cause, place in other.places.items():
            self._note(cause, place)
        self.hints += [hint for hint in other.hints if hint not in self.hints]

    def _note(self, cause: str, place: Position) -> None:
        self.places[cause] = min(place, self.places.get(cause, place))


class Unusable(Exception):
    """A record, or a call in it, that must be counted and passed over."""

    def __init__(self, cause: str, hint: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint


_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
UNREADABLE = (Unusable, RecursionError, *_MALFORMED)
"""What reading one record can raise. Readers index freely, and are guarded once, from outside."""
