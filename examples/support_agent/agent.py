"""The agent: a tool-calling loop on Anthropic's SDK."""

import json
import os

import anthropic

from examples.support_agent.tools import call_tool

MAX_TURNS = 8
SYSTEM = """You are the support agent of a small shop, and the customer is c-17.
Answer in a sentence or two, with what the tools tell you. Refund only what has shipped; for any
other order, ask the team to cancel it. Customers are in the DynamoDB table `customers` under the
key `id`, and manuals in the S3 bucket `manuals` as `<product>.txt`. The hotline is open from 9 to
17 in Europe/Berlin."""


def tool(name, description, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    tool("get_order", "One order.", order_id="integer"),
    tool("list_orders", "A customer's orders.", customer_id="string"),
    tool("track_parcel", "The scans of an order's parcel.", parcel="string"),
    tool("create_refund", "Refund an order.", order_id="integer"),
    tool("get_customer", "DynamoDB's GetItem.", TableName="string", Key="object"),
    tool("get_manual", "S3's GetObject.", Bucket="string", Key="string"),
    tool("loyalty_discount", "The discount on an order.", order_id="integer"),
    tool("shipping_quote", "The cost of shipping to a two-letter country.", country="string"),
    tool("current_time", "The time in a zone.", timezone="string"),
    tool("notify_team", "Leave a message for the team.", text="string"),
]


def run_agent(question):
    model = os.environ.get("SUPPORT_AGENT_MODEL", "claude-haiku-5-5")
    messages, calls = [{"role": "user", "content": question}], []
    with anthropic.Anthropic() as client:
        for _ in range(MAX_TURNS):
            reply = client.messages.create(
                model=model, max_tokens=1024, system=SYSTEM, tools=TOOLS, messages=messages
            )
            uses = [block for block in reply.content if block.type == "tool_use"]
            if not uses:
                final = "".join(block.text for block in reply.content if block.type == "text")
                return {"final": final, "tool_calls": calls}
            calls += [{"tool": use.name, "args": use.input} for use in uses]
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": [result_of(use) for use in uses]})
    return {"final": "Sorry, I could not finish that.", "tool_calls": calls}


def result_of(use):
    block = {"type": "tool_result", "tool_use_id": use.id}
    try:
        return block | {"content": json.dumps(call_tool(use.name, use.input))}
    except Exception as error:
        return block | {"content": f"Error: {error}", "is_error": True}
