from ast import literal_eval

from agents import Agent, Runner
from tools import TOOLS, Session

from mockdrift.testing import FakeModelProvider, ScriptedTurn


def answer(request):
    order = literal_eval(request.tool_results[-1].value)  # The SDK sends a dict as its repr.
    return ScriptedTurn.saying(f"It is {order['status']}.")


scripted_model = FakeModelProvider.factory(
    ScriptedTurn.calling("get_order", {"order_id": 1001}),
    answer,
)
agent = Agent(name="Support", model="scripted", tools=TOOLS)


async def run(question, context):
    with scripted_model():
        result = await Runner.run(agent, question, context=Session(**context))
    return result.final_output
