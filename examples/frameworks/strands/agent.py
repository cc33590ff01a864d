from strands import Agent
from tools import TOOLS

from mockdrift.testing import FakeModelProvider, ScriptedTurn

scripted_model = FakeModelProvider.factory(
    ScriptedTurn.calling("get_order", {"order_id": 1001}),
    lambda request: ScriptedTurn.saying("It is {status}.".format(**request.tool_results[-1].value)),
)


def run(question, context):
    with scripted_model():
        agent = Agent(tools=TOOLS, callback_handler=None)
        return str(agent(question, invocation_state=dict(context)))
