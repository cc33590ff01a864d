import os
from dataclasses import dataclass

import httpx
from langchain.tools import ToolRuntime, tool

SHOP = f"http://127.0.0.1:{os.environ.get('SHOP_PORT', '8765')}"


@dataclass
class Session:
    customer: str


@tool
def get_order(order_id: int, runtime: ToolRuntime[Session]) -> dict:
    """Look up one of the customer's orders."""
    url = f"{SHOP}/{runtime.context.customer}/{order_id}.json"
    return httpx.get(url).raise_for_status().json()


TOOLS = [get_order]
