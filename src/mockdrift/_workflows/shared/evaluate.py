"""From what a source observed of a tool to its findings. All sources and `refresh` share this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Change, moves_in
from mockdrift._core.compare.judge import Judgement, judge
from mockdrift._core.contracts.contract import find_breaches
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.verdict.findings import Finding, Reporter
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._workflows.shared.project import Project


@dataclass
class Observation:
    """What a source has to say of one tool."""

    evidence: Evidence | None = None
    """None if no call was seen."""
    gap: Gap | None = None
    changes: list[Change] = field(default_factory=list)
    """Those that needed no call to find."""
    uncalled: set[str] = field(default_factory=set)
    """The scenarios with a call that could not be made, though others of the tool could."""
    latest: list[Call] = field(default_factory=list)
    """The last few calls, oldest first."""
    seen_at: float | None = None
    """For traces with times: when they last showed its shape, or 0 if no dated call did."""
    judgement: Judgement | None = None
    """Of the evidence against the tool's recordings on disk, if the source has needed it."""


def judgement_of(
    project: Project, tool: str, evidence: Evidence, calls: Sequence[Call]
) -> Judgement:
    contract, policy = project.contracts.load(tool), project.config.tool(tool).policy
    return judge(calls, evidence, policy, contract.traced.shapes if contract else {})


def evaluate(
    project: Project, tool: str, seen: Observation, repaired: Sequence[Call] | None = None
) -> tuple[list[Change], Gap | None]:
    """The changes between the recordings, or their `repaired` form, and what was seen.

    With them comes the reason why there may be more.
    """
    if seen.evidence is None:
        return seen.changes, seen.gap
    calls = project.calls(tool) if repaired is None else repaired
    known = seen.judgement if repaired is None else None
    changes, inconclusive, _ = known or judgement_of(project, tool, seen.evidence, calls)
    contract, policy = project.contracts.load(tool), project.config.tool(tool).policy
    if contract and contract.recordings < len(calls):
        # A refresh left some behind. Beside the others, their old shape would pass for variety.
        with project.contracts.using(tool):
            behind = [call for call in calls if any(find_breaches(contract, [call], policy))]
        found = {(change.rule, change.path) for change in changes}
        changes = changes + [
            change
            for change in judgement_of(project, tool, seen.evidence, behind).changes
            if (change.rule, change.path) not in found and not change.rule.may_be_variety
        ]
    return [*seen.changes, *changes], seen.gap or (
        Gap(Status.UNVERIFIED, inconclusive) if inconclusive else None
    )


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
    waivers = project.config.waivers_on(today)
    policy = project.config.tool(tool).policy.after(moves_in(changes))
    return Reporter(tool, recordings, fresh, policy, project.redactor, waivers).findings(changes)
