"""Running the user's agent with ourselves between it and its tools."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from datetime import datetime
from typing import Any

from mockdrift._config.effects import Hint, effect_of
from mockdrift._config.model import Config, Tool
from mockdrift._config.variables import redactor_of
from mockdrift._core.calls.call import Call, Effect
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.playback import AgentAnswer, PendingCall, Playback
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import JsonObject, parse_nested_json
from mockdrift._traffic.guards import OutageWatch
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.running import RunningCall, running_call
from mockdrift._usercode import DISPATCH
from mockdrift._usercode.adapters.functions import context_in
from mockdrift._usercode.background import Background
from mockdrift._usercode.context.changes import ContextChanges
from mockdrift._usercode.conversations import forgetting
from mockdrift._usercode.discovery import make_importable, using
from mockdrift._usercode.failures import exception_of, failure_of
from mockdrift._usercode.interception import InterceptedCall
from mockdrift._usercode.loop import Loop
from mockdrift._usercode.runners import read_result, runner_of
from mockdrift._usercode.tool import PythonTool
from mockdrift._workflows.agent.answers import read_answer
from mockdrift._workflows.agent.launching import RUN, naming_config_file, run_agent, run_function
from mockdrift._workflows.agent.matches import require_match
from mockdrift._workflows.agent.mcp.servers import Servers
from mockdrift._workflows.agent.seams import NeedsSeam, Seams
from mockdrift._workflows.shared.calling import outage_reason
from mockdrift.errors import MockdriftError


class AgentRun(ExitStack):
    """One run. A subclass decides what becomes of each call."""

    def __init__(
        self, config: Config, scenario: Scenario, *, has_real_tools: bool, is_fresh: bool = False
    ) -> None:
        super().__init__()
        self.config, self.scenario, self.has_real_tools = config, scenario, has_real_tools
        self.made: list[str] = []
        """The tools that were called, in order."""
        self.faults: list[str] = []
        """What went wrong at a tool. It is kept here because agents swallow exceptions."""
        self.servers = Servers(config, scenario, is_fresh=is_fresh)
        self.hints: dict[str, Hint] = {}
        self.playback = Playback(scenario, config.match)
        if has_real_tools:
            self.enter_context(intercept(OutageWatch()))
        self._background = self.enter_context(Background())
        self._seams = Seams(config, self._at_seam, self._at_tool)
        self.callback(self._background.block_strays, self._seams.replaced)
        self.enter_context(self._seams)
        self._lock = threading.Lock()
        self._changes = ContextChanges()
        make_importable(config.root)

    def answer(self, pending: PendingCall) -> Call | None:
        """The call's answer, or None to let the real tool give it. An exception is a fault."""
        raise NotImplementedError

    def may_go_live(self, pending: PendingCall) -> bool:
        """Whether the call may reach the real tool, so that `answer` will need its effect."""
        return self.has_real_tools

    def begin(self, pending: PendingCall, running: RunningCall) -> None:
        """Hear that the real tool is about to run."""

    def note(self, pending: PendingCall, call: Call, outage: Unreachable | None) -> None:
        """Hear what the real tool answered. An exception is a fault, and so is an outage."""
        policy = self.config.tool(call.tool).policy
        if outage or outcome_of(call, policy) == OUTAGE:
            redactor = redactor_of(self.config)
            cause = outage.reason if outage else outage_reason(call, policy, redactor)
            raise Unreachable(f"{call.tool} met an outage: {cause}")

    def take(self, pending: PendingCall, parameters: Collection[str]) -> Call | None:
        """Count a call, and give its answer unless the real tool is to."""
        __tracebackhide__ = True
        with self._lock, self.keeping_faults():
            self.made.append(pending.tool)
            if recorded := self.answer(pending):
                require_match(self.config, self.scenario, pending, parameters)
            return recorded

    def settle(self, pending: PendingCall, call: Call, outage: Unreachable | None) -> None:
        __tracebackhide__ = True
        with self._lock, self.keeping_faults():
            self.note(pending, call, outage)

    @property
    def python_tools(self) -> Mapping[str, PythonTool]:
        return self._seams.tools

    def tool_of(self, pending: PendingCall) -> Tool:
        return self.servers.called.get(pending.tool) or self.config.tool(pending.tool)

    def effect_of(self, pending: PendingCall) -> Effect | None:
        own = self.python_tools.get(pending.tool)
        hint = own.effect if own else self.hints.get(pending.tool)
        if hint == "withdrawn":
            raise MockdriftError(
                f"{pending.tool} was not called, as its server no longer says that it only reads",
                next_step="See `drift check --live`, then run `drift infer --live --accept`.",
            )
        return effect_of(self.tool_of(pending), hint, [pending.args])

    def patch(self, seam: str | None = None) -> None:
        """Step in front of a seam; by default the configured one, or else the Python tools."""
        with naming_config_file(self.config):
            if named := seam or (self.config.agent and self.config.agent.seam):
                self._seams.patch_seam(named, "replay.patch" if seam else "agent.seam")
            else:
                self._seams.patch_tools()
                self._seams.require(self.scenario, self.servers)

    def run(self) -> Any:
        """Run the configured agent on the scenario's input, and return what it returns."""
        __tracebackhide__ = True
        assert self.config.agent
        spec = self.config.agent.run
        with suppress(NeedsSeam):  # The agent may bring its own tools.
            self.patch()
        with naming_config_file(self.config), using(spec, RUN, "agent.run") as agent:
            runner = runner_of(agent)
            if runner and not self.config.agent.seam:
                self._seams.patch_tools()
                self._seams.patch_agent(spec)
        self.patch()  # It may have imported the tools under another name.
        with Loop() as loop, forgetting(agent):
            try:
                if runner:
                    return run_agent(self.config, self.scenario, loop, runner, agent)
                is_real = self.has_real_tools
                return run_function(self.config, self.scenario, loop, has_real_tools=is_real)
            except Exception as error:
                if tripped := read_result(error):
                    return tripped
                raise

    def wait(self) -> None:
        """Let the calls that the agent left to the background come in."""
        self._background.wait()

    def final_answer(self, result: Any) -> AgentAnswer:
        """What the agent returned. A call that it made behind our back is a fault."""
        self.wait()
        said = read_answer(result, self.made)
        known = {call.tool for call in self.scenario.calls} | self.config.tools.keys()
        self.faults += [
            f"the agent says that it called {tool}, and no such call came through the seam"
            for tool in dict.fromkeys(said.tools or ())
            if tool in known and tool not in self.made
        ]
        return said

    @contextmanager
    def _at_seam(self, seam: Callable[..., Any], intercepted: InterceptedCall) -> Iterator[None]:
        __tracebackhide__ = True
        with self.keeping_faults():
            bound = intercepted.arguments
            given = [*bound.args, *bound.kwargs.values(), None, None]
            name, args = to_jsonable(given[0]), parse_nested_json(to_jsonable(given[1] or {}))
            if not isinstance(name, str) or not isinstance(args, dict):
                kinds = f"({type(given[0]).__name__}, {type(given[1]).__name__})"
                raise TypeError(f"the seam must be a {DISPATCH}, and was called with {kinds}")
        tool = PythonTool(name, [seam], lambda args, _: seam(name, args), context_in=context_in)
        yield from self._pass(PendingCall(name, args, at=_now()), tool, intercepted)

    @contextmanager
    def _at_tool(self, name: str, tool: PythonTool, intercepted: InterceptedCall) -> Iterator[None]:
        __tracebackhide__ = True
        with self.keeping_faults():
            pending = PendingCall(name, tool.args_of(intercepted.arguments), tool.normal, _now())
        yield from self._pass(pending, tool, intercepted)

    def _pass(
        self, pending: PendingCall, tool: PythonTool, intercepted: InterceptedCall
    ) -> Iterator[None]:
        __tracebackhide__ = True
        if not (recorded := self.take(pending, tool.parameters)):
            yield from self._call(pending, tool, intercepted)
            return
        with self._lock, self.keeping_faults():
            context = tool.context_in(intercepted.arguments.arguments)
            self._changes.redo(context, tool.context, recorded.extras or {})
        if recorded.error:
            service = self.config.tool(pending.tool).service
            raised = exception_of(deepcopy(recorded.error), service.kind.raises if service else ())
            vars(raised).update(tool.error_attributes.get(raised.type, {}))
            intercepted.yielded += deepcopy((recorded.extras or {}).get("yielded", []))
            raise raised
        intercepted.value = tool.returning(recorded, intercepted.arguments)
        yield

    def _call(
        self, pending: PendingCall, tool: PythonTool, intercepted: InterceptedCall
    ) -> Iterator[None]:
        """Let the real tool run."""
        __tracebackhide__ = True
        service, given = self.config.tool(pending.tool).service, intercepted.arguments.arguments
        extras: JsonObject = {}
        with running_call() as running:
            self.begin(pending, running)
            try:
                with self._changes.noting(tool.context_in(given), extras):
                    yield
            except Exception as error:
                with self._lock, self.keeping_faults():
                    failure = (service and service.kind.failure_of(error)) or failure_of(error)
                    if intercepted.yielded:
                        extras["yielded"] = to_jsonable(intercepted.yielded)
                    call = Call(pending.tool, pending.args, error=failure, extras=extras or None)
                    self.note(pending, _with_402_as_cause(call, running), running.outage(error))
                raise
            with self._lock, self.keeping_faults():
                extras |= tool.extras_of(intercepted.value, given)
                result = to_jsonable(tool.unwrap(intercepted.value))
                call = Call(pending.tool, pending.args, result, extras=extras or None)
                self.note(pending, _with_402_as_cause(call, running), running.outage())

    @contextmanager
    def keeping_faults(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except Exception as error:
            if str(error) not in self.faults:
                self.faults.append(str(error))
            raise


def _now() -> datetime:
    return datetime.now().astimezone()


def _with_402_as_cause(call: Call, running: RunningCall) -> Call:
    """A 402 may be an unpaid account or a declined payment. Only the answer tells which."""
    return call._replace(cause="http_402") if running.status == 402 else call
