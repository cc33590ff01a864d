"""A difference that the judge found, with all that is needed to place it and to repair it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS
from mockdrift._core.compare.rules import RULES, Severity
from mockdrift._core.values.json import Json
from mockdrift._core.values.paths import Path
from mockdrift._core.values.validation import Violation


def _always(_: Json) -> bool:
    return True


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
    holds: Callable[[Json], bool] | None = _always
    """Whether a recorded value at `path` is of the sort that changed; None if none is needed.

    A change that `remains` in part is sent to the readers of traces, so this is no lambda there.
    """
    calls: frozenset[str] | None = None
    """The keys of the only arguments that it concerns, if it does not concern all."""
    outcome: str | None = SUCCESS
    """The outcome of the recordings that it concerns; None for any."""
    recording: Call | None = None
    """The only recording that it concerns, if there is just one."""
    to: Path = ()
    """Where the thing is now, if it moved."""
    factor: Fraction | None = None
    """For a change of unit: what numbers were multiplied by, if it is certain."""
    is_guess: bool = False
    """For a move: no pair and no like name shows it, only that the shapes fit."""
    remains: float = 0.0
    """The share of the fresh results that still have the old shape."""

    @property
    def message(self) -> str:
        text = RULES[self.rule].message.format(before=self.before, after=self.after)
        in_part = self.remains and self.rule != "field-optional"
        return f"{text} in a part of the results" if in_part else text


def about_recording(call: Call, rule: str, violation: Violation, judge: str) -> Change:
    """A fault of one recording by a schema, which `judge` names."""
    return Change(
        rule,
        violation.path,
        Severity.BREAKING,
        after=violation.problem,
        evidence=f"by {judge}",
        holds=None,
        outcome=None,
        recording=call,
    )


def moves_in(changes: Iterable[Change]) -> list[tuple[Path, Path]]:
    """Each old place that has moved, with its new one."""
    moved = (change for change in changes if change.to)
    return [(c.to, c.path) if c.rule == "unwrapped" else (c.path, c.to) for c in moved]
