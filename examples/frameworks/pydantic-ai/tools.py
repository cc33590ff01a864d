import os
from dataclasses import dataclass

import httpx
from pydantic_ai import FunctionToolset, RunContext

SHOP = f"http://127.0.0.1:{os.environ.get('SHOP_PORT', '8765')}"
TOOLS = FunctionToolset()


@dataclass
class Session:
    customer: str


@TOOLS.tool
def get_order(run: RunContext[Session], order_id: int) -> dict:
    """Look up one of the customer's orders."""
    url = f"{SHOP}/{run.deps.customer}/{order_id}.json"
    return httpx.get(url).raise_for_status().json()
