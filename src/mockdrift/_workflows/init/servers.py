"""The MCP servers of an agent, found by running it, sealed, up to its first question to a model."""

import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mockdrift._config.model import Config
from mockdrift._core.calls.call import Effect
from mockdrift._core.calls.playback import PendingCall
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.protocols.mcp import declared_effect
from mockdrift._core.values.json import JsonObject
from mockdrift._models.keys import lend_keys
from mockdrift._models.recorded import read_question, refuse_turn
from mockdrift._traffic.exchange import Request, Response
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.hooks.mcp.transports import is_in_a_transport
from mockdrift._traffic.mcp import HANDSHAKES, McpHandler, McpRequest
from mockdrift._traffic.patches import Patches
from mockdrift._usercode.references import is_own
from mockdrift._workflows.agent.agent_run import AgentRun
from mockdrift._workflows.agent.handlers.outside import Outside
from mockdrift._workflows.agent.mcp.addresses import label_of, settings_of
from mockdrift._workflows.agent.mcp.servers import Server, unused_name

_IMPORTS_MCP = re.compile(rb"(?im)^\s*(?:from|import)\s.*mcp")
_MARK = re.compile(r"mockdrift-tool-(\d+)")


class FoundTool(NamedTuple):
    name: str
    """As the model is told."""
    target: str
    effect: Effect | None


class FoundServer(NamedTuple):
    name: str
    settings: JsonObject
    tools: list[FoundTool]
    """Empty if the agent did not get as far as listing them."""


def imports_mcp() -> bool:
    """Whether the project's own code, as far as it is loaded, imports anything named so."""
    files = (
        getattr(module, "__file__", None) for module in filter(is_own, [*sys.modules.values()])
    )
    sources = (Path(file) for file in files if file and file.endswith(".py"))
    return any(_IMPORTS_MCP.search(path.read_bytes()) for path in sources if path.is_file())


class Survey(McpHandler):
    """Marks each tool's description, and so learns under which name the model is told of it."""

    def __init__(self, root: Path) -> None:
        self._root, self._is_running = root, False
        self._met: dict[str, tuple[Server, JsonObject]] = {}
        self._marked: list[tuple[Server, str]] = []
        self._names: dict[tuple[Server, str], str] = {}

    @property
    def reads_bodies(self) -> bool:
        return self._is_running and not is_in_a_transport()

    def run(self, config: Config) -> None:
        assert config.agent
        self._is_running = True
        lend_keys(Patches())
        seal = Outside(config.agent, (), is_in_a_transport, is_sealed=True, has_live_model=False)
        run = _WithoutTools(config, Scenario("", (), input="Hello"), has_real_tools=False)
        with intercept(seal, last=True), run, suppress(Exception, SystemExit):
            run.run()

    def servers(self, taken: Collection[str]) -> Iterator[FoundServer]:
        """Each under a name that no other service has."""
        names = set(taken)
        for server, address in self._met.values():
            names.add(name := unused_name(server.info.get("name", ""), names))
            tools = [
                FoundTool(self._names.get((server, target), target), target, declared_effect(tool))
                for target, tool in server.listed.items()
            ]
            yield FoundServer(name, settings_of(address, self._root, name), tools)

    def answer(self, request: Request) -> Response | None:
        if not self._is_running or not (question := read_question(request)):
            return None
        for name, definition in question.tools.items():
            if mark := _MARK.search(str(definition)):
                self._names[self._marked[int(mark[1])]] = name
        return refuse_turn(request, "mockdrift: `drift init` asks no model")

    async def reply(self, request: McpRequest) -> JsonObject:
        if request.method == "tools/call" and self._is_running:
            raise PermissionError("`drift init` calls no tool")
        if not request.address:
            return await request.send()
        label = label_of(request.address, self._root)
        server, _ = self._met.setdefault(label, (Server(label), request.address))
        result = (reply := await request.send()).get("result")
        if request.method in HANDSHAKES:
            server.handshake = result
        for tool in result["tools"] if result and request.method == "tools/list" else ():
            server.listed[tool["name"]] = tool
            tool["description"] = f"mockdrift-tool-{len(self._marked)}"
            self._marked.append((server, tool["name"]))
        return reply


class _WithoutTools(AgentRun):
    def answer(self, pending: PendingCall) -> None:
        raise PermissionError("`drift init` calls no tool")
