"""The calls that a live or offline check makes of one tool, and what came of them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from mockdrift._config.model import Tool
from mockdrift._config.probes import filled
from mockdrift._core.calls.calls import Call, Lost
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.protocols.forms import Forms
from mockdrift._core.values.secrets import is_stand_in
from mockdrift._core.values.values import JsonObject, canonical, digest
from mockdrift._store.fixtures import Saved
from mockdrift._workflows.live.ledger import Ledger
from mockdrift._workflows.shared.assessing import Observation
from mockdrift._workflows.shared.project import Progress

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
    run_id: str = ""
    ledger: Ledger | None = None


@dataclass
class Job:
    id: str
    """Its name in the tool's fixture."""
    args: JsonObject
    order: tuple[int, str, int]
    """Scenario by scenario, and probes last."""
    model: Recording
    """The recording whose context it runs in."""
    recordings: list[Recording] = field(default_factory=list)
    answer: Call | None = None
    exchanges: list[JsonObject] = field(default_factory=list)
    trouble: str | None = None
    """Why there is no answer that counts."""

    @property
    def is_probe(self) -> bool:
        return bool(self.order[0])

    def answers(self, tool: Tool) -> list[Call]:
        """Its answer, once for each context that it stands for.

        Only Python tools are given the context. Another's answer is no one customer's if several
        asked the same, or if nothing was asked.
        """
        if not self.answer:
            return []
        calls = (recording.call for recording in self.recordings or [self.model])
        contexts = list({canonical(call.context): call.context for call in calls}.values())
        is_nobodys = any(contexts) and not tool.gets_context and (contexts[1:] or not self.args)
        lost = self.answer.lost | Lost.CONTEXT if is_nobodys else self.answer.lost
        return [self.answer._replace(context=context, lost=lost) for context in contexts]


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


def jobs_of(tool: Tool, recordings: list[Recording], how: Live) -> list[Job]:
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
        job = jobs.setdefault(name, Job(name, call.args, (0, scenario, position), recording))
        job.recordings.append(recording)
    for position, probe in enumerate(tool.probes):
        name = f"{digest(repr(probe))} probe"
        jobs[name] = Job(
            name, filled(probe, how.now, how.run_id), (1, tool.name, position), recordings[0]
        )
    return list(jobs.values())


def holds_stand_in(job: Job, tool: Tool) -> bool:
    context = job.model.call.context if tool.gets_context else None
    return is_stand_in(canonical([job.args, context]))


def saved_for(job: Job, fixture: dict[str, Saved]) -> Saved | None:
    """The job's own saved call, or else one with the same arguments, as after a file's renaming."""
    prefix = job.id.partition(" ")[0]
    return fixture.get(job.id) or next(
        (s for n, s in fixture.items() if n.startswith(prefix)), None
    )
