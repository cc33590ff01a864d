import os

import httpx
from strands import ToolContext, tool

SHOP = f"http://127.0.0.1:{os.environ.get('SHOP_PORT', '8765')}"


@tool(context=True)
def get_order(order_id: int, tool_context: ToolContext) -> dict:
    """Look up one of the customer's orders."""
    url = f"{SHOP}/{tool_context.invocation_state['customer']}/{order_id}.json"
    return httpx.get(url).raise_for_status().json()


TOOLS = [get_order]
