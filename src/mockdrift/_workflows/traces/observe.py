"""Observing tools through production traces."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from itertools import takewhile

from mockdrift._config.model import Config
from mockdrift._core import priors
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS
from mockdrift._core.compare.changes import INFO, Change, Severity
from mockdrift._core.compare.judge import Judgement
from mockdrift._core.coverage.gaps import GapCounts
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.evidence.masking import unmask_words
from mockdrift._core.verdict.evaluate import Observation
from mockdrift._core.verdict.report import Gap, SkippedRecords, Status
from mockdrift._traces.containers.compression import DAMAGED_GZIP, damaged
from mockdrift._traces.containers.sources import find_files
from mockdrift._traces.formats.spans.tables import describe_table
from mockdrift._traces.reading import Options
from mockdrift._traces.runs import Run
from mockdrift._traces.skipped import Skipped
from mockdrift._traces.whole import read_calls, read_runs
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.traces.gathering import Gathered, start_workers
from mockdrift._workflows.traces.summaries import Accumulator, ReadingPlan, SortKey

NO_CALLS = (
    "No tool call was found. Check that the tracer keeps tools' arguments and results, or name the "
    "fields that hold them under [traces.NAME] in drift.toml."
)
_CLOCK_SKEW = 24 * 3600
_EXAMPLES = 20


class Traces:
    """The trace files of a command, and what reading them skipped."""

    def __init__(self, config: Config, flags: Flags) -> None:
        self._flags, self._skipped = flags, Skipped()
        tables = [describe_table(name, columns) for name, columns in config.traces.items()]
        self._options = Options(config.routes, config.operations, flags.since, tables)
        self.notes: list[str] = []
        self.gaps: dict[str, GapCounts] = {}
        """By tool, once they have been gathered for a command that asks for coverage."""

    def calls(self) -> Iterator[Call]:
        with self._flags.console.progress(in_traces=True) as progress:
            yield from read_calls(self._flags.traces, self._options, self._skipped, progress)

    def runs(self, *, apart: bool = False) -> Iterator[Run]:
        with self._flags.console.progress(in_traces=True) as progress:
            yield from read_runs(
                self._flags.traces, self._options, self._skipped, progress, apart=apart
            )

    def summarise(self, project: Project) -> dict[str, Evidence]:
        """What the traces show of every tool, recorded or not."""
        with self.gather(project, None) as found:
            return found.summary.evidence

    @contextmanager
    def gather(self, project: Project, tools: frozenset[str] | None) -> Iterator[Gathered]:
        """The summary of these tools, or of all, while the workers are there to be asked more."""
        flags, recordings = self._flags, {tool: project.calls(tool) for tool in project.recordings}
        policies = {name: tool.policy for name, tool in project.config.tools.items()}
        plan = ReadingPlan(self._options, recordings, policies, tools, time.time() + _CLOCK_SKEW)
        plan = plan._replace(counts_gaps=flags.coverage)
        with flags.console.progress(in_traces=True) as progress:
            files = find_files(flags.traces)
            with start_workers(files, flags.jobs, flags.scheduler) as workers:
                found = Gathered(plan, files, workers, progress)
                self._skipped.merge(found.summary.stats.skipped)
                self.gaps = found.summary.gaps
                yield found

    def require_whole(self) -> None:
        """What a file has lost is its newest calls, so there can be no verdict on the rest."""
        if place := self._skipped.places.get(DAMAGED_GZIP):
            error = damaged("gzip")
            error.file = place.name
            raise error

    @property
    def skipped_records(self) -> list[SkippedRecords]:
        counts, places = self._skipped.counts, self._skipped.places
        causes = sorted(counts, key=lambda cause: (-counts[cause], places[cause], cause))
        return [SkippedRecords(cause, counts[cause], str(places[cause])) for cause in causes]

    @property
    def advice(self) -> list[str]:
        return [*sorted(self._skipped.hints), *self.notes]


def observe_traces(project: Project, traces: Traces, newest_wins: bool) -> dict[str, Observation]:
    """What the traces show of each tool to check, as it is now.

    Traces that span a release hold two shapes. If the last calls are all of one, and too many to
    be so by chance, only they count. With `newest_wins`, which is for a refresh, any number of
    them will do. Masked samples of the last calls come along, for examples and for the repairs.
    """
    with traces.gather(project, frozenset(project.to_check)) as found:
        if not newest_wins:
            traces.require_whole()
        evidence, latest = found.summary.evidence, found.summary.latest
        judgements = {}
        for tool in sorted(evidence):
            with project.case(tool) as case:
                judgements[tool] = case.judge(evidence[tool], case.calls)
        present = _present(found, judgements, newest_wins)
        for tool, parts in found.ask(Accumulator.evidence_since, _oldest(present)).items():
            evidence[tool] = reduce(Evidence.merge, parts)
            unmask_words(evidence[tool])
            del judgements[tool]
            used = f"its last {len(present[tool])} calls were used"
            traces.notes.append(f"The traces hold two shapes of {tool}; {used}.")
        quiet = {t for t, j in judgements.items() if all(c.severity is INFO for c in j.changes)}
        examples = {tool: latest[tool][:_EXAMPLES] for tool in latest.keys() - quiet}
        sampled = (latest if newest_wins else examples) | present
        samples = found.ask(Accumulator.samples_since, _oldest(sampled))
    seen = {
        tool: _observation(evidence[tool], judgements.get(tool), keys[0], samples.get(tool, ()))
        for tool, keys in latest.items()
    }
    absent = Gap(Status.SKIPPED, "not in the traces")
    return {tool: seen.get(tool) or Observation(gap=absent) for tool in project.to_check}


def _oldest(latest: Mapping[str, list[SortKey]]) -> dict[str, SortKey]:
    return {tool: keys[-1] for tool, keys in latest.items()}


def _observation(
    evidence: Evidence,
    judgement: Judgement | None,
    newest: SortKey,
    samples: Sequence[Mapping[SortKey, Call]],
) -> Observation:
    calls = {key: call for shard in samples for key, call in shard.items()}
    # Errors and outages do not show that a tool's successes are still as they were.
    outcomes = [SUCCESS] if evidence.count(SUCCESS) else list(evidence.shapes) or [OUTAGE]
    seen_at = max((evidence.seen_at.get(outcome, 0) for outcome in outcomes), default=0)
    latest = [calls[key] for key in sorted(calls)]
    return Observation(
        evidence, latest=latest, seen_at=seen_at if newest[0] else None, judgement=judgement
    )


def _present(
    found: Gathered, judgements: Mapping[str, Judgement], newest_wins: bool
) -> dict[str, list[SortKey]]:
    """For each tool whose last calls are of one shape, though not all of its calls: those."""
    latest = found.summary.latest
    mixtures = {
        tool: [replace(change, calls=None) for change in judgement.mixtures]
        for tool, judgement in judgements.items()
        if judgement.mixtures
    }
    present: dict[str, list[SortKey]] = {}
    for tool, shards in found.ask(Accumulator.sides, mixtures).items():
        for change, *parts in zip(mixtures[tool], *shards, strict=True):
            sides = {key: is_old for part in parts for key, is_old in part.items()}
            if start := _start_of_run(change, sides, latest[tool], newest_wins):
                present[tool] = [key for key in present.get(tool, latest[tool]) if key >= start]
    return present


def _start_of_run(
    change: Change, sides: Mapping[SortKey, bool], latest: list[SortKey], newest_wins: bool
) -> SortKey | None:
    """Since which call all have been on one side of a change, if that says something."""
    keys = [key for key in latest if key in sides]
    if not (run := list(takewhile(lambda key: sides[key] == sides[keys[0]], keys))):
        return None
    chance = (change.remains if sides[run[0]] else 1 - change.remains) ** len(run)
    counts = chance < priors.RUN_BY_CHANCE or (newest_wins and change.severity is Severity.BREAKING)
    return run[-1] if counts else None
