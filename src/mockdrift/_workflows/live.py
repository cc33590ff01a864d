"""Observing tools by calling them: the real ones, or offline against saved answers."""

import asyncio
import signal
from contextlib import AsyncExitStack

from mockdrift._config.binding import connect
from mockdrift._config.model import table_of
from mockdrift._core.evidence import evidence_of
from mockdrift._core.forms import Forms
from mockdrift._core.outcomes import judged_value
from mockdrift._core.report import Gap, Status
from mockdrift._store.fixtures import Fixtures, Saved
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.calling import together
from mockdrift._workflows.jobs import DESCRIPTION, Live, Subject, jobs_of
from mockdrift._workflows.project import Project
from mockdrift._workflows.sessions import Session


def observe(project: Project, how: Live) -> dict[str, Observation]:
    """Call each tool to check with its recorded arguments and its probes."""
    fixtures = Fixtures(project.config.fixtures)
    subjects = []
    for tool in map(project.config.tool, project.to_check):
        fixture = fixtures.load(tool.name) if how.offline or how.save else {}
        subject = Subject(tool, Forms(project.calls(tool.name), tool.policy), fixture)
        subjects.append(subject)
        if not tool.service:
            advice = f'add `service = "..."` under {table_of(tool.name)} in {project.config.file}'
            subject.seen.gap = Gap(Status.UNVERIFIED, f"no service serves it; {advice}")
    try:
        asyncio.run(_call_all(project, subjects, how))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None  # SIGTERM, now that every child process has ended.
    for subject in subjects:
        _conclude(project, subject)
        if how.save and (subject.answered or subject.description):
            _save(project, subject, fixtures, how)
    return {subject.tool.name: subject.seen for subject in subjects}


async def _call_all(project: Project, subjects: list[Subject], how: Live) -> None:
    task = asyncio.current_task()
    assert task
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with AsyncExitStack() as stack:
        sessions, writing = [], asyncio.Lock()
        for service in project.config.services.values():
            own = [subject for subject in subjects if subject.tool.service is service]
            session = Session(project, service, own, how, writing)
            if session.is_needed():
                tools = [subject.tool for subject in own]
                transport = connect(project.config, service, tools, offline=how.offline)
                stack.push_async_callback(transport.close)
                sessions.append((session, transport))
        await together(session.prepare(transport) for session, transport in sessions)
        if how.progress:
            how.progress(0, sum(len(subject.jobs) for subject in subjects))
        for writes in (False, True):
            await together(session.call(transport, writes) for session, transport in sessions)


def _conclude(project: Project, subject: Subject) -> None:
    seen = subject.seen
    seen.latest = [job.answer for job in subject.jobs if job.answer]
    if seen.latest:
        keys = (call.key for call in project.calls(subject.tool.name))
        seen.evidence = evidence_of(seen.latest, subject.tool.policy, keys)
    if troubles := [job.trouble for job in subject.jobs if job.trouble]:
        share = f" ({len(troubles)} of {len(subject.jobs)} calls)" if subject.answered else ""
        seen.gap = Gap(Status.UNVERIFIED, troubles[0] + share)


def _save(project: Project, subject: Subject, fixtures: Fixtures, how: Live) -> None:
    """Replace what was answered now, keep what was not asked, and drop what nothing asks for."""
    tool = subject.tool
    wanted = jobs_of(tool, project.recordings[tool.name], how.now)
    calls = {job.id: subject.fixture[job.id] for job in wanted if job.id in subject.fixture}
    if subject.description:
        calls[DESCRIPTION] = Saved({}, project.redactor.value(subject.description))
    for job in subject.jobs:
        if job.answer and not job.trouble:
            redactor = project.redactor.following(judged_value(job.answer), tool.policy)
            calls[job.id] = Saved(redactor.value(job.args), redactor.value(job.exchanges))
    if any(call.exchanges for call in calls.values()) or subject.fixture:
        fixtures.save(tool.name, calls)
