"""Tools of an MCP server."""

from functools import partial

from mockdrift._transports.base import STRINGS, TEXT, WORDS, Binding, Kind, Transport, either


def _connect(binding: Binding) -> Transport:
    from mockdrift._transports.kinds.mcp.transport import Mcp

    if not (live := binding.live):
        return Mcp(None)
    from mockdrift._transports.kinds.mcp.connection import Connection
    from mockdrift._transports.kinds.mcp.servers import HttpServer, StdioServer

    if "url" in live:
        return Mcp(
            partial(Connection, HttpServer(live["url"], live.get("headers", {}), binding.tokens))
        )
    return Mcp(partial(Connection, StdioServer(live["command"], live.get("env", {}), binding.root)))


KIND = Kind(
    "mcp",
    {"command": WORDS, "env": STRINGS, "url": TEXT, "headers": STRINGS, "token_command": WORDS},
    _connect,
    either("command", "url") | {"dependentSchemas": {"token_command": {"required": ["url"]}}},
    lists_tools=True,
)
