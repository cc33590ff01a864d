"""The configuration, as typed values."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mockdrift._core.declared_changes import Effect
from mockdrift._core.findings import Waiver
from mockdrift._core.policy import Policy
from mockdrift._core.routes import Route
from mockdrift._core.values import JsonObject
from mockdrift._transports.base import Target


@dataclass(frozen=True)
class Service:
    name: str
    kind: str
    settings: JsonObject
    """Those of its kind, with their `${VAR}`s still unread."""
    timeout: float = 30
    concurrency: int = 8
    effect: Effect | None = None
    default: bool = False

    @property
    def in_order(self) -> bool:
        """Whether a call may depend on earlier ones."""
        return self.kind == "python"


@dataclass(frozen=True)
class Tool:
    name: str
    target: Target
    service: Service | None = None
    effect: Effect | None = None
    unchecked: str | None = None
    probes: tuple[JsonObject, ...] = ()
    policy: Policy = field(default_factory=Policy)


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

    def tool(self, name: str) -> Tool:
        """A tool's settings. One that the file does not name has the defaults."""
        if name in self.tools:
            return self.tools[name]
        service = default_service(self.services)
        return Tool(name, name, service if service and service.kind in NAMED_CALLS else None)

    @property
    def routes(self) -> dict[str, Route]:
        routes = {name: Route.parse(target) for name, target in self._targets("http").items()}
        return {name: route for name, route in routes.items() if route}

    @property
    def operations(self) -> dict[str, str]:
        return self._targets("aws")

    def _targets(self, kind: str) -> dict[str, str]:
        tools = self.tools.values()
        return {t.name: str(t.target) for t in tools if t.service and t.service.kind == kind}


NAMED_CALLS = ("mcp", "python")
"""The kinds of service that need nothing but a tool's name to call it."""


def default_service(services: Mapping[str, Service]) -> Service | None:
    return next((service for service in services.values() if service.default), None)


def table_of(tool: str) -> str:
    """The heading of a tool's table in the configuration."""
    bare = re.fullmatch(r"[A-Za-z0-9_-]+", tool)
    return f"[tools.{tool if bare else json.dumps(tool, ensure_ascii=False)}]"
