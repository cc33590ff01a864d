"""Bringing one tool's stale recordings up to date, in memory."""

from collections.abc import Iterator

from mockdrift._core.calls.call import Call, is_same
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Change, Fresh, Rule, Severity, moves_in
from mockdrift._core.contracts.contract import Contract, Traced
from mockdrift._core.repair.replacing import can_replace
from mockdrift._core.values.conversions import CannotRepair
from mockdrift._core.values.paths import Path, render
from mockdrift._core.verdict.evaluate import Observation, ToolCase
from mockdrift._core.verdict.findings import Finding, concerns, waiver_of
from mockdrift._core.verdict.report import Gap, Rewrite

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
        take: bool = True,
    ) -> None:
        """Without `take`, recordings keep their values even where there is a fresh result."""
        self._case, self._seen, self._fail_on, self._redact = case, seen, fail_on, redact
        self.name, self._policy, self._recordings = case.name, case.policy, list(case.recordings)
        self._chosen = {recording.scenario for recording in case.chosen}
        self._newest = seen.evidence.newest if seen.evidence and take else {}
        """The fresh calls that may be taken, by key."""
        self._changes: list[Change] = []
        self._all_changes: list[Change] = []
        """Those of every round."""
        self._scaled: set[tuple[int, Rule, Path]] = set()
        """A number does not show its unit, so it must be remembered which have been converted."""
        self.guesses: set[str] = set()
        self._unrepaired: dict[int, list[Change]] = {}
        """Once others have moved on, the judge would take these for variety; they stay stale."""
        self.how_repaired: dict[int, str] = {}
        self.gap: Gap | None = None

    def run(self) -> list[Rewrite]:
        for _ in range(_ROUNDS):
            before = self._recordings
            self._changes, self.gap = self._case.evaluate(self._seen, [r.call for r in before])
            self._all_changes += self._changes
            self._recordings = list(map(self._repair, range(len(before)), before))
            if all(is_same(a.call, b.call) for a, b in zip(before, self._recordings, strict=True)):
                break
        old, new = self._case.recordings, self._recordings
        return [Rewrite(*old[n], new[n].call, how) for n, how in self.how_repaired.items()]

    def left(self) -> list[Finding]:
        numbers = [n for n in self._unrepaired if self._recordings[n].scenario in self._chosen]
        changes = [change for number in numbers for change in self._unrepaired[number]]
        stale = [self._recordings[number] for number in numbers]
        return self._case.findings(self._seen, changes, stale)

    def unrepaired(self) -> Iterator[tuple[Recording, Call | None]]:
        """Each recording that is still stale, with the fresh result of its call if there is one."""
        for recording in (self._recordings[number] for number in self._unrepaired):
            fresh = self._newest.get(recording.call.key)
            yield recording, fresh and self._clean(fresh)

    def contract(self, *, from_traces: bool) -> Contract | None:
        """The contract of the new shape alone, if any recording has moved to it."""
        if not self.how_repaired:
            return None
        calls = [r.call for n, r in enumerate(self._recordings) if n not in self._unrepaired]
        traced, evidence = Traced(), self._seen.evidence
        if from_traces and evidence and not any(change.remains for change in self._changes):
            traced = traced.plus(evidence.shapes, self._policy)
        return self._case.learn(calls, traced) if calls or traced.shapes else None

    def _held(self, call: Call) -> list[Change]:
        """The changes that make a recording stale."""
        waivers = self._case.waivers
        return [
            change
            for change in self._changes
            if change.severity.rank <= self._fail_on.rank
            if not waiver_of(change, self.name, waivers) and concerns(change, call, self._policy)
        ]

    def _repair(self, number: int, recording: Recording) -> Recording:
        call = repaired = recording.call
        held = [c for c in self._held(call) if (number, c.rule, c.path) not in self._scaled]
        places = {(change.rule, change.path) for change in held}
        held += [c for c in self._unrepaired.pop(number, ()) if (c.rule, c.path) not in places]
        may_change = recording.scenario in self._chosen and self.how_repaired.get(number) != _TAKEN
        if held and may_change and all(change.rule.refreshable for change in held):
            fresh = self._own_fresh(recording)
            same_end = fresh and outcome_of(fresh, self._policy) == outcome_of(call, self._policy)
            # Another outcome is taken only where that is the change.
            if fresh and (same_end or any(change.holds is None for change in held)):
                repaired, held, how = self._clean(fresh), [], _TAKEN
            else:
                (repaired, held), how = self._move(number, call, held), _MOVED
            if not is_same(repaired, call):
                self.how_repaired[number] = how
        if held:
            self._unrepaired[number] = held
        return recording._replace(call=repaired)

    def _move(self, number: int, call: Call, held: list[Change]) -> tuple[Call, list[Change]]:
        """The recording with the changes that can be derived, and those that cannot."""
        rest = []
        # The deepest first, so that no path is used after something above it has moved.
        for change in sorted(held, key=lambda c: (c.rule.repairs_last, -len(c.path))):
            alike = [c for c in self._seen.latest if outcome_of(c, self._policy) == change.outcome]
            try:
                call = _apply(change, call, Fresh([*map(judged_value, alike)], self._all_changes))
                if change.factor:
                    self._scaled.add((number, change.rule, change.path))
                if change.is_guess and change.path_now != change.path:
                    self.guesses.add(f"{render(change.path)} {change.message}")
            except CannotRepair:
                rest.append(change)
        return call, rest

    def _own_fresh(self, recording: Recording) -> Call | None:
        key = recording.call.key
        if not (fresh := self._newest.get(key)):
            return None
        own = (r.call for r in self._recordings if r.scenario == recording.scenario)
        repeats = [call for call in own if call.key == key]
        return fresh if can_replace(fresh, recording.call, repeats, self._policy) else None

    def _clean(self, fresh: Call) -> Call:
        policy = self._policy.after(moves_in(self._all_changes))
        call = Call(self.name, fresh.args, fresh.result, fresh.error, context=fresh.context)
        return self._case.redactor.call(call, policy, args=False) if self._redact else call


def _apply(change: Change, call: Call, fresh: Fresh) -> Call:
    """The recording with one change made. Raise CannotRepair if that would take an invention."""
    if not change.rule.repair:
        raise CannotRepair
    value = change.rule.repair(judged_value(call), change, fresh)
    if call.error:
        return call._replace(error=call.error._replace(body=value["error"].get("body")))
    return call._replace(result=value)
