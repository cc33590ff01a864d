"""The services to write, with their tools: the named one, and an agent's MCP servers."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mockdrift._config.model import Config, Service
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.values.json import JsonObject
from mockdrift._core.values.secrets import is_secret_key
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.kinds import KINDS
from mockdrift._workflows.agent.mcp.addresses import label_of_service
from mockdrift._workflows.agent.mcp.servers import unused_name
from mockdrift._workflows.init.agents import FoundAgent, find_agent
from mockdrift._workflows.init.files import servers_in
from mockdrift._workflows.init.servers import FoundServer, FoundTool
from mockdrift._workflows.live.listing import list_tools
from mockdrift.errors import MockdriftError


class Listed(NamedTuple):
    service: Service
    tools: Sequence[FoundTool]
    trouble: str = ""
    """Why it does not answer when it is reached as it will be written."""


def find_services(
    config: Config, words: Sequence[str], headers: Sequence[str]
) -> tuple[list[Listed], FoundAgent | None]:
    """What the command line names."""
    is_one = len(words) == 1 and not headers
    if servers := is_one and servers_in(words[0], config.root, config.services):
        return _named_apart(config, [_listed(config, server) for server in servers]), None
    named = _service_named(words, headers)
    return _with_its_servers(config, named) if named else ([], None)


def _service_named(words: Sequence[str], headers: Sequence[str]) -> Service | None:
    """Python objects, or an MCP server."""
    pairs = {name.strip(): value.strip() for name, _, value in (h.partition(":") for h in headers)}
    literal = re.sub(r"\$\{.*?\}", " ", " ".join([*words, *headers]))
    bare = [name for name, value in pairs.items() if is_secret_key(name) and "${" not in value]
    if bare or Redactor().text(literal) != literal:
        raise MockdriftError("a secret would be written", next_step="Name a variable: '${TOKEN}'.")
    if len(words) == 1 and re.match(r"https?://|\$\{\w+\}\S*$", words[0]):
        return Service(
            "server", KINDS["mcp"], {"url": words[0], **({"headers": pairs} if pairs else {})}
        )
    if headers:
        raise MockdriftError("--header goes with an MCP server's URL")
    if all(re.fullmatch(r"[\w.]+:[\w.]+", word) for word in words):
        return Service("app", KINDS["python"], {"tools": list(words)}) if words else None
    return Service("server", KINDS["mcp"], {"command": _command(words)})


def _with_its_servers(config: Config, named: Service) -> tuple[list[Listed], FoundAgent | None]:
    """The named one comes first. Nothing takes a name that the configuration has."""
    named = replace(named, name=unused_name(named.name, config.services))
    specs, taken = named.settings.get("tools", ()), [*config.services, named.name]
    if len(specs) != 1 or not (agent := find_agent(config.root, specs[0], taken)):
        return _named_apart(config, [Listed(named, _tools_of(config, named))]), None
    settings: JsonObject = {"dispatch": agent.seam} if agent.seam else {"tools": [agent.tools]}
    app, servers = replace(named, settings=settings), [_listed(config, s) for s in agent.servers]
    tools = _tools_of(config, app)
    if agent.seam:
        tools = [FoundTool(name, name, None) for name in agent.unfound]
    own = [tool for tool in tools if not servers or tool.name not in agent.wrappers]
    labels = {label_of_service(service, config.root) for service in config.servers.values()}
    new = [each for each in servers if label_of_service(each.service, config.root) not in labels]
    return _named_apart(config, [Listed(app, own), *new]), agent


def _command(words: Sequence[str]) -> list[str]:
    """A command may be given as one quoted word."""
    try:
        command = list(words) if words[1:] else shlex.split(words[0])
    except ValueError as error:
        raise MockdriftError(f"cannot read the command: {str(error).lower()}") from None
    if not command:
        raise MockdriftError("the command is empty")
    return command


def _listed(config: Config, server: FoundServer) -> Listed:
    service = Service(server.name, KINDS["mcp"], server.settings)
    try:
        tools = _tools_of(config, service)
    except (MockdriftError, Unreachable) as error:
        return Listed(service, server.tools, str(error))
    return Listed(service, server.tools or tools)


def _tools_of(config: Config, service: Service) -> list[FoundTool]:
    try:
        effects = list_tools(replace(config, services={service.name: service}), service)
    except MockdriftError as error:
        error.file = error.place = None  # It was typed, and stands in no file yet.
        raise
    return [FoundTool(name, name, effect) for name, effect in effects.items()]


def _named_apart(config: Config, services: Sequence[Listed]) -> list[Listed]:
    """A server's tool gets a prefix if another service has its name."""
    taken = {name for name, tool in config.tools.items() if tool.service}
    apart = []
    for service, tools, trouble in services:
        clashing = taken if service.kind.lists_tools else ()
        own = [
            t._replace(name=f"{service.name}.{t.name}") if t.name in clashing else t for t in tools
        ]
        taken |= {tool.name for tool in own}
        apart.append(Listed(service, own, trouble))
    return apart
