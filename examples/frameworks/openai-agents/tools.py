import os
from dataclasses import dataclass

import httpx
from agents import RunContextWrapper, function_tool

SHOP = f"http://127.0.0.1:{os.environ.get('SHOP_PORT', '8765')}"


@dataclass
class Session:
    customer: str


@function_tool
def get_order(run: RunContextWrapper[Session], order_id: int) -> dict:
    """Look up one of the customer's orders."""
    url = f"{SHOP}/{run.context.customer}/{order_id}.json"
    return httpx.get(url).raise_for_status().json()


TOOLS = [get_order]
