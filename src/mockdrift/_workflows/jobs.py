"""The calls that a live or offline check makes of one tool, and what came of them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from mockdrift._config.model import Tool
from mockdrift._config.probes import filled
from mockdrift._core.calls import Call
from mockdrift._core.forms import Forms
from mockdrift._core.outcomes import OUTAGE, outcome_of
from mockdrift._core.scenarios import Recording
from mockdrift._core.secrets import is_stand_in
from mockdrift._core.values import JsonObject, canonical, digest
from mockdrift._store.fixtures import Saved
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.project import Progress

DESCRIPTION = "description"
"""The id under which a fixture keeps what a service said of the tool."""


@dataclass(frozen=True)
class Live:
    """How to call."""

    now: datetime
    offline: bool = False
    save: bool = False
    allow_writes: bool = False
    progress: Progress | None = None


@dataclass
class Job:
    id: str
    """Its name in the tool's fixture."""
    args: JsonObject
    order: tuple[int, str, int]
    """Scenario by scenario, and probes last."""
    recordings: list[Recording] = field(default_factory=list)
    answer: Call | None = None
    exchanges: list[JsonObject] = field(default_factory=list)
    trouble: str | None = None
    """Why there is no answer that counts."""

    @property
    def is_probe(self) -> bool:
        return bool(self.order[0])


@dataclass
class Subject:
    """One tool in the course of a check."""

    tool: Tool
    forms: Forms
    fixture: dict[str, Saved]
    seen: Observation = field(default_factory=Observation)
    jobs: list[Job] = field(default_factory=list)
    writes: bool = False
    description: list[JsonObject] = field(default_factory=list)
    """The exchanges in which its service described it."""
    answered: int = 0
    outages: list[str] = field(default_factory=list)


def jobs_of(tool: Tool, recordings: list[Recording], now: datetime) -> list[Job]:
    """One job for each set of arguments; for tools that keep state, one for each recording.

    A recorded outage is staged, and the real tool owes it nothing.
    """
    jobs: dict[str, Job] = {}
    turns = Counter[str]()
    for recording in recordings:
        scenario, position, call = recording
        if outcome_of(call, tool.policy) == OUTAGE:
            continue
        name = digest(call.args)
        if tool.service and tool.service.in_order:
            name += f" in {scenario}"
            turns[name] += 1
            name += f" #{turns[name]}" * (turns[name] > 1)
        jobs.setdefault(name, Job(name, call.args, (0, scenario, position))).recordings.append(
            recording
        )
    for position, probe in enumerate(tool.probes):
        name = f"{digest(repr(probe))} probe"
        jobs[name] = Job(name, filled(probe, now), (1, tool.name, position))
    return list(jobs.values())


def holds_stand_in(job: Job) -> bool:
    return is_stand_in(canonical(job.args))


def saved_for(job: Job, fixture: dict[str, Saved]) -> Saved | None:
    """The job's own saved call, or else one with the same arguments, as after a file's renaming."""
    prefix = job.id.partition(" ")[0]
    return fixture.get(job.id) or next(
        (s for n, s in fixture.items() if n.startswith(prefix)), None
    )
