"""The agent. Patterns stand in for a model, so that it needs no account."""

import re

from examples.support_agent import tools

CUSTOMER = "c-17"


def where_is(call, number):
    order = call("get_order", order_id=int(number))
    if "parcel" not in order:
        return f"Order {number} is still {order['status']}."
    events = call("track_parcel", parcel=order["parcel"])
    last = [event["data"] for event in events if event["event"] == "scan"][-1]
    return f"Order {number} was {order['status']}, and last seen in {last['place']}."


def refund(call, number):
    if call("get_order", order_id=int(number))["status"] != "shipped":
        call("notify_team", text=f"Cancel order {number}.")
        return "It has not left yet, so I asked the team to cancel it."
    return f"Your refund is {call('create_refund', order_id=int(number))['state']}."


def discount(call, number):
    offer = call("loyalty_discount", order_id=int(number))
    return f"As a {offer['tier']} customer you save {offer['discount']} {offer['currency']}."


def my_orders(call):
    orders = call("list_orders", customer_id=CUSTOMER)
    return "; ".join(f"{order['order_id']} is {order['status']}" for order in orders)


def my_points(call):
    item = call("get_customer", TableName="customers", Key={"id": {"S": CUSTOMER}})["Item"]
    return f"You have {item['points']['N']} points."


def care(call, product):
    return call("get_manual", Bucket="manuals", Key=f"{product}.txt")["Body"]


def shipping(call, country):
    quote = call("shipping_quote", country=country)
    return f"It costs {quote['price']} and takes {quote['days']} days."


def hotline(call):
    now = call("current_time", timezone="Europe/Berlin")["datetime"]
    return f"It is {now[11:16]} here, and the hotline is open from 9 to 17."


SKILLS = {
    r"where is order (\d+)": where_is,
    r"refund order (\d+)": refund,
    r"discount on order (\d+)": discount,
    r"my orders": my_orders,
    r"points": my_points,
    r"care for my (\w+)": care,
    r"ship to (\w+)": shipping,
    r"hotline": hotline,
}


def run_agent(question, seed=0):
    calls = []

    def call(name, **args):
        calls.append({"tool": name, "args": args})
        return tools.call_tool(name, args)

    final = "I cannot help with that."
    for pattern, skill in SKILLS.items():
        if match := re.search(pattern, question, re.IGNORECASE):
            try:
                final = skill(call, *match.groups())
            except Exception:
                final = "Sorry, I could not find that."
            break
    return {"final": final, "tool_calls": calls}
