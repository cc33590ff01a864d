"""What a replay offers in a server's place, and what a recording saves for that.

The saved answers hold while the server's pin is the one that they were saved beside. Once another
is accepted, the pin is the newer word on the tools and the instructions.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mockdrift._config.effects import effect_of
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.contracts.pins import definition_to_json
from mockdrift._core.protocols.mcp import recorded_definition
from mockdrift._core.values.json import JsonObject, digest
from mockdrift._store.servers import SavedServer, SavedServers
from mockdrift._traffic.cassette import with_placeholders
from mockdrift._workflows.agent.handlers.model_turns import redact_texts
from mockdrift._workflows.agent.matches import calls_in
from mockdrift._workflows.agent.mcp.servers import Server, Servers

_ONLY_TOOLS: JsonObject = {"tools": {}}


def offer_of(servers: Servers, server: Server) -> SavedServer | None:
    """None if it is neither saved nor pinned."""
    saved, pinned = servers.saved.get(server.name), _pinned(servers, server)
    if not (saved and pinned):
        return saved or pinned
    if saved.pin == pinned.pin:
        return saved
    was = {tool["name"]: _unpinned_part(tool) for tool in saved.tools or ()}
    tools = [tool | was.get(tool["name"], {}) for tool in pinned.tools or ()]
    return replace(saved, pin=pinned.pin, instructions=pinned.instructions, tools=tools)


def recorded_offer(servers: Servers, server: Server) -> SavedServer:
    """The tools of all scenarios, since an agent may list them once for all."""
    config, service = servers.config, servers.service_of(server)
    calls = [*servers.scenario.calls, *calls_in(config.scenarios)]
    named = map(config.tool, sorted({*config.tools, *(call.tool for call in calls)}))
    tools = [
        recorded_definition(
            str(tool.target), [c for c in calls if c.tool == tool.name], effect_of(tool, None)
        )
        for tool in named
        if tool.service in (service, None)
    ]
    return SavedServer(server.label, capabilities=_ONLY_TOOLS, tools=tools)


def save_offers(servers: Servers, redactor: Redactor) -> dict[str, Sequence[str]]:
    """Save what the real servers said. Return the reads of each, as the scenario names them."""
    store = SavedServers(servers.config.scenarios)
    used = dict(servers.scenario.surroundings.servers)
    for server in list(servers.met.values()):
        name = servers.name_of(server)
        reads = [redactor.value(with_placeholders(read)) for read in server.reads]
        used[name] = [*used.get(name, ()), *map(digest, reads)]
        if (fresh := _fields_from(server, redactor)) or reads:
            old = offer_of(servers, server) or SavedServer(server.label)
            kept = old.reads | {digest(read): read for read in reads}
            store.save(name, replace(old, address=server.label, reads=kept, **fresh))
    return used


def warnings_about(servers: Servers) -> Iterator[str]:
    for server in (each for each in servers.met.values() if each.label and each.name):
        if not servers.service_of(server):
            advice = "For `check --live`, add the tables that `drift init` prints for it."
            yield f"No service stands for {server.title}. {advice}"
        if _has_changed(servers, server):
            advice = "`drift record --again` renews the turns of other scenarios."
            yield f"The MCP server {server.name} has changed since it was saved. {advice}"


def _has_changed(servers: Servers, server: Server) -> bool:
    saved, fresh = servers.saved.get(server.name), _fields_from(server, Redactor())
    told = fresh.keys() & {"tools", "instructions"}
    return bool(saved and saved.tools) and any(getattr(saved, key) != fresh[key] for key in told)


def _fields_from(server: Server, redactor: Redactor) -> JsonObject:
    fresh: JsonObject = {}
    if said := server.handshake:
        fresh |= {"info": server.info, "capabilities": said.get("capabilities", {})}
        fresh["instructions"] = said.get("instructions") or ""
    if server.offered is not None:
        fresh["tools"] = list(server.offered.values())
    clean: JsonObject = redact_texts(with_placeholders(fresh), redactor)
    return clean


def _pinned(servers: Servers, server: Server) -> SavedServer | None:
    service, pins = servers.service_of(server), servers.pins
    if not service or service.name not in pins.instructions:
        return None
    tools = list(pins.of(service.name).values())
    told = pins.instructions[service.name]
    return SavedServer(server.label, digest([tools, told]), {}, _ONLY_TOOLS, told, tools)


def _unpinned_part(tool: JsonObject) -> JsonObject:
    """Such as `_meta`, by which a framework may choose its tools."""
    return {key: tool[key] for key in tool.keys() - definition_to_json(tool).keys()}
