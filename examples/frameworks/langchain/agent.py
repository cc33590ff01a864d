from langchain.agents import create_agent
from tools import TOOLS, Session

from mockdrift.testing import FakeModelProvider, ScriptedTurn

scripted_model = FakeModelProvider.factory(
    ScriptedTurn.calling("get_order", {"order_id": 1001}),
    lambda request: ScriptedTurn.saying("It is {status}.".format(**request.tool_results[-1].value)),
)


def run(question, context):
    with scripted_model():
        agent = create_agent("openai:scripted", TOOLS, context_schema=Session)
        state = agent.invoke({"messages": [question]}, context=Session(**context))
    return state["messages"][-1].text
