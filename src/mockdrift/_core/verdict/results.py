"""What the commands that write have to tell."""

from collections.abc import Sequence
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Gap


class Inferred(NamedTuple):
    tool: str
    path: str
    state: str
    """`new`, `updated`, `unchanged` or `refused`."""
    differences: Sequence[str]
    breaks: Sequence[str]


class Rewrite(NamedTuple):
    """One recording before and after a refresh."""

    scenario: str
    position: int
    old: Call
    new: Call
    how: str


class Refreshed(NamedTuple):
    rewrites: Sequence[Rewrite]
    contracts: Sequence[str]
    left: Sequence[Finding]
    """What is still stale afterwards."""
    gaps: dict[str, Gap]
    verified: int
    """How many tools there was evidence on."""
    notes: Sequence[str]
