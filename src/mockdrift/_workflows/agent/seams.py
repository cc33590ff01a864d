"""Which of the user's functions to step in front of, so that no call reaches a tool unseen."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from mockdrift._config.effects import writes_of
from mockdrift._config.model import Config
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._usercode import DISPATCH
from mockdrift._usercode.discovery import (
    REACHED,
    aliases_of,
    load_seams,
    load_tools,
    using,
)
from mockdrift._usercode.interception import Hook, InterceptedCall, Interceptor, code_behind
from mockdrift._usercode.tool import PythonTool
from mockdrift._workflows.agent.mcp.servers import Servers
from mockdrift.errors import ConfigError


class NeedsSeam(ConfigError):
    """The configured tools alone cannot catch every call."""


class Seams(Interceptor):
    """Patching again is harmless, and reaches what has been imported since."""

    def __init__(
        self,
        config: Config,
        at_seam: Callable[[Callable[..., Any], InterceptedCall], AbstractContextManager[None]],
        at_tool: Callable[[str, PythonTool, InterceptedCall], AbstractContextManager[None]],
    ) -> None:
        super().__init__()
        self._config, self._at_seam, self._at_tool = config, at_seam, at_tool
        self.tools: dict[str, PythonTool] = {}
        self.replaced: list[Callable[..., Any]] = []
        self._patched: set[str] = set()
        self._seams: list[Callable[..., Any]] = []

    def patch_seam(self, spec: str, place: str) -> None:
        with using(spec, DISPATCH, place):
            for found in load_seams(spec):
                if found not in self._seams:
                    is_method = next(iter(inspect.signature(found).parameters), "") == "self"
                    seam = partial(found, None) if is_method else found  # Of whichever instance.
                    inspect.signature(seam).bind("name", {})
                    self._replace(seam, partial(self._at_seam, seam))
                    self._seams.append(found)

    def _replace(self, function: Callable[..., Any], hook: Hook) -> None:
        self.add(function, hook)
        self.replaced.append(function)

    def patch_tools(self) -> None:
        """Those of the Python services."""
        for service in self._config.services.values():
            specs, place = service.settings.get("tools", ()), f"services.{service.name}.tools"
            names = {t.target: t.name for t in self._config.tools.values() if t.service is service}
            if specs and not self._patched.issuperset(specs):
                load_tools(specs, place)  # Refuses two of one name.
            for alias in (name for spec in specs for name in aliases_of(spec)):
                for target, tool in load_tools({alias} - self._patched, place).items():
                    self._patch_tool(names.get(target, target), tool)
                self._patched.add(alias)

    def patch_agent(self, spec: str) -> None:
        """The tools of a framework's agent that no service lists, lest they run for real."""
        self._patched.add(spec)
        replaced = list(map(code_behind, self.replaced))
        for name, tool in load_tools([spec + REACHED], "agent.run").items():
            if code_behind(tool.bodies[0]) not in replaced:
                self._patch_tool(name, tool)

    def require(self, scenario: Scenario, servers: Servers) -> None:
        """Refuse if a recorded tool, or a configured write, has nothing to stand in for it."""
        advice = 'Add `seam = "module:call_tool"` under [agent], or list it in `tools`.'
        for name in (*(call.tool for call in scenario.calls), *writes_of(self._config)):
            if not self._seams and name not in self.tools and not servers.has_tool(name):
                cause = f"nothing can stand in for {name}"
                raise NeedsSeam(cause, place="agent", next_step=advice)
        # Without a seal, the tools of a function whose seam was forgotten would run for real.
        is_sealed = self._config.agent and self._config.agent.sealed
        has_none = self._patched or (is_sealed and not self._config.services)
        if not (self.replaced or servers.are_used) and (
            not has_none or scenario.expected.must_not_call
        ):
            advice += " If the agent has no tools, add `sealed = true` there."
            raise NeedsSeam("nothing can stand in for a tool", place="agent", next_step=advice)

    def _patch_tool(self, name: str, tool: PythonTool) -> None:
        service = self._config.tool(name).service
        if tool.wraps_mcp and service and service.kind.lists_tools:
            return  # Its session is answered, with all that the server said.
        for rival_name, rival in self.tools.items():
            if rival_name != name and code_behind(rival.bodies[0]) == code_behind(tool.bodies[0]):
                cause = f"{rival_name} and {name} are one function, and cannot be told apart"
                raise NeedsSeam(cause, place="agent", next_step="Give each its own.")
        self.tools[name] = tool
        for body in tool.bodies:
            self._replace(body, partial(self._at_tool, name, tool))
