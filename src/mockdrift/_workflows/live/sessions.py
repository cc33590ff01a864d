"""The check of one service: which of its tools may be called, and calling them."""

import asyncio
from dataclasses import dataclass
from functools import partial

from mockdrift._config.effects import effect_of, unknown_effect
from mockdrift._config.model import Service, table_of
from mockdrift._core.calls.calls import Call
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS, outcome_of
from mockdrift._core.compare.declared_changes import Description, declared_changes
from mockdrift._core.values.values import MAX_DEPTH, JsonObject, too_deep
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._traffic.tape import Tape
from mockdrift._traffic.unreachable import Unreachable
from mockdrift._transports.base import Request, Transport
from mockdrift._workflows.live.jobs import (
    DESCRIPTION,
    Job,
    Live,
    Subject,
    holds_stand_in,
    jobs_of,
    saved_for,
)
from mockdrift._workflows.shared.calling import (
    START_UP,
    blaming,
    opened,
    outage_reason,
    retried,
    together,
    uninterrupted,
    within,
)
from mockdrift._workflows.shared.project import Project

_GIVE_UP_AFTER = 3
"""A tool that has answered none of so many calls is asked no more."""
_WRITES = Gap(Status.SKIPPED, "it writes; check it with --traces, or call it with --allow-writes")


@dataclass
class Session:
    project: Project
    service: Service
    subjects: list[Subject]
    how: Live
    writing: asyncio.Lock
    """Shared by all sessions: writes run one at a time."""
    shared: list[JsonObject] | None = None
    """Offline, the saved exchanges of all the service's tools."""

    def is_needed(self) -> bool:
        """Settle what the configuration alone can. A service that nothing needs is not touched."""
        asks_server = self.service.lists_tools
        for subject in self.subjects:
            if subject.tool.effect or not asks_server:
                subject.seen.gap = self._permission(subject, Description())
        # Even for a write, a server's listing shows whether it exists and takes the arguments.
        return any(asks_server or not subject.seen.gap for subject in self.subjects)

    async def prepare(self, transport: Transport) -> None:
        """Give each tool its jobs, or the reason that it has none."""
        outage = None
        try:
            await retried(partial(self._open, transport))
        except Unreachable as error:
            outage = Gap(Status.UNVERIFIED, error.reason)
        for subject in self.subjects:
            try:
                gap = outage or await self._plan(transport, subject)
            except Unreachable as error:
                gap = Gap(Status.UNVERIFIED, error.reason)
            subject.seen.gap = subject.seen.gap or gap

    async def call(self, transport: Transport, writes: bool) -> None:
        """Make the reads, or the writes. Tools that keep state make both along with the reads."""
        in_order = self.service.in_order
        work = [
            (job, subject)
            for subject in self.subjects
            for job in subject.jobs
            if writes == (subject.writes and not in_order)
        ]
        queue = iter(sorted(work, key=lambda item: item[0].order))

        async def worker() -> None:
            for job, subject in queue:
                await self._run(transport, subject, job)
                if self.how.progress:
                    self.how.progress(1, None)

        await together(
            worker() for _ in range(1 if in_order or writes else self.service.concurrency)
        )

    def _permission(self, subject: Subject, description: Description) -> Gap | None:
        tool = subject.tool
        calls = [*(call.args for call in self.project.calls(tool.name)), *tool.probes]
        effect = effect_of(tool, description.effect, calls)
        subject.writes = effect == "write"
        if effect is None:
            return Gap(Status.UNVERIFIED, unknown_effect(tool, self.project.config.file))
        return _WRITES if subject.writes and not self.how.allow_writes else None

    def _lacks_a_write(self, job: Job) -> bool:
        """Whether a call that may depend on earlier ones comes after one that was not made."""
        if not self.service.in_order or job.is_probe:
            return False
        _, path, position = job.order
        [scenario] = [scenario for scenario in self.project.scenarios if scenario.path == path]
        called = {subject.tool.name for subject in self.subjects if subject.jobs}
        earlier = (self.project.config.tool(call.tool) for call in scenario.calls[:position])
        return any(
            t.name not in called and effect_of(t, None) != "read" and t.service is self.service
            for t in earlier
        )

    async def _open(self, transport: Transport) -> None:
        tape = Tape(self.shared, self.how.save)
        await opened(self.project.config, self.service, transport, tape)

    async def _plan(self, transport: Transport, subject: Subject) -> Gap | None:
        tool, saved = subject.tool, subject.fixture.get(DESCRIPTION)
        tape = Tape((saved.exchanges if saved else []) if self.how.offline else None, self.how.save)
        description = await within(
            max(self.service.timeout, START_UP), transport.describe(tool.target, tape)
        )
        subject.description = tape.noted
        if tool.is_presumed and not description.exists:
            advice = f"list it there, or give `service` under {table_of(tool.name)}"
            return Gap(
                Status.UNVERIFIED, f"it is not in services.{self.service.name}.tools; {advice}"
            )
        recordings = self.project.chosen[tool.name]
        calls = [recording.call for recording in recordings]
        subject.seen.changes = list(declared_changes(calls, description, tool.policy))
        if not description.exists:
            return Gap(Status.UNVERIFIED, "the server does not list it")
        if gap := self._permission(subject, description):
            return gap
        jobs = jobs_of(tool, recordings, self.how)
        for job in jobs:
            if holds_stand_in(job, tool):
                subject.seen.uncalled |= {recording.scenario for recording in job.recordings}
            else:
                subject.jobs.append(job)
        if subject.jobs:
            return None
        cause = "its recorded arguments are redacted" if jobs else "every recording is of an outage"
        return Gap(
            Status.UNVERIFIED, f"not called, as {cause}; add `probes` under {table_of(tool.name)}"
        )

    async def _run(self, transport: Transport, subject: Subject, job: Job) -> None:
        if not subject.answered and len(subject.outages) >= _GIVE_UP_AFTER:
            job.trouble = subject.outages[0]
            return
        attempt = partial(self._attempt, transport, subject, job)
        try:
            if subject.writes:  # Never retried: one that timed out may yet have happened.
                async with self.writing:
                    # Only its answer may say what there is to clean up.
                    await (uninterrupted(attempt()) if subject.tool.cleanup else attempt())
            else:
                await (attempt() if self.how.offline else retried(attempt))
            subject.answered += 1
        except Unreachable as outage:
            job.trouble = outage.reason
            if outage.retry:
                subject.outages.append(outage.reason)

    async def _attempt(self, transport: Transport, subject: Subject, job: Job) -> None:
        tool, tape = subject.tool, Tape(keeps=self.how.save)
        if self.how.offline:
            saved = saved_for(job, subject.fixture)
            tape = Tape(saved.exchanges if saved else [])
            job.args = saved.args if saved and job.is_probe else job.args
        await self._open(transport)
        ledger = self.how.ledger
        entry = ledger.begin(tool, job.args, job.model.call.context) if ledger else None
        try:
            job.answer, job.exchanges = await self._ask(transport, subject, job, tape), tape.noted
        except Unreachable as outage:
            if ledger:
                ledger.settle(entry, outage)
            raise
        if ledger:
            ledger.settle(entry, job.answer)
        outcome = outcome_of(job.answer, tool.policy)
        recorded = {outcome_of(recording.call, tool.policy) for recording in job.recordings}
        if outcome not in (SUCCESS, *recorded) and (tape.excuse or self._lacks_a_write(job)):
            job.answer = None
            if tape.excuse:
                raise Unreachable(tape.excuse)
            subject.seen.uncalled.add(job.recordings[0].scenario)
        elif outcome == OUTAGE:
            words = outage_reason(job.answer, tool.policy, self.project.redactor)
            raise Unreachable(f"it answered with an outage: {words}", retry=True)

    async def _ask(self, transport: Transport, subject: Subject, job: Job, tape: Tape) -> Call:
        tool, (scenario, _, model) = subject.tool, job.model
        like = subject.forms.like(Call(tool.name, job.args))
        request = Request(
            tool.name, tool.target, job.args, like, model.context, scenario, tool.graphql
        )
        with blaming(self.project.config, self.service):
            call = await within(self.service.timeout, transport.call(request, tape))
        if too_deep(call.to_json(), 2):
            raise Unreachable(f"the answer is nested deeper than the limit of {MAX_DEPTH} levels")
        return subject.forms.conform(call._replace(context=model.context))
