"""The agent's tools. `call_tool` is the one way to them, and what tests replace."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import boto3
import httpx


def call_tool(name, args):
    return TOOLS[name](**args)


def shop(method, path, **request):
    url = os.environ.get("SHOP_URL", "http://127.0.0.1:8642")
    return httpx.request(method, url + path, **request).raise_for_status()


def get_order(order_id):
    return shop("GET", f"/orders/{order_id}").json()


def list_orders(customer_id):
    return shop("GET", "/orders", params={"customer_id": customer_id}).json()


def track_parcel(parcel):
    lines = shop("GET", f"/parcels/{parcel}/events").text.splitlines()
    names = [line.removeprefix("event: ") for line in lines if line.startswith("event: ")]
    data = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    return [{"event": name, "data": fields} for name, fields in zip(names, data, strict=True)]


def create_refund(order_id):
    return shop("POST", "/refunds", json={"order_id": order_id}).json()


def get_customer(**keywords):
    return {"Item": boto3.client("dynamodb").get_item(**keywords).get("Item")}


def get_manual(**keywords):
    answer = boto3.client("s3").get_object(**keywords)
    return {"ContentLength": answer["ContentLength"], "Body": answer["Body"].read().decode()}


def loyalty_discount(order_id):
    """Our own logic, on top of two services."""
    order = get_order(order_id)
    table = boto3.resource("dynamodb").Table("customers")
    customer = table.get_item(Key={"id": order["customer_id"]})["Item"]
    total = sum(item["price"] * item["quantity"] for item in order["items"])
    return {"tier": customer["tier"], "discount": round(total * 0.1, 2), "currency": "EUR"}


def shipping_quote(country):
    command = [sys.executable, Path(__file__).with_name("quote.py"), country]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def current_time(timezone):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def ask():
        server = StdioServerParameters(command="mcp-server-time")
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.call_tool("get_current_time", {"timezone": timezone})

    return json.loads(asyncio.run(ask()).content[0].text)


def notify_team(text):
    print(text, file=sys.stderr)


TOOLS = {
    tool.__name__: tool
    for tool in (
        *(get_order, list_orders, track_parcel, create_refund, get_customer, get_manual),
        *(loyalty_discount, shipping_quote, current_time, notify_team),
    )
}
