"""`drift record --from-traces`: scenarios out of traced runs."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.coverage.closing import Candidates
from mockdrift._core.coverage.features import Feature
from mockdrift._core.coverage.report import CoverageGap, describe_gap
from mockdrift._core.protocols.normalizing import Normalizer
from mockdrift._core.values.json import digest
from mockdrift._core.verdict.report import SkippedRecords
from mockdrift._reports.coverage import drift_note
from mockdrift._reports.rows import some
from mockdrift._store.scenarios import save_scenario
from mockdrift._traces.containers.sources import find_files
from mockdrift._traces.runs import Run
from mockdrift._workflows.shared.expecting import expected_of
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.redacting import redact_scenario
from mockdrift._workflows.traces.observe import NO_CALLS, Traces, observe_traces


class RecordedTraces(NamedTuple):
    written: dict[Path, list[CoverageGap]]
    """Each with the gaps that it closes, if that was asked for."""
    runs: int
    usable: int
    skipped: list[SkippedRecords]
    notes: list[str]


def record_traces(project: Project, flags: Flags, name: str | None, limit: int) -> RecordedTraces:
    """Write a scenario for up to `limit` runs, with as many different tool sequences as can be."""
    runs, written = _Runs(project, flags), {}
    chosen = _most_varied((run for run, is_usable in runs.read() if is_usable), limit)
    if runs.usable > limit:
        runs.passed["are past --limit"] = runs.usable - limit
    known = {_identity(scenario.calls) for scenario in project.scenarios}
    for run in chosen:
        scenario = _scenario_of(project, run, not flags.no_redact)
        if (identity := _identity(scenario.calls)) in known:
            runs.passed["make the same calls as a scenario"] += 1
        elif path := _save(project, scenario, name, identity):
            written[path] = list[CoverageGap]()
        known.add(identity)
    return runs.conclude(written)


def record_gaps(project: Project, flags: Flags, name: str | None, limit: int) -> RecordedTraces:
    """Write the fewest scenarios that hold what the traces show and no scenario does."""
    runs, written = _Runs(project, flags), {}
    recordings = {tool: project.calls(tool) for tool in project.recordings}
    candidates = Candidates[Run](recordings, lambda tool: project.config.tool(tool).policy)
    for run, is_usable in runs.read(apart=True):
        candidates.add(run.calls, run if is_usable else None)
    choice = candidates.choose(limit)

    def described(gaps: Mapping[tuple[str, Feature], int]) -> list[CoverageGap]:
        return [describe_gap(*gap, calls, project.redactor) for gap, calls in gaps.items()]

    for run, closed in choice.closing:
        scenario = _scenario_of(project, run, not flags.no_redact)
        # A scenario may make the same calls as another, and get other answers.
        if path := _save(project, scenario, name, digest([c.to_json() for c in scenario.calls])):
            written[path] = described(closed)
    notes = [drift_note(gap) for gap in described(choice.drifting)]
    if choice.left:
        cause = "past --limit" if len(choice.closing) == limit else "only in runs that are left out"
        notes.append(f"Gaps that stay open, as they are {cause}: {len(choice.left):,}")
    return runs.conclude(written, *notes)


class _Runs:
    """The traced runs, with their calls in the form of the recordings that there are."""

    def __init__(self, project: Project, flags: Flags) -> None:
        self._project, self._traces = project, Traces(project.config, flags)
        self._count, self.usable, self.passed = 0, 0, Counter[str]()
        self._stale, self._advice = _find_stale_tools(project, flags)

    def read(self, *, apart: bool = False) -> Iterator[tuple[Run, bool]]:
        """Each with whether a scenario can be made of it."""
        project = self._project

        @cache
        def normalizer(tool: str) -> Normalizer:
            return Normalizer(project.calls(tool), project.config.tool(tool).policy)

        for run in self._traces.runs(apart=apart):
            flaw = _flaw(project, run, self._stale)
            self._count += 1
            self.usable += not flaw
            self.passed.update([flaw] if flaw else [])
            whole = (call for call in run.calls if NotCaptured.VALUES not in call.omitted)
            fresh = ((call, normalizer(call.tool).normalize(call)) for call in whole)
            calls = [new._replace(cause="", context=old.context) for old, new in fresh]
            yield run._replace(calls=calls), not flaw

    def conclude(self, written: dict[Path, list[CoverageGap]], *more: str) -> RecordedTraces:
        notes = [f"Left out runs that {cause}: {n:,}" for cause, n in self.passed.items()]
        notes += [NO_CALLS] * (not self._count)
        notes = [*self._traces.advice, *notes, *self._advice, *more]
        skipped = self._traces.skipped_records
        return RecordedTraces(written, self._count, self.usable, skipped, notes)


def _find_stale_tools(project: Project, flags: Flags) -> tuple[set[str], list[str]]:
    """With advice. Beside a recording in the new shape, a lost field would pass for optional."""
    if not project.to_check:
        return set(), []
    if any(file.size is None for file in find_files(flags.traces)):
        return set(), ["A pipe is read only once, so these runs were not checked for drift."]
    stale = set()
    observed = observe_traces(project, Traces(project.config, flags), newest_wins=True)
    for tool, seen in observed.items():
        with project.case(tool) as case:
            findings = case.findings(seen, case.evaluate(seen)[0], case.chosen)
        if any(finding.fails(flags.fail_on) for finding in findings):
            stale.add(tool)
    refresh = flags.command("refresh", *flags.trace_words)
    advice = f"The recordings of {some(sorted(stale))} are stale. First run `{refresh}`."
    return stale, [advice] * bool(stale)


def _save(project: Project, scenario: Scenario, name: str | None, identity: str) -> Path | None:
    words = re.findall(r"[^\W_]+", name or scenario.input.lower() or scenario.calls[0].tool)
    path = project.config.scenarios / f"{'-'.join(words[:6])[:60] or 'run'}-{identity}.json"
    if path.exists():
        return None
    save_scenario(path, scenario)
    return path


def _flaw(project: Project, run: Run, stale: set[str]) -> str | None:
    if not run.calls:
        return "are too large for a scenario"
    if any(NotCaptured.ARGS in call.omitted for call in run.calls):
        return "were traced without their arguments"
    if any(NotCaptured.VALUES in call.omitted for call in run.calls):
        return "hold values that the tracer hid"
    if any(outcome_of(call, project.config.tool(call.tool).policy) == OUTAGE for call in run.calls):
        return "met an outage"
    if any(call.tool in stale for call in run.calls):
        return "call a tool that has drifted"
    return None


def _most_varied(runs: Iterable[Run], limit: int) -> list[Run]:
    """The first run of each tool sequence, then the second of each, and so on up to `limit`."""
    turns = Counter[tuple[str, ...]]()

    def turn(run: Run) -> int:
        if len(turns) == limit:  # So many first runs leave no room for another.
            return 2
        sequence = tuple(call.tool for call in run.calls)
        turns[sequence] += 1
        return turns[sequence]

    return heapq.nsmallest(limit, runs, key=turn)


def _scenario_of(project: Project, run: Run, redact: bool) -> Scenario:
    calls = tuple(Call(call.tool, call.args, call.result, call.error) for call in run.calls)
    context = next((call.context for call in run.calls if call.context), None)
    scenario = Scenario("", calls, expected_of(project, calls), run.input or "", context=context)
    return redact_scenario(project, scenario)[0] if redact else scenario


def _identity(calls: Sequence[Call]) -> str:
    return digest([[call.tool, call.args] for call in calls])
