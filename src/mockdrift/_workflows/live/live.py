"""Observing tools by calling them: the real ones, or offline against saved answers."""

import asyncio
from contextlib import AsyncExitStack
from difflib import get_close_matches

from mockdrift._config.binding import connect
from mockdrift._config.model import Service, table_of
from mockdrift._core.calls.outcomes import judged_value
from mockdrift._core.evidence.evidence import evidence_of
from mockdrift._core.protocols.forms import Forms
from mockdrift._core.values.traits import folded
from mockdrift._core.values.values import JsonObject
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._store.fixtures import Fixtures, Saved
from mockdrift._workflows.live.jobs import DESCRIPTION, Live, Subject, jobs_of
from mockdrift._workflows.live.sessions import Session
from mockdrift._workflows.shared.assessing import Observation
from mockdrift._workflows.shared.calling import run_to_the_end, together
from mockdrift._workflows.shared.project import Project
from mockdrift.errors import ConfigError


def observe(project: Project, how: Live) -> dict[str, Observation]:
    """Call each tool to check with its recorded arguments and its probes."""
    _refuse_misspelt_writes(project)
    fixtures = Fixtures(project.config.fixtures)
    subjects = []
    for tool in map(project.config.tool, project.to_check):
        fixture = fixtures.load(tool.name) if how.offline or how.save else {}
        subject = Subject(tool, Forms(project.calls(tool.name), tool.policy), fixture)
        subjects.append(subject)
        if not tool.service:
            advice = (
                f"give `service` and `call` under {table_of(tool.name)} in {project.config.file}"
            )
            subject.seen.gap = Gap(Status.UNVERIFIED, f"no service serves it; {advice}")
    run_to_the_end(_call_all(project, subjects, fixtures, how))
    for subject in subjects:
        _conclude(project, subject)
        if how.save and (subject.answered or subject.description):
            _save(project, subject, fixtures, how)
    return {subject.tool.name: subject.seen for subject in subjects}


async def _call_all(
    project: Project, subjects: list[Subject], fixtures: Fixtures, how: Live
) -> None:
    async with AsyncExitStack() as stack:
        sessions, writing = [], asyncio.Lock()
        for service in project.config.services.values():
            own = [subject for subject in subjects if subject.tool.service is service]
            shared = _exchanges(project, service, fixtures) if how.offline else None
            session = Session(project, service, own, how, writing, shared)
            if session.is_needed():
                tools = [subject.tool for subject in own]
                transport = connect(
                    project.config, service, tools, offline=how.offline, tell=project.keep_secret
                )
                stack.push_async_callback(transport.close)
                sessions.append((session, transport))
        await together(session.prepare(transport) for session, transport in sessions)
        if how.progress:
            how.progress(0, sum(len(subject.jobs) for subject in subjects))
        for writes in (False, True):
            await together(session.call(transport, writes) for session, transport in sessions)


def _refuse_misspelt_writes(project: Project) -> None:
    """`effect = "write"` under a wrong name protects nothing."""
    unnamed = {
        folded(name): name for name in project.recordings if name not in project.config.tools
    }
    for name, tool in project.config.tools.items():
        near = get_close_matches(folded(name), unnamed, n=1, cutoff=0.9)
        if near and name not in project.recordings and (tool.effect == "write" or tool.unchecked):
            raise ConfigError(
                "no scenario uses this tool",
                file=project.config.file,
                place=f"tools.{name}",
                next_step=f"Did you mean '{unnamed[near[0]]}'? If not, give that one a table too.",
            )


def _exchanges(project: Project, service: Service, fixtures: Fixtures) -> list[JsonObject]:
    """What a service's tools have saved, for those that share state."""
    if not service.in_order:
        return []
    tools = [name for name in project.recordings if project.config.tool(name).service is service]
    calls = (call for name in tools for call in fixtures.load(name).values())
    return [exchange for call in calls for exchange in call.exchanges]


def _conclude(project: Project, subject: Subject) -> None:
    seen = subject.seen
    seen.latest = [call for job in subject.jobs for call in job.answers(subject.tool)]
    if seen.latest:
        keys = (call.key for call in project.calls(subject.tool.name))
        seen.evidence = evidence_of(seen.latest, subject.tool.policy, keys)
    if troubles := [job.trouble for job in subject.jobs if job.trouble]:
        share = f" ({len(troubles)} of {len(subject.jobs)} calls)" if subject.answered else ""
        seen.gap = Gap(Status.UNVERIFIED, troubles[0] + share)
    elif subject.jobs and not seen.latest:
        seen.gap = Gap(Status.SKIPPED, "it needs an earlier write; call that with --allow-writes")


def _save(project: Project, subject: Subject, fixtures: Fixtures, how: Live) -> None:
    """Replace what was answered now, keep what was not asked, and drop what nothing asks for."""
    tool = subject.tool
    wanted = jobs_of(tool, project.recordings[tool.name], how)
    calls = {job.id: subject.fixture[job.id] for job in wanted if job.id in subject.fixture}
    if subject.description:
        calls[DESCRIPTION] = Saved({}, project.redactor.value(subject.description))
    for job in subject.jobs:
        if job.answer and not job.trouble:
            redactor = project.redactor.following(judged_value(job.answer), tool.policy)
            for body in (exchange["response"].get("json") for exchange in job.exchanges):
                redactor = redactor.following(body, tool.policy)
            calls[job.id] = Saved(redactor.value(job.args), redactor.value(job.exchanges))
    if any(call.exchanges for call in calls.values()) or subject.fixture:
        fixtures.save(tool.name, calls)
