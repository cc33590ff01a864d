"""From what a source observed of a tool to its findings. All sources and `refresh` share this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from mockdrift._core.calls import Call
from mockdrift._core.changes import Change
from mockdrift._core.evidence import Evidence
from mockdrift._core.findings import Finding, Reporter
from mockdrift._core.judge import judge
from mockdrift._core.report import Gap, Status
from mockdrift._core.scenarios import Recording
from mockdrift._workflows.project import Project


@dataclass
class Observation:
    """What a source has to say of one tool."""

    evidence: Evidence | None = None
    """None if no call was seen."""
    gap: Gap | None = None
    changes: list[Change] = field(default_factory=list)
    """Those that needed no call to find."""
    latest: list[Call] = field(default_factory=list)
    """The last few calls, oldest first."""


def judged(
    project: Project, tool: str, seen: Observation, calls: Sequence[Call]
) -> tuple[list[Change], Gap | None]:
    """The changes between these recordings and what was seen, and why there may be more."""
    if seen.evidence is None:
        return seen.changes, seen.gap
    contract = project.contracts.load(tool)
    policy = project.config.tool(tool).policy
    changes, blind = judge(
        calls, seen.evidence, policy, contract.traced.shapes if contract else None
    )
    return [*seen.changes, *changes], seen.gap or (Gap(Status.UNVERIFIED, blind) if blind else None)


def findings_of(
    project: Project,
    tool: str,
    seen: Observation,
    changes: Sequence[Change],
    recordings: Sequence[Recording],
    today: date,
) -> list[Finding]:
    if not changes:
        return []
    fresh = seen.evidence.newest if seen.evidence else {}
    waivers = [waiver for waiver in project.config.waivers if today <= waiver.until]
    policy = project.config.tool(tool).policy
    return Reporter(tool, recordings, fresh, policy, project.redactor, waivers).findings(changes)
