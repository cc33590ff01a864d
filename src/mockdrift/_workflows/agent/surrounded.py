"""What recording and replay share: MCP sessions, the scripted model and the order of calls."""

from collections.abc import Mapping, Sequence

from mockdrift._config.model import Config, Tool
from mockdrift._core.calls.playback import AgentAnswer, PendingCall, find_unmet
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.calls.turns import in_order_asked
from mockdrift._models.switchboard import SWITCHBOARD
from mockdrift._models.values import ModelReply
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.hooks.mcp.transports import is_in_a_transport
from mockdrift._traffic.running import RunningCall, own_call
from mockdrift._workflows.agent.agent_run import AgentRun
from mockdrift._workflows.agent.mcp.sessions import McpSessions


class SurroundedRun(AgentRun):
    def __init__(
        self, config: Config, scenario: Scenario, *, has_real_tools: bool, is_fresh: bool = False
    ) -> None:
        super().__init__(config, scenario, has_real_tools=has_real_tools, is_fresh=is_fresh)
        self._real_calls: set[RunningCall] = set()
        self.scripted: list[list[str]] = []
        """The tools that each turn of a scripted model asked for."""
        SWITCHBOARD.listeners.append(self._hear)
        self.callback(SWITCHBOARD.listeners.remove, self._hear)
        self.enter_context(intercept(McpSessions(self, self.is_in_a_tool)))

    def begin(self, pending: PendingCall, running: RunningCall) -> None:
        self._real_calls.add(running)

    def is_in_a_tool(self) -> bool:
        """Or in the transport of an MCP session, in a run that may call real tools."""
        return own_call() in self._real_calls or (self.has_real_tools and is_in_a_transport())

    def in_order(self, said: AgentAnswer, asked: Sequence[Sequence[str]]) -> list[str]:
        """The tools that were called. Those that ran side by side take the model's order."""
        names = {tool.target: tool.name for tool in self.config.tools.values() if tool.gets_context}
        turns = [[names.get(name, name) for name in turn] for turn in self.scripted or asked]
        turns = _as_made(turns, self.made, self.servers.called)
        told = said.tools or ()
        made = told if sorted(told) == sorted(self.made) else self.made
        return in_order_asked(made, turns, self.scenario.expected.tool_sequence or ())

    def unmet(self, said: AgentAnswer, asked: Sequence[Sequence[str]]) -> list[str]:
        made = self.in_order(said, asked)
        said = said._replace(tools=made) if sorted(said.tools or ()) == sorted(made) else said
        return list(find_unmet(self.scenario.expected, made, said))

    def _hear(self, reply: ModelReply) -> None:
        self.scripted.append([call.name for call in reply.tool_calls])


def _as_made(
    turns: Sequence[Sequence[str]], made: Sequence[str], served: Mapping[str, Tool]
) -> list[list[str]]:
    """The model may know an MCP server's tool under a prefix that no configuration tells us of."""
    left = [name for name in made if name in served]

    def claim(asked: str) -> str:
        fitting = [name for name in left if asked.endswith(str(served[name].target))]
        name = asked if asked in made else max(fitting, key=len, default=asked)
        if name in left:
            left.remove(name)
        return name

    return [list(map(claim, turn)) for turn in turns]
