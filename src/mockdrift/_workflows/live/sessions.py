"""The check of one service: which of its tools may be called, and calling them."""

import asyncio
from dataclasses import dataclass
from functools import partial

from mockdrift._config.effects import effect_of, unknown_effect
from mockdrift._config.model import Service, table_of
from mockdrift._core.calls.call import Call, Description
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS, outcome_of
from mockdrift._core.compare.rules.declared import declared_changes
from mockdrift._core.values.json import MAX_DEPTH, is_too_deep
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._traffic.cassette import Cassette, SavedExchange
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import ToolRequest, Transport
from mockdrift._workflows.live.planning import (
    DESCRIPTION,
    LiveRun,
    PlannedCall,
    ToolCheck,
    holds_stand_in,
    plan_calls,
    saved_for,
)
from mockdrift._workflows.shared.calling import (
    START_UP,
    blaming,
    open_transport,
    outage_reason,
    retry,
    run_together,
    run_uninterrupted,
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
    checks: list[ToolCheck]
    how: LiveRun
    writing: asyncio.Lock
    """Shared by all sessions: writes run one at a time."""
    shared: list[SavedExchange] | None = None
    """Offline, the saved exchanges of all the service's tools."""

    def is_needed(self) -> bool:
        """Settle what the configuration alone can. A service that nothing needs is not touched."""
        asks_server = self.service.lists_tools
        for check in self.checks:
            if check.tool.effect or not asks_server:
                check.seen.gap = self._permission(check, Description())
        # Even for a write, a server's listing shows whether it exists and takes the arguments.
        return any(asks_server or not check.seen.gap for check in self.checks)

    async def prepare(self, transport: Transport) -> None:
        """Give each tool its planned calls, or the reason that it has none."""
        outage = None
        try:
            await retry(partial(self._open, transport))
        except Unreachable as error:
            outage = Gap(Status.UNVERIFIED, error.reason)
        for check in self.checks:
            try:
                gap = outage or await self._plan(transport, check)
            except Unreachable as error:
                gap = Gap(Status.UNVERIFIED, error.reason)
            check.seen.gap = check.seen.gap or gap

    async def call(self, transport: Transport, writes: bool) -> None:
        """Make the reads, or the writes. Tools that keep state make both along with the reads."""
        in_order = self.service.kind.runs_user_code
        work = [
            (planned, check)
            for check in self.checks
            for planned in check.plan
            if writes == (check.writes and not in_order)
        ]
        queue = iter(sorted(work, key=lambda item: item[0].order))

        async def worker() -> None:
            for planned, check in queue:
                await self._run(transport, check, planned)
                if self.how.progress:
                    self.how.progress(1)

        await run_together(
            worker() for _ in range(1 if in_order or writes else self.service.concurrency)
        )

    def _permission(self, check: ToolCheck, description: Description) -> Gap | None:
        tool = check.tool
        calls = [*(call.args for call in self.project.calls(tool.name)), *tool.probes]
        effect = effect_of(tool, description.effect, calls)
        check.writes = effect == "write"
        if effect is None:
            return Gap(Status.UNVERIFIED, unknown_effect(tool, self.project.config.file))
        return _WRITES if check.writes and not self.how.allow_writes else None

    def _lacks_a_write(self, planned: PlannedCall) -> bool:
        """Whether a call that may depend on earlier ones comes after one that was not made."""
        if not self.service.kind.runs_user_code or planned.is_probe:
            return False
        _, path, position = planned.order
        [scenario] = [scenario for scenario in self.project.scenarios if scenario.path == path]
        called = {check.tool.name for check in self.checks if check.plan}
        earlier = (self.project.config.tool(call.tool) for call in scenario.calls[:position])
        return any(
            t.name not in called and effect_of(t, None) != "read" and t.service is self.service
            for t in earlier
        )

    async def _open(self, transport: Transport) -> None:
        cassette = Cassette(self.shared, self.how.save)
        await open_transport(self.project.config, self.service, transport, cassette)

    async def _plan(self, transport: Transport, check: ToolCheck) -> Gap | None:
        tool, saved = check.tool, check.fixture.get(DESCRIPTION)
        cassette = Cassette(
            (saved.exchanges if saved else []) if self.how.offline else None, self.how.save
        )
        description = await within(
            max(self.service.timeout, START_UP), transport.describe(tool.target, cassette)
        )
        check.description = cassette.noted
        if tool.is_presumed and not description.exists:
            advice = f"list it there, or give `service` under {table_of(tool.name)}"
            return Gap(
                Status.UNVERIFIED, f"it is not in services.{self.service.name}.tools; {advice}"
            )
        recordings = self.project.chosen[tool.name]
        calls = [recording.call for recording in recordings]
        check.seen.changes = list(declared_changes(calls, description, tool.policy))
        if not description.exists:
            return Gap(Status.UNVERIFIED, "the server does not list it")
        if gap := self._permission(check, description):
            return gap
        plan = plan_calls(tool, recordings, self.how)
        for planned in plan:
            if holds_stand_in(planned, tool):
                check.seen.uncalled |= {recording.scenario for recording in planned.recordings}
            else:
                check.plan.append(planned)
        if check.plan:
            return None
        cause = "its recorded arguments are redacted" if plan else "every recording is of an outage"
        return Gap(
            Status.UNVERIFIED, f"not called, as {cause}; add `probes` under {table_of(tool.name)}"
        )

    async def _run(self, transport: Transport, check: ToolCheck, planned: PlannedCall) -> None:
        if not check.answered and len(check.outages) >= _GIVE_UP_AFTER:
            planned.trouble = check.outages[0]
            return
        attempt = partial(self._attempt, transport, check, planned)
        try:
            if check.writes:  # Never retried: one that timed out may yet have happened.
                async with self.writing:
                    # Only its answer may say what there is to clean up.
                    await (run_uninterrupted(attempt()) if check.tool.cleanup else attempt())
            else:
                await (attempt() if self.how.offline else retry(attempt))
            check.answered += 1
        except Unreachable as outage:
            planned.trouble = outage.reason
            if outage.retry:
                check.outages.append(outage.reason)

    async def _attempt(self, transport: Transport, check: ToolCheck, planned: PlannedCall) -> None:
        tool, cassette = check.tool, Cassette(keeps=self.how.save)
        if self.how.offline:
            saved = saved_for(planned, check.fixture)
            cassette = Cassette(saved.exchanges if saved else [])
            planned.args = saved.args if saved and planned.is_probe else planned.args
        await self._open(transport)
        ledger = self.how.ledger
        entry = ledger.begin(tool, planned.args, planned.model.call.context) if ledger else None
        try:
            planned.answer, planned.exchanges = (
                await self._ask(transport, check, planned, cassette),
                cassette.noted,
            )
        except Unreachable as outage:
            if ledger:
                ledger.settle(entry, outage)
            raise
        if ledger:
            ledger.settle(entry, planned.answer)
        outcome = outcome_of(planned.answer, tool.policy)
        recorded = {outcome_of(recording.call, tool.policy) for recording in planned.recordings}
        if outcome not in (SUCCESS, *recorded) and (
            cassette.inconclusive_reason or self._lacks_a_write(planned)
        ):
            planned.answer = None
            if cassette.inconclusive_reason:
                raise Unreachable(cassette.inconclusive_reason)
            check.seen.uncalled.add(planned.recordings[0].scenario)
        elif outcome == OUTAGE:
            words = outage_reason(planned.answer, tool.policy, self.project.redactor)
            raise Unreachable(f"it answered with an outage: {words}", retry=True)

    async def _ask(
        self, transport: Transport, check: ToolCheck, planned: PlannedCall, cassette: Cassette
    ) -> Call:
        tool, (scenario, _, model) = check.tool, planned.model
        like = check.normalizer.like(Call(tool.name, planned.args))
        request = ToolRequest(tool.name, tool.target, planned.args, like, model.context, scenario)
        with blaming(self.project.config, self.service):
            call = await within(self.service.timeout, transport.call(request, cassette))
        if is_too_deep(call.to_json(), 2):
            raise Unreachable(f"the answer is nested deeper than the limit of {MAX_DEPTH} levels")
        return check.normalizer.normalize(call._replace(context=model.context))
