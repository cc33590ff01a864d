"""`drift refresh`: rewrite the stale recordings and their contracts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from mockdrift._core.agreement import agreement
from mockdrift._core.calls import Call, Lost
from mockdrift._core.changes import Change, moves_in
from mockdrift._core.contracts import Traced
from mockdrift._core.conversions import Underivable
from mockdrift._core.findings import Finding, concerns, waiver_of
from mockdrift._core.outcomes import judged_value, outcome_of
from mockdrift._core.paths import Each, render, select
from mockdrift._core.repairs import repaired
from mockdrift._core.report import Gap
from mockdrift._core.results import Refreshed, Rewrite
from mockdrift._core.rules import RULES, Severity
from mockdrift._core.scenarios import Recording
from mockdrift._core.traits import format_of
from mockdrift._core.values import canonical, opened
from mockdrift._store import journal
from mockdrift._store.files import laid_out, shown
from mockdrift._store.scenarios import with_calls
from mockdrift._workflows.assessing import Observation, findings_of, judged
from mockdrift._workflows.check import worded
from mockdrift._workflows.infer import contract_of
from mockdrift._workflows.project import Project

_ROUNDS = 8
"""A change may hide another, as a new envelope hides a renaming within; each round peels one."""
_TAKEN, _MOVED = "took the fresh result", "kept its values, in the new shape"


@dataclass(frozen=True)
class Refresh:
    """How to refresh."""

    today: date
    fail_on: Severity = Severity.BREAKING
    dry_run: bool = False
    redact: bool = True
    from_traces: bool = False


def refresh(project: Project, observations: Mapping[str, Observation], how: Refresh) -> Refreshed:
    tools = [_Tool(project, name, seen, how) for name, seen in observations.items()]
    rewrites = sorted((rewrite for tool in tools for rewrite in tool.mend()), key=lambda r: r[:2])
    files = {}
    for scenario in dict.fromkeys(rewrite.scenario for rewrite in rewrites):
        calls = {r.position: r.new for r in rewrites if r.scenario == scenario}
        files[project.config.root / scenario] = with_calls(project.config.root / scenario, calls)
    contracts = {
        project.contracts.files.path(tool.name): journal.Content(text)
        for tool in tools
        if (text := tool.contract())
    }
    if not how.dry_run:
        journal.rewrite(project.config.root, files | contracts)
    return Refreshed(
        rewrites,
        list(map(shown, contracts)),
        [finding for tool in tools for finding in tool.left()],
        {tool.name: worded(project, tool.gap) for tool in tools if tool.gap},
        sum(not tool.gap or bool(tool.how_mended) for tool in tools),
        [*_guesses(tools), *_lost_phrases(project, rewrites)],
    )


class _Tool:
    """One tool's recordings, as they are mended."""

    def __init__(self, project: Project, name: str, seen: Observation, how: Refresh) -> None:
        self._project, self.name, self._seen, self._how = project, name, seen, how
        self._policy = project.config.tool(name).policy
        self._recordings = list(project.recordings[name])
        self._changes: list[Change] = []
        self._all_changes: list[Change] = []
        """Those of every round."""
        self.guesses: set[str] = set()
        self._unmended: dict[int, list[Change]] = {}
        """Once others have moved on, the judge would take these for variety; they stay stale."""
        self.how_mended: dict[int, str] = {}
        self.gap: Gap | None = None

    def mend(self) -> list[Rewrite]:
        original = list(self._recordings)
        for _ in range(_ROUNDS):
            self._judge()
            before = self._recordings
            self._recordings = list(map(self._mended, range(len(before)), before))
            if all(_is_same(a.call, b.call) for a, b in zip(before, self._recordings, strict=True)):
                break
        return [
            Rewrite(*original[n], self._recordings[n].call, how)
            for n, how in self.how_mended.items()
        ]

    def left(self) -> list[Finding]:
        numbers = [n for n in self._unmended if self._is_chosen(self._recordings[n])]
        changes = [change for number in numbers for change in self._unmended[number]]
        stale = [self._recordings[number] for number in numbers]
        return findings_of(self._project, self.name, self._seen, changes, stale, self._how.today)

    def contract(self) -> str | None:
        """The contract of the new shape alone, if any recording has moved to it."""
        calls = [r.call for n, r in enumerate(self._recordings) if n not in self._unmended]
        if not self.how_mended:
            return None
        traced = Traced()
        if (
            self._how.from_traces
            and self._seen.evidence
            and not any(c.remains for c in self._changes)
        ):
            traced = traced.plus(self._seen.evidence.shapes, self._policy)
        contract = contract_of(self._project, self.name, calls, traced)
        return laid_out(contract.document) if calls or traced.shapes else None

    def _judge(self) -> None:
        calls = [recording.call for recording in self._recordings]
        self._changes, self.gap = judged(self._project, self.name, self._seen, calls)
        self._all_changes += self._changes

    def _held(self, call: Call) -> list[Change]:
        """The changes that make a recording stale."""
        waivers = [w for w in self._project.config.waivers if self._how.today <= w.until]
        return [
            change
            for change in self._changes
            if change.severity.rank <= self._how.fail_on.rank
            if not waiver_of(change, self.name, waivers) and concerns(change, call, self._policy)
        ]

    def _mended(self, number: int, recording: Recording) -> Recording:
        call = mended = recording.call
        held = self._held(call)
        places = {(change.rule, change.path) for change in held}
        held += [c for c in self._unmended.pop(number, ()) if (c.rule, c.path) not in places]
        may_change = self._is_chosen(recording) and self.how_mended.get(number) != _TAKEN
        if held and may_change and all(RULES[change.rule].refreshable for change in held):
            if fresh := self._own_fresh(recording, held):
                mended, held, how = self._redacted(fresh), [], _TAKEN
            else:
                (mended, held), how = self._moved(call, held), _MOVED
            if not _is_same(mended, call):
                self.how_mended[number] = how
        if held:
            self._unmended[number] = held
        return recording._replace(call=mended)

    def _moved(self, call: Call, held: list[Change]) -> tuple[Call, list[Change]]:
        """The recording with the changes that can be derived, and those that cannot."""
        rest = []
        # The deepest first, so that no path is used after something above it has moved.
        for change in sorted(held, key=lambda c: (c.rule == "tag-changed", -len(c.path))):
            alike = [c for c in self._seen.latest if outcome_of(c, self._policy) == change.outcome]
            try:
                call = repaired(call, change, alike, self._all_changes)
                if change.is_guess and change.rule == "field-renamed":
                    self.guesses.add(f"{render(change.path)} {change.message}")
            except Underivable:
                rest.append(change)
        return call, rest

    def _is_chosen(self, recording: Recording) -> bool:
        return recording.scenario in self._project.chosen_scenarios

    def _own_fresh(self, recording: Recording, held: list[Change]) -> Call | None:
        """The newest call with the same arguments, unless it cannot stand for this recording."""
        call = recording.call
        fresh = self._seen.evidence.newest.get(call.key) if self._seen.evidence else None
        if fresh is None or (fresh.error and call.error and Lost.ERROR_DETAIL in fresh.lost):
            return None
        if _is_page(fresh) and not _is_page(call):
            return None  # A proxy's or a web app's, and no answer of the tool's.
        if outcome_of(fresh, self._policy) != outcome_of(call, self._policy):
            is_the_change = any(change.holds is None for change in held)
            return fresh if is_the_change else None
        repeats = [
            r.call
            for r in self._recordings
            if (r.scenario, r.call.key) == (recording.scenario, call.key)
        ]
        if not call.error and (
            _has_emptied(call, fresh) or not all(_is_same(call, other) for other in repeats)
        ):
            return None  # The scenario is about its rows, or about an answer that changes.
        other_record = agreement(judged_value(call), judged_value(fresh)).is_of_another_record()
        return (
            None if other_record and not call.error and not self._policy.same_args_only else fresh
        )

    def _redacted(self, fresh: Call) -> Call:
        policy = self._policy.after(moves_in(self._all_changes))
        call = Call(self.name, fresh.args, fresh.result, fresh.error)
        return self._project.redactor.call(call, policy, args=False) if self._how.redact else call


def _has_emptied(old: Call, new: Call) -> bool:
    """Whether all the lists of records at the top of a result are empty now."""
    before, now = (
        [*select(call.result, (Each.VALUE,)), opened(call.result)] for call in (old, new)
    )
    had_rows = any(
        value and isinstance(value, list) and isinstance(value[0], dict) for value in before
    )
    lists = [value for value in now if isinstance(value, list)]
    return had_rows and bool(lists) and not any(lists)


def _is_page(call: Call) -> bool:
    return isinstance(call.result, str) and format_of(call.result) == "html"


def _is_same(ours: Call, theirs: Call) -> bool:
    return ours is theirs or canonical(ours.to_json()) == canonical(theirs.to_json())


def _guesses(tools: list[_Tool]) -> Iterator[str]:
    for tool in tools:
        for guess in sorted(tool.guesses):
            yield f"{tool.name}: that {guess} is a guess from its type and place. Review it."


def _lost_phrases(project: Project, rewrites: list[Rewrite]) -> Iterator[str]:
    for scenario in project.scenarios:
        new = {r.position: r.new for r in rewrites if r.scenario == scenario.path}
        before = _text(scenario.calls) if new else ""
        after = _text([new.get(position, call) for position, call in enumerate(scenario.calls)])
        for phrase in scenario.must_mention:
            if phrase.casefold() in before and phrase.casefold() not in after:
                yield f'{scenario.path}: must_mention "{phrase}" is no longer in its recordings.'


def _text(calls: Sequence[Call]) -> str:
    answers = [call.error.to_json() if call.error else call.result for call in calls]
    return json.dumps(answers, ensure_ascii=False).casefold()
