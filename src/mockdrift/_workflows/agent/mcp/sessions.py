"""The handler that answers an agent's MCP requests, or sends them and notes what comes back."""

import shlex
import sys
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from mockdrift._config.effects import hint_of
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.playback import PendingCall, UnrecordedCall
from mockdrift._core.calls.policy import Policy
from mockdrift._core.protocols.envelopes import is_envelope
from mockdrift._core.protocols.mcp import call_of, reply_to
from mockdrift._core.values.json import JsonObject, preview
from mockdrift._traffic.mcp import HANDSHAKES, McpHandler, McpRequest
from mockdrift._traffic.outages import Unreachable, check_limits
from mockdrift._traffic.running import running_call
from mockdrift._workflows.agent.agent_run import AgentRun
from mockdrift._workflows.agent.mcp.offers import offer_of, recorded_offer
from mockdrift._workflows.agent.mcp.replies import EMPTY_RESULT_METHODS, Replies
from mockdrift._workflows.agent.mcp.servers import Server

_READS = ("/list", "resources/read", "prompts/get", "completion/complete")


class McpSessions(McpHandler):
    def __init__(self, run: AgentRun, is_in_a_tool: Callable[[], bool]) -> None:
        self._run, self._servers, self._is_in_a_tool = run, run.servers, is_in_a_tool
        volatile = run.config.agent.volatile if run.config.agent else ()
        self._replies = Replies(run.scenario.surroundings.servers, volatile)
        self._under_way: list[McpRequest] = []

    def is_watching(self) -> bool:
        return not self._is_in_a_tool()

    async def reply(self, request: McpRequest) -> JsonObject:
        __tracebackhide__ = True
        is_call = request.method == "tools/call"
        with self._run.keeping_faults():
            if self._is_in_a_tool() or (is_call and self._is_forwarded(request)):
                return await request.send()
            if is_call:
                return await self._call(self._servers.at(request.address), request)
            if not request.address:  # It is connected already, or in this process.
                return await request.send()
            return await self._read(self._servers.at(request.address), request)

    def _is_forwarded(self, request: McpRequest) -> bool:
        """FastMCP joins several servers by one in this process, which passes each call on."""
        name, args = request.params["name"], request.params.get("arguments")
        outer = (each.params for each in self._under_way if request.address and not each.address)
        return any(each["name"].endswith(name) and each.get("arguments") == args for each in outer)

    async def _call(self, server: Server, request: McpRequest) -> JsonObject:
        __tracebackhide__ = True
        run, target = self._run, request.params["name"]
        if self._servers.is_fresh:  # Its tools tell which service it is.
            await self._list(server, request)
        tool = self._servers.tool(server, target, run.python_tools)
        args, now = request.params.get("arguments", {}), datetime.now().astimezone()
        pending = PendingCall(tool.name, args, at=now)
        if run.may_go_live(pending):
            await self._list(server, request)
            pinned = self._servers.pins.of(tool.service.name) if tool.service else {}
            run.hints[tool.name] = hint_of(server.listed.get(target), pinned.get(str(tool.target)))
        offer = offer_of(self._servers, server)
        definition = next((t for t in (offer and offer.tools) or () if t["name"] == target), {})
        if recorded := run.take(pending, definition.get("inputSchema", {}).get("properties", {})):
            # A whole result says for itself whether it had structured content.
            return reply_to(recorded, {} if is_envelope(recorded.result) else definition)
        return await self._send_call(pending, request)

    async def _send_call(self, pending: PendingCall, request: McpRequest) -> JsonObject:
        self._under_way.append(request)
        try:
            with running_call() as running, self._waiting_for(pending.tool):
                self._run.begin(pending, running)
                reply = check_limits(await request.send())
                if "result" in reply and "content" not in reply["result"]:
                    raise Unreachable("it started a task or asked for input, which is unsupported")
        finally:
            self._under_way.remove(request)
        self._run.settle(pending, call_of(pending.tool, pending.args, reply), None)
        return reply

    async def _list(self, server: Server, request: McpRequest) -> None:
        """Have the real server list its tools: no saved list is trusted on their effects."""
        if request.params["name"] not in server.listed:
            with self._waiting_for(server.title):
                server.listed |= await request.list_tools()
        if not request.address:
            server.offered = server.listed

    async def _read(self, server: Server, request: McpRequest) -> JsonObject:
        __tracebackhide__ = True
        method, servers, is_real = request.method, self._servers, self._run.has_real_tools
        params = {key: value for key, value in request.params.items() if key != "_meta"}
        offer = None if servers.is_fresh else offer_of(servers, server)
        recorded = servers.scenario.surroundings
        if not (offer or is_real or recorded.servers or recorded.turns):
            is_real = self._predates_saved_servers()
            offer = None if is_real else recorded_offer(servers, server)
        if offer and (reply := self._replies.reply(server.name, offer, method, params)):
            return reply
        if method in EMPTY_RESULT_METHODS and is_real:
            return await request.send()
        if method not in HANDSHAKES and not method.endswith(_READS):
            raise UnrecordedCall(f"the MCP request {method} can be neither recorded nor replayed")
        if not is_real:
            asked = f"{method} {preview(params)}" if offer else "session"
            again = f"drift record --again {shlex.quote(servers.scenario.path)}"
            raise UnrecordedCall(f"unrecorded {asked} with {server.title}\nNext: {again}")
        with self._waiting_for(server.title):
            _note(server, method, params, reply := check_limits(await request.send()))
        return reply

    def _predates_saved_servers(self) -> bool:
        """Whether the scenario may be of a release that let the real server list its tools."""
        agent = self._run.config.agent
        is_wrapped = "langchain_mcp_adapters" in sys.modules and not self._servers.services
        return not agent or bool(agent.seam) or is_wrapped

    @contextmanager
    def _waiting_for(self, who: str) -> Iterator[None]:
        try:
            yield
        except Unreachable as outage:
            raise Unreachable(f"{who} met an outage: {outage.reason}") from None
        except CancelledError:
            self._run.faults.append(f"{who} met an outage: the agent gave up waiting for it")
            raise


def _note(server: Server, method: str, params: JsonObject, reply: JsonObject) -> None:
    result = reply.get("result")
    if result is None and method != "server/discover":
        is_vital = method in ("initialize", "tools/list")
        if is_vital or outcome_of(call_of(method, params, reply), Policy()) == OUTAGE:
            raise Unreachable(f"{method} failed: {reply['error']['message']}")
    if method in HANDSHAKES:
        server.handshake = result
    elif result and method == "tools/list":
        tools = {tool["name"]: tool for tool in result["tools"]}
        server.offered, server.listed = (server.offered or {}) | tools, server.listed | tools
    else:
        server.reads.append({"method": method, "params": params, **reply})
