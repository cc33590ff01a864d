"""Bringing one tool's stale recordings up to date, in memory."""

from collections.abc import Iterator

from mockdrift._core.calls.call import Call, is_same
from mockdrift._core.calls.outcomes import SUCCESS, judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Change, Fresh, Rule, Severity, moves_in
from mockdrift._core.compare.rules.outcomes import RECORD_MISSING
from mockdrift._core.compare.rules.upstream import UPSTREAM_CHANGED
from mockdrift._core.contracts.contract import Contract, Traced
from mockdrift._core.evidence.collecting import collect_evidence
from mockdrift._core.evidence.nulls import shapes_with_nulls
from mockdrift._core.repair.completing import completed
from mockdrift._core.repair.moving import Moved, loses_too_much, move
from mockdrift._core.repair.replacing import is_usable, objection_to
from mockdrift._core.repair.traced import carry_over
from mockdrift._core.values.paths import Path
from mockdrift._core.verdict.evaluate import Observation, ToolCase
from mockdrift._core.verdict.findings import Finding, concerns, waiver_of
from mockdrift._core.verdict.report import Gap
from mockdrift._core.verdict.results import Rewrite
from mockdrift._core.verdict.upstream import Reading

_ROUNDS = 8
"""A change may hide another, as a new envelope hides a renaming within; each round peels one."""
_TAKEN, _MOVED = "took the fresh result", "kept its values, in the new shape"


class Repair:
    """One tool's recordings, as they are repaired."""

    def __init__(
        self,
        case: ToolCase,
        seen: Observation,
        fail_on: Severity,
        *,
        redact: bool,
        accept: bool = False,
        take: bool = True,
    ) -> None:
        """Without `take`, recordings keep their values even where there is a fresh result.

        Only with `accept` is a guess written, or a success replaced by what may be a failure.
        """
        self._case, self._seen, self._fail_on = case, seen, fail_on
        self._redact, self._accept = redact, accept
        self.name, self._policy, self._recordings = case.name, case.policy, list(case.recordings)
        self._chosen = {recording.scenario for recording in case.chosen}
        self._newest = seen.evidence.newest if seen.evidence and take else {}
        """The fresh calls that may be taken, by key."""
        self._changes: list[Change] = []
        self._all_changes: list[Change] = []
        """Those of every round."""
        self._scaled: set[tuple[int, Rule, Path]] = set()
        """A number does not show its unit, so it must be remembered which have been converted."""
        self._made: dict[tuple[Rule, Path], Change] = {}
        """The changes that some recording has followed, in the order in which they were made."""
        self._first_taken: Call | None = None
        self._refusals: dict[int, str] = {}
        self._unrepaired: dict[int, list[Change]] = {}
        """Once others have moved on, the judge would take these for variety; they stay stale."""
        self.how_repaired: dict[int, str] = {}
        self.gap: Gap | None = None
        self.reading = case.reading(seen)
        self.is_barred = self.reading > (Reading.UNSURE if accept else Reading.RIGHT)
        """Nothing is recorded of a tool that misreads its API."""

    def run(self) -> list[Rewrite]:
        first = self._case.evaluate(self._seen)[0] if self._seen.upstream else []
        behind = [change for change in first if change.rule is UPSTREAM_CHANGED]
        for _ in range(_ROUNDS):
            before = self._recordings
            own, self.gap = self._case.evaluate(self._seen, [r.call for r in before])
            self._changes = first if self.is_barred else own + behind
            self._all_changes += self._changes
            self._recordings = list(map(self._repair, range(len(before)), before))
            if all(is_same(a.call, b.call) for a, b in zip(before, self._recordings, strict=True)):
                break
        if self._unrepaired:  # That a stale tool's answers showed little else is no news.
            self.gap = self._seen.gap
        old, new = self._case.recordings, self._recordings
        return [Rewrite(*old[n], new[n].call, how) for n, how in self.how_repaired.items()]

    def left(self) -> list[Finding]:
        numbers = [n for n in self._unrepaired if self._recordings[n].scenario in self._chosen]
        changes = [change for number in numbers for change in self._unrepaired[number]]
        stale = [self._recordings[number] for number in numbers]
        return self._case.findings(self._seen, changes, stale)

    def refusals(self) -> dict[str, list[str]]:
        """The scenarios in which `accept` would go further, by the reason that it is needed."""
        found: dict[str, list[str]] = {}
        for number in sorted(self._refusals.keys() & self._unrepaired):
            found.setdefault(self._refusals[number], []).append(self._recordings[number].scenario)
        return found

    @property
    def policy(self) -> Policy:
        """The tool's, with `redact` following the places that have moved."""
        return self._policy.after(moves_in(self._all_changes))

    def unrepaired(self) -> Iterator[tuple[Recording, Call | None]]:
        """Each recording that is still stale, with the fresh result of its call if there is one."""
        for recording in (self._recordings[number] for number in self._unrepaired):
            fresh = self._newest.get(recording.call.key)
            yield recording, fresh and self._clean(fresh)

    def contract(self, *, from_traces: bool) -> Contract | None:
        """The contract of the new shape alone, if any recording has moved to it."""
        if not self.how_repaired:
            return None
        current = (r.call for n, r in enumerate(self._recordings) if n not in self._unrepaired)
        calls = [call._replace(cause="") for call in current]
        traced, evidence = Traced(), self._seen.evidence
        if (old := self._case.contract) and old.traced.shapes:
            before, after = (
                collect_evidence(own, self._policy) for own in (self._case.calls, calls)
            )
            traced = carry_over(old.traced, [*self._made.values()], before, after, self._policy)
        if from_traces and evidence and not any(change.remains for change in self._changes):
            recorded = collect_evidence(calls, self._policy).shapes
            traced = traced.plus(shapes_with_nulls(evidence, recorded, traced.shapes), self._policy)
        return self._case.learn(calls, traced) if calls or traced.shapes else None

    def _held(self, call: Call) -> list[Change]:
        """The changes that make a recording stale."""
        waivers = self._case.waivers
        return [
            change
            for change in self._changes
            if change.severity.rank <= self._fail_on.rank
            or (self._accept and change.rule is RECORD_MISSING)
            if not waiver_of(change, self.name, waivers) and concerns(change, call, self._policy)
        ]

    def _repair(self, number: int, recording: Recording) -> Recording:
        call = repaired = recording.call
        held = [c for c in self._held(call) if (number, c.rule, c.path) not in self._scaled]
        places = {(change.rule, change.path) for change in held}
        held += [c for c in self._unrepaired.pop(number, ()) if (c.rule, c.path) not in places]
        left = held = sorted(held, key=lambda change: change.repair_order)
        if self.how_repaired.get(number) == _TAKEN:
            left = [change for change in held if change.rule is not UPSTREAM_CHANGED]
        elif self.is_barred:
            if self.reading is Reading.UNSURE:
                self._refusals[number] = "its API has changed, and the tool may misread it"
        elif held and recording.scenario in self._chosen:
            repaired, left, how = self._renew(number, recording, held)
            if not is_same(repaired, call):
                self.how_repaired[number] = how
                for change in (change for change in held if change not in left):
                    self._made.setdefault((change.rule, change.path), change)
        if left:
            self._unrepaired[number] = left
        return recording._replace(call=repaired)

    def _renew(
        self, number: int, recording: Recording, held: list[Change]
    ) -> tuple[Call, list[Change], str]:
        """What the recording becomes, the changes that it has not followed, and how."""
        call, policy, fresh = recording.call, self._policy, self._newest.get(recording.call.key)
        if fresh and fresh.omitted:
            fresh = completed(fresh, move(call, held, self._fresh_for).call)
        if fresh and not is_usable(fresh, call, policy):
            fresh = None
        ends_otherwise = fresh and outcome_of(fresh, policy) != outcome_of(call, policy)
        # Another outcome is taken only where that is the change.
        if ends_otherwise and all(change.holds for change in held):
            fresh = ends_otherwise = None
        if not (ends_otherwise or all(change.rule.refreshable for change in held)):
            return call, held, _MOVED
        objection = fresh and objection_to(
            fresh, recording, self._recordings, self._first_taken, policy
        )
        if fresh and not objection:
            if not self._first_taken and outcome_of(call, policy) == SUCCESS:
                self._first_taken = fresh
            return self._clean(fresh), [], _TAKEN
        moved, left = call, held
        if not objection or objection.may_move:
            moved, left = self._move(number, call, held)
        if fresh and objection and left:
            if self._accept:
                return self._clean(fresh), [], _TAKEN
            self._refusals[number] = objection.reason
        return moved, left, _MOVED

    def _move(self, number: int, call: Call, held: list[Change]) -> tuple[Call, list[Change]]:
        """The recording with the changes that can be derived, and those that cannot."""
        moved, original = move(call, held, self._fresh_for), self._case.recordings[number].call
        if moved.made and not self._accept and loses_too_much(original, moved.call, self._policy):
            moved = Moved(call, (), "too little of it would be left")
        if moved.refusal:
            self._refusals[number] = moved.refusal
        self._scaled |= {(number, c.rule, c.path) for c in moved.made if c.factor}
        return moved.call, [change for change in held if change not in moved.made]

    def _fresh_for(self, change: Change) -> Fresh:
        alike = (c for c in self._seen.latest if outcome_of(c, self._policy) == change.outcome)
        return Fresh([*map(judged_value, alike)], self._all_changes, may_guess=self._accept)

    def _clean(self, fresh: Call) -> Call:
        call = Call(self.name, fresh.args, fresh.result, fresh.error, context=fresh.context)
        call = self._case.redactor.call(call, self.policy, args=False) if self._redact else call
        return call._replace(cause=fresh.cause)  # So that the next round finds the two alike.
