"""Running the user's agent with ourselves between it and its tools."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

from mockdrift._config.effects import writes_of
from mockdrift._config.model import Config
from mockdrift._core.calls import Call
from mockdrift._core.outcomes import OUTAGE, complaint, outcome_of
from mockdrift._core.replay import Asked, Ending
from mockdrift._core.scenarios import Scenario
from mockdrift._core.values import JsonObject, opened, shortened
from mockdrift._transports.plain import plain
from mockdrift._transports.python.annotations import REQUIRED
from mockdrift._transports.python.background import Background
from mockdrift._transports.python.failures import exception_of, failure_of, outage_in
from mockdrift._transports.python.finding import (
    aliases,
    function_named,
    make_importable,
    seams_named,
    tools_named,
    using,
)
from mockdrift._transports.python.interception import Hook, Interceptor, Passage, code_behind
from mockdrift._transports.python.loop import Loop
from mockdrift._transports.python.tool import PythonTool, revived
from mockdrift._transports.unreachable import Unreachable
from mockdrift.errors import ConfigError

_SEAM = "call_tool(name, args)"


class Stage(ExitStack):
    """One run. A subclass decides what becomes of each call."""

    has_real_tools: bool

    def __init__(self, config: Config, scenario: Scenario) -> None:
        super().__init__()
        self.config, self.scenario = config, scenario
        self.made: list[str] = []
        """The tools that were called, in order."""
        self.faults: list[str] = []
        """What went wrong at a tool. It is kept here because agents swallow exceptions."""
        self.tools: dict[str, PythonTool] = {}
        self._replaced: list[Callable[..., Any]] = []
        self._background = self.enter_context(Background())
        self.callback(self._background.shut_out, self._replaced)
        self._interceptor = self.enter_context(Interceptor())
        self._patched: set[str] = set()
        self._seams: list[Callable[..., Any]] = []
        self._turn = threading.Lock()
        make_importable(config.root)

    def answer(self, asked: Asked) -> Call | None:
        """The call's answer, or None to let the real tool give it. An exception is a fault."""
        raise NotImplementedError

    def note(self, asked: Asked, call: Call, error: Exception | None) -> None:
        """Hear what the real tool answered. An exception is a fault, and so is an outage."""
        outage = outage_in(error)
        if outage or outcome_of(call, self.config.tool(call.tool).policy) == OUTAGE:
            cause = outage.reason if outage else shortened(complaint(call), 200)
            raise Unreachable(f"{call.tool} met an outage: {cause}")

    def patch(self, seam: str | None = None) -> None:
        """Step in front of a seam; by default the configured one, or else the Python tools."""
        with self._blaming_the_file():
            if named := seam or (self.config.agent and self.config.agent.seam):
                self._patch_seam(named, "replay.patch" if seam else "agent.seam")
            else:
                self._patch_tools()

    def run(self) -> Any:
        """Run the configured agent on the scenario's input, and return what it returns."""
        __tracebackhide__ = True
        assert self.config.agent
        self.patch()
        role = "run(input, seed=)"
        with self._blaming_the_file(), using(self.config.agent.run, role, "agent.run") as run:
            signature = inspect.signature(run)
            keywords = _keywords(signature.parameters, self.scenario)
            signature.bind("", **keywords)
        self.patch()  # It may have imported the tools again, under another name.
        with Loop() as loop:
            # An agent that takes the context makes its tools' own from it.
            if self.has_real_tools and "context" not in signature.parameters:
                for factory in self._factories():
                    loop.enter(factory, deepcopy(self.scenario.context or {}), loop)
            return loop.run(run, deepcopy(self.scenario.input), **keywords)

    def wait(self) -> None:
        """Let the calls that the agent left to the background come in."""
        self._background.wait()

    def ending(self, result: Any) -> Ending:
        """What the agent returned. A call that it made behind our back is a fault."""
        self.wait()
        ending = _ending_of(result)
        known = {call.tool for call in self.scenario.calls} | self.config.tools.keys()
        self.faults += [
            f"the agent says that it called {tool}, and no such call came through the seam"
            for tool in dict.fromkeys(ending.tools or ())
            if tool in known and tool not in self.made
        ]
        return ending

    def _patch_seam(self, spec: str, place: str) -> None:
        with using(spec, _SEAM, place):
            for found in seams_named(spec):
                if found not in self._seams:
                    is_method = next(iter(inspect.signature(found).parameters), "") == "self"
                    seam = partial(found, None) if is_method else found  # Of whichever instance.
                    inspect.signature(seam).bind("name", {})
                    self._replace(seam, partial(self._at_seam, seam))
                    self._seams.append(found)

    def _replace(self, function: Callable[..., Any], hook: Hook) -> None:
        self._interceptor.add(function, hook)
        self._replaced.append(function)

    def _covers(self, tool: str) -> bool:
        return bool(self._seams) or tool in self.tools

    def _patch_tools(self) -> None:
        for service in self.config.services.values():
            specs, place = service.settings.get("tools", ()), f"services.{service.name}.tools"
            names = {t.target: t.name for t in self.config.tools.values() if t.service is service}
            if specs and not self._patched.issuperset(specs):
                tools_named(specs, place)  # Refuses two of one name.
            for alias in (name for spec in specs for name in aliases(spec)):
                for target, tool in tools_named({alias} - self._patched, place).items():
                    self._patch_tool(names.get(target, target), tool)
                self._patched.add(alias)
        advice = 'Add `seam = "module:call_tool"` under [agent], or list it in `tools`.'
        for name in (*(call.tool for call in self.scenario.calls), *writes_of(self.config)):
            if not self._covers(name):
                cause = f"nothing can stand in for {name}"
                raise ConfigError(cause, place="agent", next_step=advice)
        if not self._replaced:
            raise ConfigError("nothing can stand in for a tool", place="agent", next_step=advice)

    def _patch_tool(self, name: str, tool: PythonTool) -> None:
        for rival_name, rival in self.tools.items():
            if rival_name != name and code_behind(rival.bodies[0]) == code_behind(tool.bodies[0]):
                cause = (
                    f"{rival_name} and {name} are one function, so a replay cannot tell them apart"
                )
                raise ConfigError(
                    cause, place="agent", next_step="Give each a function of its own."
                )
        self.tools[name] = tool
        for body in tool.bodies:
            self._replace(body, partial(self._at_tool, name, tool))

    @contextmanager
    def _at_seam(self, seam: Callable[..., Any], passage: Passage) -> Iterator[None]:
        __tracebackhide__ = True
        with self._keeping_faults():
            given = [*passage.arguments.args, *passage.arguments.kwargs.values(), None, None]
            name, args = plain(given[0]), opened(plain(given[1] or {}))
            if not isinstance(name, str) or not isinstance(args, dict):
                kinds = f"({type(given[0]).__name__}, {type(given[1]).__name__})"
                raise TypeError(f"the seam must be a {_SEAM}, and was called with {kinds}")
        yield from self._pass(Asked(name, args), passage, partial(revived, seam), plain)

    @contextmanager
    def _at_tool(self, name: str, tool: PythonTool, passage: Passage) -> Iterator[None]:
        __tracebackhide__ = True
        with self._keeping_faults():
            asked = Asked(name, tool.args_of(passage.arguments), tool.normal)
        returning = partial(tool.returning, bound=passage.arguments)
        yield from self._pass(asked, passage, returning, lambda value: plain(tool.unwrap(value)))

    def _pass(
        self,
        asked: Asked,
        passage: Passage,
        returning: Callable[[Any], Any],
        result_of: Callable[[Any], Any],
    ) -> Iterator[None]:
        __tracebackhide__ = True
        service = self.config.tool(asked.tool).service
        kind = service.kind if service else None
        with self._turn, self._keeping_faults():
            self.made.append(asked.tool)
            recorded = self.answer(asked)
        if recorded and recorded.error:
            raise exception_of(recorded.error, kind)
        if recorded:
            passage.value = returning(recorded.result)
            yield
            return
        try:
            yield
        except Exception as error:
            with self._turn, self._keeping_faults():
                self.note(asked, Call(asked.tool, asked.args, error=failure_of(error, kind)), error)
            raise
        with self._turn, self._keeping_faults():
            self.note(asked, Call(asked.tool, asked.args, result_of(passage.value)), None)

    def _factories(self) -> Iterator[Callable[[JsonObject], Any]]:
        for name, service in self.config.services.items():
            if spec := service.settings.get("context"):
                with self._blaming_the_file():
                    yield function_named(spec, "context(given)", f"services.{name}.context", {})

    @contextmanager
    def _keeping_faults(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except Exception as error:
            self.faults += [str(error)] * (str(error) not in self.faults)
            raise

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            error.file = None if error.place == "replay.patch" else self.config.file
            raise


def _keywords(takes: Mapping[str, inspect.Parameter], scenario: Scenario) -> dict[str, Any]:
    """The seed and the context, as far as the agent takes them."""
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values())
    keywords = {"seed": scenario.seed} if is_open or "seed" in takes else {}
    if "context" in takes and (scenario.context or takes["context"].default is REQUIRED):
        keywords["context"] = deepcopy(scenario.context or {})
    return keywords


def _ending_of(result: Any) -> Ending:
    """Read what `run` returned; raise TypeError if that is neither text nor has a `final`."""
    if isinstance(result, str):
        return Ending(result)
    own = result if isinstance(result, Mapping) else getattr(result, "__dict__", {})
    if "final" not in own:
        found = f"a {type(result).__name__}" + (f" with {', '.join(map(str, own))}" if own else "")
        raise TypeError(f'the agent must return text or {{"final": ...}}, and returned {found}')
    return Ending.of(plain(own["final"]), plain(own.get("tool_calls")))
