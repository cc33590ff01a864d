"""The account of what a reading passed over."""

from collections import Counter
from dataclasses import dataclass, field

from mockdrift._core.values import MAX_BYTES, MAX_DEPTH

# Causes that more than one reader meets.
DAMAGED = "files that are cut off or damaged"
NO_CONTENT = "calls recorded without their content"
TOO_DEEP = f"records nested deeper than {MAX_DEPTH} levels"
TOO_LARGE = f"records larger than {MAX_BYTES // 2**20} MiB"
TRUNCATED = "truncated results"


@dataclass
class Skipped:
    """What was passed over, for the report. It never quotes a value from a trace."""

    counts: Counter[str] = field(default_factory=Counter)
    """How often each cause, in plain words, was met."""
    first: dict[str, str] = field(default_factory=dict)
    """Where each cause was first met, as `file:line`."""
    hints: list[str] = field(default_factory=list)
    """What the user can change so that less is skipped."""

    def add(self, cause: str, place: str, hint: str | None = None) -> None:
        self.counts[cause] += 1
        self.first.setdefault(cause, place)
        if hint and hint not in self.hints:
            self.hints.append(hint)

    def add_error(self, error: Exception, place: str) -> None:
        """Count the record that a reader raised `error` on."""
        if isinstance(error, Unusable):
            self.add(error.cause, place, error.hint)
        elif isinstance(error, RecursionError):
            self.add(TOO_DEEP, place)
        else:
            self.add("records with missing or malformed fields", place)

    def merge(self, later: "Skipped") -> None:
        """Take in the account of input that comes after this one's."""
        self.counts.update(later.counts)
        for cause, place in later.first.items():
            self.first.setdefault(cause, place)
        self.hints += [hint for hint in later.hints if hint not in self.hints]


class Unusable(Exception):
    """A record, or a call in it, that must be counted and passed over."""

    def __init__(self, cause: str, hint: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint


UNREADABLE = (
    Unusable,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
"""What reading one record can raise. Readers index freely, and are guarded once, from outside."""
