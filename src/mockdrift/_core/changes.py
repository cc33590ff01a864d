"""A difference that the judge found, with all that is needed to place it and to repair it."""

from collections.abc import Callable
from dataclasses import dataclass

from mockdrift._core.outcomes import SUCCESS
from mockdrift._core.paths import Path
from mockdrift._core.rules import RULES, Severity
from mockdrift._core.values import Json


@dataclass(frozen=True)
class Change:
    rule: str
    path: Path
    """Where the recordings have the thing."""
    severity: Severity
    before: str = ""
    after: str = ""
    evidence: str = ""
    """The grounds, in plain words."""
    holds: Callable[[Json], bool] = lambda _: True
    """Whether a recorded value at `path` is of the sort that changed."""
    calls: frozenset[str] | None = None
    """The keys of the only arguments that it concerns, if it does not concern all."""
    outcome: str | None = SUCCESS
    """The outcome of the recordings that it concerns; None for any."""
    to: Path | None = None
    """Where the thing is now, if it moved."""
    scale: int = 0
    """For a change of unit: the power of ten by which numbers grew, if it is certain."""
    partial: bool = False
    """Some fresh results still have the old shape."""

    @property
    def message(self) -> str:
        text = RULES[self.rule].message.format(before=self.before, after=self.after)
        return f"{text} (in a part of the results)" if self.partial else text
