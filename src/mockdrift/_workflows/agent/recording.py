"""Running the agent on its real tools, and noting what they answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count

from mockdrift._config.effects import effect_advice, effect_of_name, may_try, unknown_effect
from mockdrift._config.model import Agent, Config, Tool, table_of
from mockdrift._config.variables import redactor_of
from mockdrift._core.calls.call import Call, Effect
from mockdrift._core.calls.outcomes import answer_text
from mockdrift._core.calls.playback import AgentAnswer, PendingCall, UnrecordedCall
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.calls.turns import asked_for
from mockdrift._core.values.json import canonical, preview, shorten
from mockdrift._core.values.secrets import is_stand_in
from mockdrift._reports.sentences import left_behind
from mockdrift._traffic.cassette import Cassette, SavedExchange
from mockdrift._traffic.fixtures import CallRecorder
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.running import RunningCall
from mockdrift._usercode.discovery import describe_error
from mockdrift._workflows.agent.handlers.model_turns import TurnRecorder
from mockdrift._workflows.agent.handlers.outside import ADVICE
from mockdrift._workflows.agent.handlers.outside_recorder import OutsideRecorder
from mockdrift._workflows.agent.handlers.writes import OnlyReads
from mockdrift._workflows.agent.surrounded import SurroundedRun
from mockdrift._workflows.live.ledger import Ledger, made_nothing
from mockdrift._workflows.live.listing import declared_effects
from mockdrift._workflows.shared.flags import Flags
from mockdrift.errors import MockdriftError

_numbers = count()


@dataclass
class _Attempt:
    """One of the agent's calls, and what has come of it."""

    pending: PendingCall
    call: Call | None = None
    running: RunningCall | None = None
    ledger_entry: int | None = None
    number: int = field(default_factory=_numbers.__next__)
    """Unique in the process, since one ledger may serve several runs."""


class RecordingRun(SurroundedRun):
    """Tools that are not known to read are called only with a ledger."""

    def __init__(
        self, config: Config, draft: Scenario, ledger: Ledger | None, *, is_again: bool = False
    ) -> None:
        """What the draft holds of calls and of requests is answered from there."""
        self._ledger, self._is_again = ledger, is_again
        hints = declared_effects(config) if config.agent and config.agent.seam else {}
        super().__init__(config, draft, has_real_tools=True, is_fresh=not is_again)
        self.hints |= hints
        self._attempts: dict[int, _Attempt] = {}
        """By the identity of the pending call, in the order in which they were made."""
        self._refusal: MockdriftError | None = None
        self.traffic = CallRecorder()
        self.enter_context(intercept(self.traffic))
        self.model = TurnRecorder(self.is_in_a_tool)
        self.outside = OutsideRecorder(
            config.agent or Agent(""),
            draft.surroundings.requests,
            self.is_in_a_tool,
            allow_writes=bool(ledger),
        )
        self.unconfirmed: set[str] = set()
        """The tools that ran for being named like reads."""
        self._only_reads = OnlyReads()
        self.enter_context(intercept(self._only_reads, self.model, self.outside, last=True))
        self.replayed: list[Call] = []

    def record(self) -> tuple[list[Call], AgentAnswer]:
        """The calls of one run and its answer. Raise Unreachable if they are not fit to keep."""
        try:
            result, crash = self.run(), None
        except MockdriftError:
            raise
        except (Exception, SystemExit) as error:
            result, crash = "", f"the agent raised {describe_error(error)}"
        try:
            said = self.final_answer(result)
        except TypeError as error:
            raise MockdriftError(str(error), file=self.config.file, place="agent.run") from None
        if self._refusal:
            raise self._refusal
        for name, write in self._only_reads.refused.items():
            advice = f'If it only reads, add `effect = "read"` under {table_of(name)}'
            raise MockdriftError(
                f"nothing was saved: the effect of {name} is unknown, and its {write} was refused",
                next_step=f"{advice} in {self.config.file}. To let it write, give --allow-writes.",
            )
        if refused := next(iter(self.outside.refused), None):
            raise MockdriftError(
                f"nothing was saved: {refused} was refused, as it is outside the agent's tools",
                next_step=ADVICE
                if refused.startswith("a connection")
                else f"Give --allow-writes to send it and to save its answer. {ADVICE}",
            )
        met = [*(("the model", a.outage) for a in self.model.asked), *self.outside.outages.items()]
        outages = (f"{what} met an outage: {outage.reason}" for what, outage in met if outage)
        if self.model.asked and all("error" in each.turn for each in self.model.asked):
            crash = crash or "the model refused every request"
        if trouble := next(chain(self.faults, outages), crash):
            raise Unreachable(trouble)
        return self.calls_in(self.in_order(said, self.asked)), said

    @property
    def asked(self) -> list[list[str]]:
        return asked_for(each.turn for each in self.model.asked)

    def answer(self, pending: PendingCall) -> Call | None:
        if recorded := self._recorded(pending):
            self._attempts[id(pending)] = _Attempt(pending, recorded)
            return recorded
        if self._is_again and is_stand_in(canonical([pending.args, self.scenario.context])):
            raise LookupError(
                f"{pending.tool} was called anew with a redacted value, which is never sent"
            )
        try:
            tool, effect = self.tool_of(pending), self.effect_of(pending)
        except MockdriftError as refusal:
            self._refusal = self._refusal or refusal
            raise
        attempt = _Attempt(pending)
        if self._ledger:
            attempt.ledger_entry = self._ledger.begin(tool, pending.args, self.scenario.context)
            if effect != "read" and not tool.cleanup:
                self._ledger.lasting[attempt.number] = self._describe_leftover(pending, None)
        elif may_try(tool, effect, self.config):
            self.unconfirmed.add(tool.name)
        elif effect != "read":
            self._refusal = self._refusal or _refusal(tool, effect, self.config.file)
            raise self._refusal
        self._attempts[id(pending)] = attempt
        return None

    def may_go_live(self, pending: PendingCall) -> bool:
        return not self.playback.recordings_of(pending)

    def _recorded(self, pending: PendingCall) -> Call | None:
        with suppress(UnrecordedCall):
            self.replayed.append(call := self.playback.answer(pending))
            return call
        # It may be made more often than it was recorded.
        first = next(iter(self.playback.recordings_of(pending).values()), None)
        return first and first._replace(args=pending.args)

    def begin(self, pending: PendingCall, running: RunningCall) -> None:
        super().begin(pending, running)
        if pending.tool in self.unconfirmed:
            self._only_reads.tools[running] = pending.tool
        if self.tool_of(pending).gets_context:
            self._attempts[id(pending)].running = running
            self.traffic.cassettes[running] = Cassette(keeps=True)

    def exchanges_of(self, call: Call) -> list[SavedExchange]:
        """The requests behind one of the calls that `record` gave, with their answers."""
        [attempt] = [each for each in self._attempts.values() if each.call is call]
        cassette = self.traffic.cassettes.get(attempt.running)
        return cassette.noted if cassette else []

    def note(self, pending: PendingCall, call: Call, outage: Unreachable | None) -> None:
        attempt = self._attempts[id(pending)]
        attempt.call = call
        if self._ledger:
            self._ledger.settle(attempt.ledger_entry, outage or call)
            if made_nothing(self.config.tool(call.tool), outage or call):
                self._ledger.lasting.pop(attempt.number, None)
            elif attempt.number in self._ledger.lasting:
                self._ledger.lasting[attempt.number] = self._describe_leftover(pending, call)
        super().note(pending, call, outage)

    def calls_in(self, said: Sequence[str]) -> list[Call]:
        """The calls that were answered, in this order of their tools."""
        calls = [attempt.call for attempt in self._attempts.values() if attempt.call]
        if sorted(said) != sorted(call.tool for call in calls):
            return calls
        queues = {tool: iter([call for call in calls if call.tool == tool]) for tool in said}
        return [next(queues[tool]) for tool in said]

    def _describe_leftover(self, pending: PendingCall, answered: Call | None) -> str:
        """A call that nothing undoes, with what it takes to find what it made."""
        tool, file = self.config.tool(pending.tool), self.config.file
        call = redactor_of(self.config).call(answered or Call(tool.name, pending.args), tool.policy)
        said = shorten(" ".join(answer_text(call).split()), 200) if answered else "none"
        if _is_surely_a_write(tool, self.effect_of(pending)):
            advice = f"it has no `cleanup` under {table_of(tool.name)} in {file}"
        else:
            advice = f"it may write, and has no `cleanup`; {effect_advice(tool, file)}"
        return f"{tool.name} {preview(call.args)} (answer: {said}): {advice}"


def leftovers_of(ledger: Ledger | None, flags: Flags) -> list[str]:
    """A line for each write that no cleanup has undone."""
    if not ledger:
        return []
    lasting = left_behind([*ledger.lasting.values()], None)
    return lasting + left_behind(ledger.left, ledger.run_id, flags.env, flags.config_flag)


def _is_surely_a_write(tool: Tool, effect: Effect | None) -> bool:
    """A POST may well be a search."""
    return "write" in (tool.effect, effect and effect_of_name(tool.name))


def _refusal(tool: Tool, effect: Effect | None, file: str) -> MockdriftError:
    if _is_surely_a_write(tool, effect):
        why = "not called, as it writes"
    elif effect:
        why = f"not called, as it is taken for a write; {effect_advice(tool, file)}"
    else:
        why = unknown_effect(tool, file)
    is_named_read = not tool.effect and effect_of_name(tool.name) == "read"
    return MockdriftError(
        f"nothing was saved: {tool.name} was {why}",
        next_step=None if is_named_read else "To let it write, give --allow-writes.",
    )
