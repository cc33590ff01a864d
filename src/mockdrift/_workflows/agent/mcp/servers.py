"""Which saved server and which service a session is with, and what the agent calls its tools."""

import re
import sys
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, takewhile

from mockdrift._config.model import Config, Service, Tool
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.contracts.pins import Pins
from mockdrift._core.values.json import JsonObject
from mockdrift._store.contracts import Contracts
from mockdrift._store.servers import SavedServer, SavedServers
from mockdrift._workflows.agent.mcp.addresses import is_like, label_of, label_of_service


@dataclass(eq=False)
class Server:
    """One that the agent has met in this run."""

    label: str
    """Empty for a session that we did not see connect, as to a server in the same process."""
    name: str = ""
    """Of its file. A new one gets it once it has said what it is."""
    handshake: JsonObject | None = None
    """The real server's result of the handshake."""
    offered: dict[str, JsonObject] | None = None
    """The tools that the real server has listed to the agent."""
    listed: dict[str, JsonObject] = field(default_factory=dict)
    """Those, and any that it has listed only to us."""
    reads: list[JsonObject] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"the MCP server {self.label}".strip()

    @property
    def info(self) -> JsonObject:
        said = self.handshake or {}
        stamp = said.get("_meta", {}).get("io.modelcontextprotocol/serverInfo", {})
        return dict(said.get("serverInfo", stamp))


class Servers:
    def __init__(self, config: Config, scenario: Scenario, *, is_fresh: bool) -> None:
        """A fresh recording hears each server anew, whatever is saved."""
        self.config, self.scenario, self.is_fresh = config, scenario, is_fresh
        self.services = config.servers
        self.met: dict[str, Server] = {}
        self.addresses: list[JsonObject] = []
        """As the agent gave them, with their secrets."""
        self.called: dict[str, Tool] = {}
        """The tools that were called through a session, each with its server's service."""

    @cached_property
    def saved(self) -> dict[str, SavedServer]:
        return SavedServers(self.config.scenarios).load_all()

    @cached_property
    def pins(self) -> Pins:
        return Contracts(self.config.contracts).pins()

    def at(self, address: JsonObject | None) -> Server:
        if address and address not in self.addresses:
            self.addresses.append(address)
        label = label_of(address, self.config.root) if address else ""
        return self.met.get(label) or self.met.setdefault(label, Server(label, self._find(label)))

    def name_of(self, server: Server) -> str:
        if not server.name:
            service, title = self.service_of(server), server.info.get("name")
            namesakes = (n for n, saved in self.saved.items() if saved.info.get("name") == title)
            known = [service.name] if service else self._like(server.label, namesakes)
            taken = {*self.saved, *self.services, *self._claimed}
            server.name = next(iter(known), None) or unused_name(title or "server", taken)
        return server.name

    def service_of(self, server: Server) -> Service | None:
        """The one at its address or of its name, or else the one whose tools it has."""
        named = [*self._services_at(server.label), server.name]
        if found := next(filter(None, map(self.services.get, named)), None):
            return found
        has = server.listed.keys() or self._saved_tools(server.name)
        others = {name for label in self.met for name in self._services_at(label)} | self._claimed
        for name, service in self.services.items():
            known = self._names_in(service).keys()
            fits = 2 * len(known & has) > len(known) if known else service.default
            if fits and name not in others:
                return service
        return None

    def tool(self, server: Server, target: str, python_tools: Container[str]) -> Tool:
        """Under its configured name; else the server's, with a prefix if that is another tool's."""
        service, own = self.service_of(server), self.config.tools.get(target)
        if not server.label and own and own.service in self.services.values():
            return own
        name = self._free_name(server, target, python_tools)
        # A pin may have given it another name since the scenario was recorded.
        known = self._names_in(service).get(target) if service else None
        recorded = {call.tool for call in self.scenario.calls}
        if known and (known in self.config.tools or known in recorded or name not in recorded):
            name = known
        self.called[name] = replace(self.config.tool(name), service=service, target=target)
        return self.called[name]

    @property
    def are_used(self) -> bool:
        """An agent that does without the SDK, and without a seal, would reach the real server."""
        is_safe = "mcp" in sys.modules or bool(self.config.agent and self.config.agent.sealed)
        return bool(self.scenario.surroundings.servers or (self.services and is_safe))

    def has_tool(self, name: str) -> bool:
        """Whether a session is known to carry the calls of a recorded or configured tool."""
        is_bound = self.are_used and self.config.tool(name).service in self.services.values()
        return is_bound or any(
            name in (target, f"{server}.{target}")
            for server in self.scenario.surroundings.servers
            for target in self._tools_of(server)
        )

    def _free_name(self, server: Server, target: str, python_tools: Container[str]) -> str:
        name, bound = self.name_of(server), self.config.tools.get(target)
        is_bound = bound and bound.service in self.services.values()
        order = chain(self.scenario.surroundings.servers, map(self.name_of, [*self.met.values()]))
        earlier = takewhile(lambda other: other != name, order)
        is_taken = any(target in self._tools_of(other) for other in earlier)
        return f"{name}.{target}" if is_bound or is_taken or target in python_tools else target

    def _find(self, label: str) -> str:
        """The known server at an address. A replay takes one that has only moved."""
        exact = [name for name, saved in self.saved.items() if saved.address == label]
        found, own = [*exact, *self._services_at(label)], self.scenario.surroundings.servers
        if label and not self.is_fresh:
            known = {*self.saved, *self.services}
            found += self._like(label, own or sorted(known))
            found += known - self._claimed if not own and len(known) == 1 else ()
        return next(iter(found), "")

    def _like(self, label: str, names: Iterable[str]) -> list[str]:
        labels = self._labels | {name: saved.address for name, saved in self.saved.items()}
        free = (name for name in names if name in labels and name not in self._claimed)
        return [name for name in free if is_like(label, labels[name])]

    def _services_at(self, label: str) -> list[str]:
        return [name for name, own in self._labels.items() if own == label]

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {n: label_of_service(each, self.config.root) for n, each in self.services.items()}

    @property
    def _claimed(self) -> set[str]:
        return {server.name for server in self.met.values()}

    def _names_in(self, service: Service) -> dict[str, str]:
        """What the agent calls each of a service's tools, by what the server does."""
        pins = ((name, pin) for name, pin in self.pins.tools.items() if pin.service == service.name)
        tools = (tool for tool in self.config.tools.values() if tool.service is service)
        pinned = {pin.definition["name"]: name for name, pin in pins}
        return pinned | {str(tool.target): tool.name for tool in tools}

    def _tools_of(self, name: str) -> set[str]:
        heard = {tool for each in self.met.values() if each.name == name for tool in each.listed}
        return heard or self._saved_tools(name)

    def _saved_tools(self, name: str) -> set[str]:
        saved = self.saved.get(name)
        return {tool["name"] for tool in (saved and saved.tools) or ()}


def unused_name(title: str, taken: Container[str]) -> str:
    """One that will do for a file, for a table and as the prefix of a tool."""
    stem = "_".join(re.findall(r"[a-z\d]+", title.lower()))[:40] or "server"
    names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
    return next(name for name in names if name not in taken)
