from pydantic_ai import Agent
from tools import TOOLS, Session

from mockdrift.testing import FakeModelProvider, ScriptedTurn

scripted_model = FakeModelProvider.factory(
    ScriptedTurn.calling("get_order", {"order_id": 1001}),
    lambda request: ScriptedTurn.saying("It is {status}.".format(**request.tool_results[-1].value)),
)


def run(question, context):
    with scripted_model():
        agent = Agent("openai:scripted", deps_type=Session, toolsets=[TOOLS])
        return agent.run_sync(question, deps=Session(**context)).output
