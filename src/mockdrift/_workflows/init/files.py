"""A file or a folder where `init` expects a command: an MCP client's servers, or a mistake."""

import os
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path

import msgspec

from mockdrift._store.files import fault_in, read_json
from mockdrift._workflows.agent.mcp.addresses import settings_of
from mockdrift._workflows.agent.mcp.servers import unused_name
from mockdrift._workflows.init.servers import FoundServer
from mockdrift.errors import MockdriftError


class _Entry(msgspec.Struct):
    """A server, as Claude, Cursor and VS Code configure it."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = msgspec.field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = msgspec.field(default_factory=dict)


def servers_in(word: str, root: Path, taken: Collection[str]) -> list[FoundServer]:
    """Those of a file such as `.mcp.json`, or none if the word names no file and no folder."""
    file, _, name = word.partition(":")
    if not file or shutil.which(word):
        return []
    script = file if name else f"{file.removesuffix('.py')}.py"
    if script.endswith(".py") and os.path.isfile(script):  # noqa: PTH113  (any length will do)
        module = ".".join(part for part in Path(script).with_suffix("").parts if part != "src")
        advice = (
            f"For an agent or its tools, run `drift init {module}:{name or 'NAME'}`; "
            f"for an MCP server, `drift init python {shlex.quote(script)}`."
        )
        raise MockdriftError("is no command and no module:object", file=word, next_step=advice)
    if not os.path.exists(word):  # noqa: PTH110
        return []
    if not (entries := _entries(Path(word))):
        advice = f"Traces need no `init`: run `drift record --from-traces {shlex.quote(word)}`."
        raise MockdriftError("is no command, and names no MCP server", file=word, next_step=advice)
    servers: list[FoundServer] = []
    for title, entry in entries.items():
        own = unused_name(title, [*taken, *(server.name for server in servers)])
        local = {"command": [entry.command, *entry.args], "env": entry.env}
        address = {"url": entry.url, "headers": entry.headers} if entry.url else local
        servers.append(FoundServer(own, settings_of(address, root, own), []))
    return servers


def _entries(path: Path) -> dict[str, _Entry]:
    document = read_json(path) if path.is_file() and path.suffix == ".json" else None
    if not isinstance(document, dict):
        return {}
    try:
        entries = document.get("mcpServers") or document.get("servers") or {}
        return msgspec.convert(entries, dict[str, _Entry])
    except msgspec.ValidationError as error:
        raise fault_in(path, str(error)) from None
