"""An MCP server on standard input and output."""

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("shop", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def get_order(order_id: int):
    if order_id != 1:
        raise LookupError("No such order")
    return {"id": 1, "status": "shipped"}


@server.tool()
def list_skus(count: int) -> list[str]:
    return ["kettle", "mug"][:count]


server.run()
