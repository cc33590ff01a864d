"""A change in the API behind a tool, and how it stands to the changes in the tool's own results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from mockdrift._core.compare.changes import INFO, Change, Rule
from mockdrift._core.values.paths import Path, last_key, untag

ALREADY_RECORDED = "the tool passes it on, and the recordings are not at odds with that"


class Reading(IntEnum):
    """How a tool reads its API now, which says whether its results may be recorded."""

    RIGHT = 0
    UNSURE = 1
    """Only with `--accept`."""
    WRONG = 2


class Upstream(NamedTuple):
    """As the JSON report has it."""

    request: str
    rule: str
    read_at: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class UpstreamChange(Change):
    """Under the rule `upstream-changed`, or under that of the tool's own change that it causes."""

    cause: Change
    upstream: Upstream
    reading: Reading
    code: str = ""
    """The first line that reads it."""
    example: dict[str, str] = field(default_factory=dict)
    consequences: frozenset[tuple[Rule, Path]] = frozenset()
    """What it was seen to change in the tool's result."""
    raises: bool = False
    is_missed: bool = False
    """The tool was seen to look for the old key."""

    @property
    def is_passed_on(self) -> bool:
        same = self.cause.rule, last_key(self.path)
        is_same = any((rule, last_key(path)) == same for rule, path in self.consequences)
        return is_same and bool(self.cause.holds) and not self.is_missed

    def is_passed_on_as(self, own: Change) -> bool:
        is_same = own.rule is self.cause.rule and last_key(own.path) == last_key(self.path)
        return is_same or not (own.holds or self.cause.holds or own.calls != self.calls)

    def explains(self, own: Change) -> bool:
        is_seen = (own.rule, untag(own.path)) in self.consequences
        return INFO not in (self.severity, own.severity) and (is_seen or self.is_passed_on_as(own))

    def says_more_than(self, own: Change) -> bool:
        """A wrong sentence or an exception is only a symptom."""
        is_symptom = self.raises or (not own.path and self.reading is Reading.WRONG)
        if self.severity is not own.severity:
            return self.severity.rank < own.severity.rank
        return is_symptom and not self.is_passed_on_as(own)


def merge_upstream(own: Sequence[Change], behind: Sequence[UpstreamChange]) -> list[Change]:
    """Each change once: by the tool's own finding where it passes it on."""
    merged: list[Change] = []
    carried = set()
    for change in own:
        causes = [each for each in behind if each.explains(change)]
        if carriers := [each for each in causes if not each.says_more_than(change)]:
            carried |= {(each.upstream.request, each.path) for each in carriers}
            wrong = (e for e in carriers if e.is_missed or not e.is_passed_on_as(change))
            merged.append(replace(carriers[0], **vars(change), reading=reading_of(wrong)))
        elif not causes or set(change.calls or ()).difference(*(e.calls or () for e in causes)):
            merged.append(change)
    for each in (each for each in behind if (each.upstream.request, each.path) not in carried):
        # The recordings may have followed it without their fixture, as by a refresh from traces.
        is_followed = each.is_passed_on and not any(map(each.explains, own))
        followed = replace(each, severity=INFO, reading=Reading.RIGHT, evidence=ALREADY_RECORDED)
        merged.append(followed if is_followed else each)
    return merged


def reading_of(changes: Iterable[Change]) -> Reading:
    readings = (change.reading for change in changes if isinstance(change, UpstreamChange))
    return max(readings, default=Reading.RIGHT)
