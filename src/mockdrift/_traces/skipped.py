"""The account of what a reading passed over."""

from collections import Counter
from dataclasses import dataclass, field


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

    def merge(self, later: "Skipped") -> None:
        """Take in the account of input that comes after this one's."""
        self.counts.update(later.counts)
        for cause, place in later.first.items():
            self.first.setdefault(cause, place)
        self.hints += [hint for hint in later.hints if hint not in self.hints]
