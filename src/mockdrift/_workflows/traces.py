"""Observing tools through production traces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from mockdrift._config.model import Config
from mockdrift._core.calls import Call
from mockdrift._core.changes import Change
from mockdrift._core.evidence import Evidence, evidence_of
from mockdrift._core.findings import concerns
from mockdrift._core.forms import Forms
from mockdrift._core.judge import judge
from mockdrift._core.outcomes import judged_value, outcome_of
from mockdrift._core.paths import select
from mockdrift._core.policy import Policy
from mockdrift._core.report import Gap, Passed, Status
from mockdrift._core.rules import Severity
from mockdrift._traces import Run, Skipped, read_calls, read_runs
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.project import Progress, Project

_BATCH = 5000
_LATEST = 200
_BY_CHANCE = 0.0001


@dataclass
class Traces:
    """Trace files, and the account of what reading them passed over."""

    paths: Sequence[str]
    since: float | None = None
    progress: Progress | None = None
    skipped: Skipped = field(default_factory=Skipped)
    notes: list[str] = field(default_factory=list)

    def calls(self, config: Config) -> Iterator[Call]:
        return read_calls(self.paths, **self._options(config))

    def runs(self, config: Config) -> list[Run]:
        return read_runs(self.paths, **self._options(config))

    @property
    def passed(self) -> list[Passed]:
        counts, first = self.skipped.counts, self.skipped.first
        return [Passed(cause, count, first[cause]) for cause, count in counts.most_common()]

    @property
    def advice(self) -> list[str]:
        return [*self.skipped.hints, *self.notes]

    def _options(self, config: Config) -> dict[str, Any]:
        progress = self.progress
        return {
            "skipped": self.skipped,
            "routes": config.routes,
            "operations": config.operations,
            "since": self.since,
            "progress": (lambda done: progress(done, None)) if progress else None,
        }


def observe(
    project: Project, traces: Traces, *, newest_wins: bool = False
) -> dict[str, Observation]:
    """What the traces show of each tool to check, as it is now.

    Traces that span a release hold two shapes. If the last calls are all of one, and too many to
    be so by chance, only they count. With `newest_wins` any number of them will do.
    """
    seen = summarise(project, traces.calls(project.config), set(project.to_check))
    for tool, observation in seen.items():
        if count := _keep_the_present(project, tool, observation, newest_wins):
            traces.notes.append(
                f"The traces hold two shapes of {tool}; its last {count} calls were used."
            )
    absent = Gap(Status.SKIPPED, "not in the traces")
    return {tool: seen.get(tool) or Observation(gap=absent) for tool in project.to_check}


def summarise(
    project: Project, calls: Iterable[Call], tools: set[str] | None
) -> dict[str, Observation]:
    """Fold calls into evidence a batch at a time, for these tools or for all."""
    seen: dict[str, Observation] = {}
    forms: dict[str, Forms] = {}
    batches: defaultdict[str, list[Call]] = defaultdict(list)

    def fold() -> None:
        for tool, raw in batches.items():
            policy, recorded = project.config.tool(tool).policy, project.calls(tool)
            if tool not in seen:
                seen[tool], forms[tool] = Observation(), Forms(recorded, policy)
            batch, own = list(map(forms[tool].conform, raw)), seen[tool]
            fresh = evidence_of(batch, policy, (call.key for call in recorded))
            own.evidence = (own.evidence or Evidence()).merge(fresh)
            own.latest = sorted([*own.latest, *batch], key=lambda call: call.at or 0)[-_LATEST:]
        batches.clear()

    for count, call in enumerate(calls, 1):
        if tools is None or call.tool in tools:
            batches[call.tool].append(call)
        if not count % _BATCH:
            fold()
    fold()
    return seen


def _keep_the_present(project: Project, tool: str, seen: Observation, newest_wins: bool) -> int:
    """Narrow the evidence to the last calls if they are of one shape; return how many they are."""
    recorded, policy = project.calls(tool), project.config.tool(tool).policy
    mixtures = judge(recorded, seen.evidence, policy).mixtures if seen.evidence else ()
    sizes = []
    for change in mixtures:
        run, is_old, size = _closing_run(replace(change, calls=None), seen.latest, policy)
        chance = (change.remains if is_old else 1 - change.remains) ** run
        if chance < _BY_CHANCE or (newest_wins and run and change.severity is Severity.BREAKING):
            sizes.append(size)
    if sizes:
        seen.latest = seen.latest[-min(sizes) :]
        seen.evidence = evidence_of(seen.latest, policy, (call.key for call in recorded))
    return min(sizes, default=0)


def _closing_run(change: Change, latest: list[Call], policy: Policy) -> tuple[int, bool, int]:
    """How many of the last calls agree on a change, whether on the old shape, and the span."""
    sides = [
        (age, concerns(change, call, policy))
        for age, call in enumerate(reversed(latest))
        if outcome_of(call, policy) == change.outcome
        if list(select(judged_value(call), change.path[:-1]))
    ]
    run = list(takewhile(lambda side: side[1] == sides[0][1], sides))
    return (len(run), run[0][1], run[-1][0] + 1) if run else (0, False, 0)
