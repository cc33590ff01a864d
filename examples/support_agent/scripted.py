"""The agent on a scripted model, as the scenarios run it.

Each script is a generator that yields a tool call and is sent its result, so the answer depends on
what the tools returned, as a real model's would.
"""

import os
import re

from examples.support_agent import agent
from mockdrift.testing import FakeModelProvider, ScriptedTurn

CUSTOMER = "c-17"


def where_is(number):
    order = yield "get_order", {"order_id": int(number)}
    if "parcel" not in order:
        return f"Order {number} is still {order['status']}."
    events = yield "track_parcel", {"parcel": order["parcel"]}
    last = [event["data"] for event in events if event["event"] == "scan"][-1]
    return f"Order {number} was {order['status']}, and last seen in {last['place']}."


def refund(number):
    order = yield "get_order", {"order_id": int(number)}
    if order["status"] != "shipped":
        yield "notify_team", {"text": f"Cancel order {number}."}
        return "It has not left yet, so I asked the team to cancel it."
    made = yield "create_refund", {"order_id": int(number)}
    return f"Your refund is {made['state']}."


def discount(number):
    offer = yield "loyalty_discount", {"order_id": int(number)}
    return f"As a {offer['tier']} customer you save {offer['discount']} {offer['currency']}."


def my_orders():
    orders = yield "list_orders", {"customer_id": CUSTOMER}
    return "; ".join(f"{order['order_id']} is {order['status']}" for order in orders)


def my_points():
    found = yield "get_customer", {"TableName": "customers", "Key": {"id": {"S": CUSTOMER}}}
    return f"You have {found['Item']['points']['N']} points."


def care(product):
    manual = yield "get_manual", {"Bucket": "manuals", "Key": f"{product}.txt"}
    return manual["Body"]


def shipping(country):
    quote = yield "shipping_quote", {"country": country}
    return f"It costs {quote['price']} and takes {quote['days']} days."


def hotline():
    now = yield "current_time", {"timezone": "Europe/Berlin"}
    return f"It is {now['datetime'][11:16]} here, and the hotline is open from 9 to 17."


SCRIPTS = {
    r"where is order (\d+)": where_is,
    r"refund order (\d+)": refund,
    r"discount on order (\d+)": discount,
    r"my orders": my_orders,
    r"points": my_points,
    r"care for my (\w+)": care,
    r"ship to (\w+)": shipping,
    r"hotline": hotline,
}


def model_for(question):
    matches = ((re.search(pattern, question, re.I), script) for pattern, script in SCRIPTS.items())
    steps = next((script(*match.groups()) for match, script in matches if match), None)

    def turn(request):
        if steps is None:
            return ScriptedTurn.saying("I cannot help with that.")
        try:
            name, args = steps.send(
                request.tool_results[-1].value if request.tool_results else None
            )
        except StopIteration as end:
            return ScriptedTurn.saying(end.value)
        except (KeyError, TypeError):  # An error's text, or a result that lacks what is needed.
            return ScriptedTurn.saying("Sorry, I could not find that.")
        if name not in request.tools:
            return ScriptedTurn.saying("Sorry, I have no tool for that.")
        return ScriptedTurn.calling(name, args)

    return FakeModelProvider(*[turn] * agent.MAX_TURNS)


def run_agent(question):
    if os.environ.get("SUPPORT_AGENT_MODEL"):
        return agent.run_agent(question)
    with model_for(question):
        return agent.run_agent(question)
