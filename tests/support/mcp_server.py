"""An MCP server on either version of the SDK: `mcp_server.py RELEASE [http]`."""

import os
import subprocess
import sys
import time
from pathlib import Path

from mcp.types import ToolAnnotations

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

server, release = MCPServer("shop"), sys.argv[1]
reads = server.tool(annotations=ToolAnnotations(readOnlyHint=True))


@reads
def stock(sku: str) -> list[dict]:
    if release == "hangs":
        child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
        with Path("pids").open("a") as pids:
            print(os.getpid(), child.pid, file=pids)
        time.sleep(600)
    if sku == "none":
        raise ValueError("No such product")
    return [{"sku": sku, "left": "3" if release == "2" else 3}]


@server.tool(annotations=ToolAnnotations(destructiveHint=True))
def zap() -> str:
    Path("called").touch()
    return "done"


@server.tool()
def unmarked() -> str:
    Path("called").touch()
    return "done"


if release == "2":

    @server.tool(annotations=ToolAnnotations(readOnlyHint=False))
    def reserve(product: str) -> str:
        return product

else:

    @server.tool(annotations=ToolAnnotations(readOnlyHint=False))
    def reserve(sku: str) -> str:
        return sku

    @reads
    def legacy() -> str:
        return "still here"


if sys.argv[2:]:
    import socket

    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
