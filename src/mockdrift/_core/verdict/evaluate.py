"""From what a source observed of a tool to its findings. All sources and `refresh` share this."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Change, moves_in
from mockdrift._core.compare.judge import Judgement, judge
from mockdrift._core.contracts.contract import Contract, Traced, find_breaches, learn
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.values.json import JsonObject
from mockdrift._core.verdict.findings import Finding, Reporter
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._core.verdict.upstream import Reading, UpstreamChange, merge_upstream, reading_of
from mockdrift._core.verdict.waivers import Waiver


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
    upstream: list[UpstreamChange] = field(default_factory=list)
    sees_upstream: bool | None = None
    """Whether answers of its API were compared, or saved; None if the source shows none."""


@dataclass(frozen=True)
class ToolCase:
    """All that the judge and the repair know of one tool."""

    name: str
    recordings: Sequence[Recording]
    """Filtered out or not: they all show what is optional."""
    chosen: Sequence[Recording]
    policy: Policy
    contract: Contract | None
    """None if it has seen no call."""
    waivers: Sequence[Waiver]
    """Those in force today."""
    redactor: Redactor
    definition: JsonObject | None = None
    """The pinned one."""

    @property
    def calls(self) -> list[Call]:
        return [recording.call for recording in self.recordings]

    def judge(self, evidence: Evidence, calls: Sequence[Call]) -> Judgement:
        traced = self.contract.traced.shapes if self.contract else {}
        return judge(calls, evidence, self.policy, traced)

    def evaluate(
        self, seen: Observation, repaired: Sequence[Call] | None = None
    ) -> tuple[list[Change], Gap | None]:
        """The changes from the recordings, or their `repaired` form, and why there may be more."""
        if seen.evidence is None:
            return seen.changes, seen.gap
        calls, known = (self.calls, seen.judgement) if repaired is None else (repaired, None)
        changes, inconclusive, _ = known or self.judge(seen.evidence, calls)
        if self.contract and self.contract.recordings < len(calls):
            # A refresh left some behind. Beside the others, their old shape would pass for variety.
            behind = [c for c in calls if any(find_breaches(self.contract, [c], self.policy))]
            found = {(change.rule, change.path) for change in changes}
            changes = changes + [
                change
                for change in self.judge(seen.evidence, behind).changes
                if (change.rule, change.path) not in found and not change.rule.may_be_variety
            ]
        gap = Gap(Status.UNVERIFIED, inconclusive) if inconclusive else None
        if repaired is None:
            changes = merge_upstream(changes, seen.upstream)
        return [*seen.changes, *changes], seen.gap or gap

    def reading(self, seen: Observation) -> Reading:
        return reading_of(self.evaluate(seen)[0] if seen.upstream else ())

    def findings(
        self, seen: Observation, changes: Sequence[Change], recordings: Sequence[Recording]
    ) -> list[Finding]:
        fresh = seen.evidence.newest if seen.evidence else {}
        policy = self.policy.after(moves_in(changes))
        reporter = Reporter(
            self.name, recordings, fresh, policy, self.redactor, self.waivers, seen.latest
        )
        return reporter.findings(changes)

    def learn(self, calls: Sequence[Call], traced: Traced) -> Contract:
        """The contract of these calls and traces, with no secret in it."""
        document = learn(self.name, calls, traced, self.policy).document
        if secrets := self.redactor.secrets:
            document = json.loads(Redactor(secrets).without_secrets(json.dumps(document)))
        return Contract(document, traced).with_definition(self.definition)
