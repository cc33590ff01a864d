"""The check of one service: which of its tools may be called, and calling them."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property, partial

from mockdrift._config.effects import (
    effect_advice,
    effect_of,
    effect_of_name,
    may_try,
    unknown_effect,
)
from mockdrift._config.model import Service, Tool, table_of
from mockdrift._core.calls.call import Call, Description
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.compare.rules.declared import declared_changes, structure_added
from mockdrift._core.contracts.pins import ToolList, no_longer_reads
from mockdrift._core.values.json import MAX_DEPTH, is_too_deep
from mockdrift._core.verdict.report import Gap, Status
from mockdrift._store.fixtures import Saved
from mockdrift._traffic.cassette import Cassette, SavedExchange
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import ToolRequest
from mockdrift._workflows.live import planning
from mockdrift._workflows.live.answers import outage_in_answer, with_status
from mockdrift._workflows.live.client import Client
from mockdrift._workflows.live.planning import DESCRIPTION, LiveRun, PlannedCall, ToolCheck
from mockdrift._workflows.shared import calling
from mockdrift._workflows.shared.project import Project

_GIVE_UP_AFTER = 3
"""A tool is asked no more after so many outages, and a service once so many of its tools hang."""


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
    hanging: set[str] = field(default_factory=set)
    """The tools that have timed out since the service last answered."""
    listed: ToolList | Gap | None = None
    """What a live server lists, or why that is not known."""

    @cached_property
    def client(self) -> Client:
        project = self.project
        client = Client(project.config, self.service, project.keep_secret, offline=self.how.offline)
        for check in self.checks:
            client.require(check.tool)
        return client

    def is_needed(self) -> bool:
        """Settle what the configuration alone can. A service that nothing needs is not touched."""
        asks_server = self.service.lists_tools
        for check in self.checks:
            if check.tool.effect or not asks_server:
                check.seen.gap = self._permission(check, Description())
        # Even for a write, a server's listing shows whether it exists and takes the arguments.
        return self._has_pins() or any(asks_server or not check.seen.gap for check in self.checks)

    def _has_pins(self) -> bool:
        project, pins = self.project, self.project.pins
        tools = (project.config.pinned_tool(name, pins.tools[name]) for name in project.chosen_pins)
        is_pinned = self.service.name in pins.instructions and not project.is_filtered
        is_asked = is_pinned or any(tool.service is self.service for tool in tools)
        return is_asked and self.service.kind.lists_tools and not self.how.offline

    def _no_longer_reads(self, tool: Tool) -> bool:
        pin = self.project.pins.tools.get(tool.name)
        now = self.listed.tools.get(str(tool.target)) if isinstance(self.listed, ToolList) else None
        return bool(pin and now and no_longer_reads(pin.definition, now))

    async def prepare(self) -> None:
        """Give each tool its planned calls, or the reason that it has none."""
        outage = None
        try:
            await calling.retry(lambda: self.client.open(self._shared_cassette()))
            if self.service.kind.lists_tools and not self.how.offline:
                self.listed = self.client.transport.tool_list()
        except Unreachable as error:
            outage = self.listed = Gap(Status.UNVERIFIED, error.reason)
        for check in self.checks:
            try:
                gap = outage or await self._plan(check)
            except Unreachable as error:
                gap = Gap(Status.UNVERIFIED, error.reason)
            check.seen.gap = check.seen.gap or gap

    async def call(self, writes: bool) -> None:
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
                await self._run(check, planned)
                if self.how.progress:
                    self.how.progress(1)

        await calling.run_together(
            worker() for _ in range(1 if in_order or writes else self.service.concurrency)
        )

    def _permission(self, check: ToolCheck, description: Description) -> Gap | None:
        tool = check.tool
        calls = [*(call.args for call in self.project.calls(tool.name)), *tool.probes]
        effect = effect_of(tool, description.effect, calls)
        check.writes = effect == "write"
        if self.how.offline and may_try(tool, effect, self.project.config):
            return None
        if effect is None:
            return Gap(Status.UNVERIFIED, unknown_effect(tool, self.project.config.file))
        if not check.writes or self.how.allow_writes:
            return None
        return Gap(Status.SKIPPED, _why_skipped(tool, self.project.config.file))

    def _lacks_a_write(self, planned: PlannedCall) -> bool:
        """Whether a call that may depend on earlier ones comes after one that was not made."""
        if not self.service.kind.runs_user_code or planned.is_probe:
            return False
        _, path, position = planned.order
        [scenario] = [scenario for scenario in self.project.scenarios if scenario.path == path]
        called = {check.tool.name for check in self.checks if check.plan}
        earlier = (self.project.config.tool(call.tool) for call in scenario.calls[:position])
        own = (tool for tool in earlier if tool.service is self.service)
        return any(tool.name not in called and effect_of(tool, None) != "read" for tool in own)

    def _cassette(self, check: ToolCheck, saved: Saved | None) -> Cassette:
        exchanges = saved.exchanges if saved else []
        return Cassette(exchanges if self.how.offline else None, check.keeps)

    def _shared_cassette(self) -> Cassette:
        return Cassette(self.shared, any(check.keeps for check in self.checks))

    async def _plan(self, check: ToolCheck) -> Gap | None:
        tool, cassette = check.tool, self._cassette(check, check.fixture.get(DESCRIPTION))
        description = await self.client.describe(tool, cassette)
        check.description = cassette.noted
        if tool.is_presumed and not description.exists:
            advice = f"list it there, or give `service` under {table_of(tool.name)}"
            cause = f"it is not in services.{self.service.name}.tools"
            return Gap(Status.UNVERIFIED, f"{cause}; {advice}")
        recordings = self.project.chosen[tool.name]
        calls = [recording.call for recording in recordings]
        check.seen.changes = list(declared_changes(calls, description, tool.policy))
        if not description.exists:
            check.seen.gap = None  # That it writes is no longer the reason.
            return Gap(Status.UNVERIFIED, "the server does not list it")
        if self._no_longer_reads(tool):
            return Gap(Status.SKIPPED, "not called until its pin is accepted")
        if gap := self._permission(check, description):
            return gap
        plan = planning.plan_calls(tool, recordings, self.how.now, self.how.run_id)
        for planned in plan:
            if planning.holds_stand_in(planned, tool):
                check.seen.uncalled |= {recording.scenario for recording in planned.recordings}
            else:
                check.plan.append(planned)
        if check.plan:
            return None
        cause = "its recorded arguments are redacted" if plan else "every recording is of an outage"
        return Gap(
            Status.UNVERIFIED, f"not called, as {cause}; add `probes` under {table_of(tool.name)}"
        )

    async def _run(self, check: ToolCheck, planned: PlannedCall) -> None:
        if len(check.outages) >= _GIVE_UP_AFTER:
            planned.trouble = check.outages[0]
            return
        if len(self.hanging) >= _GIVE_UP_AFTER:
            others = ", ".join(sorted(self.hanging)[:_GIVE_UP_AFTER])
            planned.trouble = f"not called, as its service hangs: {others} timed out"
            return
        attempt = partial(self._attempt, check, planned)
        try:
            if check.writes:  # Never retried: one that timed out may yet have happened.
                async with self.writing:
                    # Only its answer may say what there is to clean up.
                    await (
                        calling.run_uninterrupted(attempt()) if check.tool.cleanup else attempt()
                    )
            else:
                await (attempt() if self.how.offline else calling.retry(attempt))
            check.answered += 1
            check.outages.clear()
            self.hanging.clear()
        except Unreachable as outage:
            planned.trouble = outage.reason
            if outage.timed_out:
                self.hanging.add(check.tool.name)
            if outage.timed_out or (outage.retry and not check.answered):
                check.outages.append(outage.reason)

    async def _attempt(self, check: ToolCheck, planned: PlannedCall) -> None:
        saved = planning.saved_for(planned, check.fixture) if self.how.offline else None
        tool, cassette = check.tool, self._cassette(check, saved)
        cassette.keeps |= not self.how.offline and bool(planning.saved_requests(planned, check))
        if saved and planned.is_probe:
            planned.args = saved.args
        await self.client.open(self._shared_cassette())
        ledger = self.how.ledger
        entry = ledger.begin(tool, planned.args, planned.model.call.context) if ledger else None
        try:
            planned.answer = await self._ask(check, planned, cassette)
            planned.exchanges = cassette.noted
        except Unreachable as outage:
            if ledger:
                ledger.settle(entry, outage)
            raise
        if ledger:
            # An empty answer, or a last request that failed, may follow a write that was made.
            ledger.settle(entry, planned.answer._replace(cause=""))
        self._vet(check, planned, planned.answer, cassette.inconclusive_reason)

    def _vet(
        self, check: ToolCheck, planned: PlannedCall, answer: Call, reason: str | None
    ) -> None:
        """Discard a failure that no recording has, if it says nothing of the tool."""
        policy = check.tool.policy
        recorded = (outcome_of(recording.call, policy) for recording in planned.recordings)
        if outcome_of(answer, policy) in (SUCCESS, *recorded):
            return
        if reason or self._lacks_a_write(planned):
            planned.answer = None
            if reason:
                raise Unreachable(reason)
            check.seen.uncalled.add(planned.recordings[0].scenario)
        elif outage := outage_in_answer(answer, policy, self.project.redactor):
            raise outage

    async def _ask(self, check: ToolCheck, planned: PlannedCall, cassette: Cassette) -> Call:
        tool, (scenario, _, model) = check.tool, planned.model
        like = check.normalizer.like(Call(tool.name, planned.args))
        request = ToolRequest(tool.name, tool.target, planned.args, like, model.context, scenario)
        call = await self.client.call(request, cassette)
        if is_too_deep(call.to_json(), 2):
            raise Unreachable(f"the answer is nested deeper than the limit of {MAX_DEPTH} levels")
        recorded = [recording.call for recording in planned.recordings or [planned.model]]
        check.seen.changes += structure_added(recorded, call)
        call = check.normalizer.normalize(call._replace(context=model.context))
        return with_status(call, cassette.status, recorded, tool.policy)


def _why_skipped(tool: Tool, file: str) -> str:
    """A method or an operation's name only suggests a write: many searches are a POST."""
    if tool.effect or effect_of_name(tool.name) == "write":
        return "it writes; check it with --traces, or `drift check --live --allow-writes`"
    return f"it is taken to write; {effect_advice(tool, file)}"
