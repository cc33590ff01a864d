"""Tools of an MCP server."""

import asyncio
import re
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from mockdrift._core.calls.call import EFFECT_OF_HINT, Call, Description, Effect, Failure
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.contracts.pins import ToolList
from mockdrift._core.protocols.envelopes import failure_in, has_failed
from mockdrift._core.protocols.mcp import declared_effect
from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.outages import Unreachable, check_limits
from mockdrift._transports.base import Target, ToolRequest, Transport
from mockdrift._transports.kinds.mcp.posting import INVALID_PARAMS, SessionLost

if TYPE_CHECKING:  # The SDK takes seconds to import, and an offline check has no use for it.
    from mockdrift._transports.kinds.mcp.connection import Connection

_METHOD_NOT_FOUND = -32601
_WRAPPED_ERROR = re.compile(r"MCP error (-\d+): (.*)", re.DOTALL)
"""How the TypeScript SDK writes a JSON-RPC error into a tool's result."""


class Mcp(Transport):
    def __init__(self, connect: "Callable[[bool], Connection] | None") -> None:
        """`connect` is told whether to open with `initialize`. Offline there is none."""
        self._connect = connect
        self._connection: Connection | None = None
        self._handshake = True
        self._tools: dict[str, JsonObject] = {}
        self._opening = asyncio.Lock()

    async def open(self, cassette: Cassette) -> None:
        async with self._opening:
            if not self._connect or (self._connection and self._connection.is_open):
                return
            await self.close()
            self._connection = self._connect(self._handshake)
            # Old servers may hang or exit on `server/discover`, so it is the second try.
            self._handshake = not self._handshake
            self._tools = await self._connection.list_tools()
            self._handshake = not self._handshake

    def listing(self) -> dict[str, Effect | None]:
        return {name: declared_effect(tool) for name, tool in self._tools.items()}

    def tool_list(self) -> ToolList:
        assert self._connection
        return ToolList(check_limits(self._tools), self._connection.instructions)

    async def describe(self, target: Target, cassette: Cassette) -> Description:
        async def listed() -> JsonObject:
            tool = self._tools.get(str(target))
            if tool is None:
                return {"listed": False}
            reads = (effect := declared_effect(tool)) and effect == "read"
            return {"readOnlyHint": reads, "inputSchema": tool.get("inputSchema")}

        tool = await cassette.through({"mcp": "tools/list", "name": target}, listed)
        effect = EFFECT_OF_HINT.get(tool.get("readOnlyHint"))
        return Description(effect, tool.get("listed", True), tool.get("inputSchema"))

    async def call(self, request: ToolRequest, cassette: Cassette) -> Call:
        name = str(request.target)
        if self._tools.get(name, {}).get("execution", {}).get("taskSupport") == "required":
            raise Unreachable("it runs only as an MCP task, which is not supported", unsent=True)

        async def send() -> JsonObject:
            assert self._connection
            return check_limits(await self._connection.call_tool(name, request.args))

        async def perform() -> JsonObject:
            try:
                return await send()
            except SessionLost:
                await self.open(cassette)
                return await send()

        asked = {"mcp": "tools/call", "name": request.target, "arguments": request.args}
        answer = await cassette.through(asked, perform)
        if error := answer.get("error"):
            failure = Failure(f"jsonrpc_{error['code']}", error["message"], error.get("data"))
            call = Call(request.tool, request.args, error=failure)
            fault = cassette.inconclusive_reason = _fault(error["code"], error["message"], name)
            # A code of the server's own is an answer where it is the recorded one.
            if fault and outcome_of(call, Policy()) == OUTAGE:
                raise Unreachable(fault, retry=True)
            return call
        if has_failed(answer["result"]):
            failure = failure_in(answer["result"])
            if failure.message == f"Error executing tool {name}":
                cassette.inconclusive_reason = (
                    "the server does not say why it failed, so it may be an outage"
                )
            elif wrapped := _WRAPPED_ERROR.match(failure.message):
                cassette.inconclusive_reason = _fault(int(wrapped[1]), wrapped[2], name)
            return Call(request.tool, request.args, error=failure)
        return Call(request.tool, request.args, answer["result"])

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()


def _fault(code: int, message: str, tool: str) -> str | None:
    """Why a JSON-RPC error is no answer of the tool's. Only one about its arguments or name is."""
    if code == INVALID_PARAMS or (code == _METHOD_NOT_FOUND and tool in message):
        return None
    words = textwrap.shorten(message, 300, break_on_hyphens=False)  # Never half a secret.
    return f"the server failed (JSON-RPC error {code}): {words}"
