"""The configuration, as typed values."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mockdrift._core.calls.call import Effect
from mockdrift._core.calls.policy import Policy
from mockdrift._core.contracts.pins import Pin
from mockdrift._core.protocols.cleanups import Cleanup
from mockdrift._core.protocols.routes import Route
from mockdrift._core.values.json import JsonObject
from mockdrift._core.verdict.waivers import Waiver
from mockdrift._transports.base import Kind, Target
from mockdrift.errors import ConfigError


@dataclass(frozen=True)
class Service:
    name: str
    kind: Kind
    settings: JsonObject
    """Those of its kind, with their `${VAR}`s still unread."""
    timeout: float = 30
    concurrency: int = 8
    effect: Effect | None = None
    default: bool = False

    @property
    def lists_tools(self) -> bool:
        """Whether it can say which tools it has."""
        return self.kind.lists_tools or "tools" in self.settings


@dataclass(frozen=True)
class Tool:
    name: str
    target: Target
    service: Service | None = None
    effect: Effect | None = None
    unchecked: str | None = None
    probes: tuple[JsonObject, ...] = ()
    policy: Policy = field(default_factory=Policy)
    match: Sequence[str] | None = None
    """The only arguments that count in a replay."""
    cleanup: Cleanup | None = None
    is_presumed: bool = False
    """It is bound to the only service with `tools`, which may not have it."""

    @property
    def gets_context(self) -> bool:
        return self.service is not None and self.service.kind.runs_user_code


@dataclass(frozen=True)
class Agent:
    run: str
    seam: str | None = None
    timeout: float = 300
    sealed: bool = False
    allow: tuple[str, ...] = ()
    """Hosts, each with or without a port."""
    volatile: tuple[re.Pattern[str], ...] = ()


@dataclass(frozen=True)
class Gate:
    max_age_days: float = 8
    env: str | None = None


@dataclass(frozen=True)
class Config:
    root: Path
    file: str
    """The file as messages name it, whether or not it exists."""
    scenarios: Path
    contracts: Path
    fixtures: Path
    env: str | None = None
    services: Mapping[str, Service] = field(default_factory=dict)
    tools: Mapping[str, Tool] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()
    agent: Agent | None = None
    gate: Gate = Gate()
    path: Path | None = None
    """None if there is no file."""
    traces: Mapping[str, JsonObject] = field(default_factory=dict)
    """The columns of the user's own tables."""

    @property
    def own_folders(self) -> list[Path]:
        """Those whose files a refresh rewrites."""
        return [self.scenarios, self.contracts, self.fixtures]

    def tool(self, name: str) -> Tool:
        """A tool's settings. One that the file does not name has the defaults."""
        if name in self.tools:
            return self.tools[name]
        service = default_service(self.services)
        if not service or service.kind.call_example:
            return Tool(name, name)
        return Tool(name, name, service, is_presumed=not service.default)

    def pinned_tool(self, name: str, pin: Pin) -> Tool:
        """Where to find a pinned tool: as its table says, or else where it was pinned."""
        tool, servers = self.tool(name), self.servers
        bound = tool.service if tool.service and tool.service.name in servers else None
        if bound and name in self.tools:
            return tool
        service = servers.get(pin.service, bound)
        return replace(tool, service=service, target=pin.definition["name"])

    @property
    def servers(self) -> dict[str, Service]:
        """The services that can be pinned."""
        return {name: own for name, own in self.services.items() if own.kind.lists_tools}

    def require_agent(self, user: str) -> None:
        if not self.agent:
            hint = 'Add [agent] with `run = "module:function"`.'
            if not self.path:
                hint = "This file is neither here nor above; `drift init module:agent` writes it."
            raise ConfigError(f"{user} needs an agent to run", file=self.file, next_step=hint)

    @property
    def match(self) -> dict[str, Sequence[str]]:
        return {name: tool.match for name, tool in self.tools.items() if tool.match is not None}

    @property
    def routes(self) -> dict[str, Route]:
        routes = {name: Route.parse(target) for name, target in self._targets("http").items()}
        return {name: route for name, route in routes.items() if route}

    @property
    def operations(self) -> dict[str, str]:
        return self._targets("aws")

    def _targets(self, kind: str) -> dict[str, str]:
        tools = self.tools.values()
        own = (tool for tool in tools if tool.service and tool.service.kind.name == kind)
        return {tool.name: str(tool.target) for tool in own}


def default_service(services: Mapping[str, Service]) -> Service | None:
    """The one marked as such, or else the only one with `tools`."""
    listing = [service for service in services.values() if "tools" in service.settings]
    only = listing[0] if len(listing) == 1 else None
    return next((service for service in services.values() if service.default), only)


def table_of(tool: str) -> str:
    """The heading of a tool's table in the configuration."""
    bare = re.fullmatch(r"[A-Za-z0-9_-]+", tool)
    return f"[tools.{tool if bare else json.dumps(tool, ensure_ascii=False)}]"
