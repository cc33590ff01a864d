"""A rule, and a change that it finds, with all that is needed to place it and to repair it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from fractions import Fraction
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS
from mockdrift._core.values.editing import edit_at
from mockdrift._core.values.json import Json
from mockdrift._core.values.paths import Path, select


class Severity(StrEnum):
    BREAKING = "breaking"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Lower is worse."""
        return list(Severity).index(self)


BREAKING, WARNING, INFO = Severity
BECAME = "was {before}, is now {after}"
REFRESH = "Correct the code that reads it, then refresh the recordings."


class Phase(Enum):
    """When the judge runs a detector, and what it is given."""

    OUTCOMES = auto()
    """Once, with the `Rerun`s and the `Evidence` of both sides."""
    WRAPPING = auto()
    """First at each `Comparison`. Where it finds a change, nothing else is looked for."""
    VALUES = auto()
    """At each `Comparison` whose sides differ, or that has pairs."""
    FALLBACK = auto()
    """The same, where no detector of values found a change."""
    FIELDS = auto()
    """After the walk, with all the `Objects` that it met."""


@dataclass(frozen=True, eq=False)
class Rule:
    """Its functions are no lambdas, since changes are pickled for the workers that read traces."""

    id: str
    """Users write it into waivers, so it never changes."""
    severity: Severity
    """The worst that it gives. On thin evidence it gives a warning."""
    message: str
    fires: str
    quiet: str
    advice: str = REFRESH
    detect: Callable[..., Iterable["Change"]] | None = None
    """Rules that exclude each other share one. None where the judge has no part."""
    phase: Phase = Phase.VALUES
    repair: Callable[[Json, "Change", "Fresh"], Json] | None = None
    """Moves a recorded result to the new shape, or raises `CannotRepair`."""
    refreshable: bool = True
    """Whether `drift refresh` may rewrite a recording for it, with a fresh result if need be."""
    repairs_last: bool = False
    """Its repair changes what the paths of other changes select."""
    is_absence: bool = False
    """Something is missing, so no other value may be shown in its place."""
    is_about_wording: bool = False
    """It does not apply to errors, whose wording is no contract."""
    needs_same_rows: bool = False
    """One pair shows it only if the other values agree."""
    may_be_variety: bool = False
    """A few recordings, judged without the rest, may show it by chance."""


def _always(_: Json) -> bool:
    return True


@dataclass(frozen=True)
class Change:
    rule: Rule
    path: Path
    """Where the recordings have the thing."""
    severity: Severity
    before: str = ""
    after: str = ""
    evidence: str = ""
    """The grounds, in plain words."""
    holds: Callable[[Json], bool] | None = _always
    """Whether a recorded value at `path` is of the sort that changed; None if none is needed.

    No lambda if `remains` is set: such a change is pickled for the workers that read traces.
    """
    calls: frozenset[str] | None = None
    """The keys of the only arguments that it concerns, if it does not concern all."""
    outcome: str | None = SUCCESS
    """The outcome of the recordings that it concerns; None for any."""
    recording: Call | None = None
    """The only recording that it concerns, if there is just one."""
    source: Path = ()
    """Where the thing stood, if it came out of an envelope."""
    to: Path = ()
    """Where the thing is now, if it moved."""
    factor: Fraction | None = None
    """For a change of unit: what numbers were multiplied by, if it is certain."""
    remains: float = 0.0
    """The share of the fresh results that still have the old shape."""

    @property
    def message(self) -> str:
        text = self.rule.message.format(before=self.before, after=self.after)
        in_part = self.remains and not self.rule.is_absence
        return f"{text} in a part of the results" if in_part else text

    @property
    def path_now(self) -> Path:
        """Where fresh results have the thing, or the envelope that it went into."""
        return self.to if self.to and self.to[: len(self.path)] != self.path else self.path

    @property
    def repair_order(self) -> tuple[bool, int]:
        """The deepest first, so that no path is used after something above it has moved."""
        return self.rule.repairs_last, -len(self.path)

    def edit(self, result: Json, convert: Callable[[Json], Json]) -> Json:
        """A copy of a result, with each value that holds this change converted."""
        holds = self.holds or _always
        return edit_at(result, self.path, lambda old: convert(old) if holds(old) else old)


class Fresh(NamedTuple):
    """What a repair goes by: results in the new shape, and all the changes that were found."""

    results: Sequence[Json]
    changes: Sequence[Change]
    may_guess: bool

    def at(self, path: Path) -> list[Json]:
        return [sample for result in self.results for sample in select(result, path)]


def convert_values(
    convert: Callable[[Json, list[Json]], Json], result: Json, change: Change, fresh: Fresh
) -> Json:
    """The repair of a change in how a value is written. `convert` is given the fresh values."""
    samples = fresh.at(change.path)
    return change.edit(result, lambda old: convert(old, samples))


def moves_in(changes: Iterable[Change]) -> list[tuple[Path, Path]]:
    """Each old place that has moved, with its new one."""
    return [(c.source or c.path, c.to or c.path) for c in changes if c.source or c.to]
