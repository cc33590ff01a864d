"""A session with an MCP server, on version 1 or 2 of the SDK."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from pydantic import ValidationError

from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.kinds.mcp.posting import Broken
from mockdrift._transports.kinds.mcp.servers import IS_V2, Server, sdk

_ProtocolError = sdk.MCPError if IS_V2 else sdk.McpError
_CLOSED = (-32000, "Connection closed")


class Connection:
    """The SDK's contexts must be left by the task that entered them, so one task holds them."""

    def __init__(self, server: Server, handshake: bool) -> None:
        self._server = server
        self._session: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._done = asyncio.Event()
        self._holder = asyncio.create_task(self._hold(handshake))
        self._asking: set[asyncio.Task[JsonObject]] = set()
        self.is_open, self.instructions = False, ""

    async def list_tools(self) -> dict[str, JsonObject]:
        async def pages(session: Any) -> JsonObject:
            tools: JsonObject = {}
            cursors: list[str | None] = [None]
            while len(cursors) == len(set(cursors)):
                params = sdk.types.PaginatedRequestParams(cursor=cursors[-1])
                page = _dump(await session.list_tools(params=params))
                tools |= {tool["name"]: tool for tool in page["tools"]}
                cursors.append(page.get("nextCursor"))
            return tools

        tools = await self._ask(pages)
        self.is_open = True
        return tools

    async def call_tool(self, name: str, args: JsonObject) -> JsonObject:
        """The `result` or the `error` of the reply."""

        async def call(session: Any) -> JsonObject:
            # The SDK's own `call_tool` raises on a result that breaks the server's output schema.
            params = sdk.types.CallToolRequestParams(name=name, arguments=args)
            request = sdk.types.CallToolRequest(params=params)
            try:
                reply = await session.send_request(
                    request if IS_V2 else sdk.types.ClientRequest(request), sdk.types.CallToolResult
                )
            except _ProtocolError as error:
                code, message = error.error.code, error.error.message
                if (code, message) == _CLOSED or self._server.refusal(message):
                    raise
                return {"error": _dump(error.error)}
            result = _dump(reply)
            kept = ("content", "structuredContent", "isError")
            return {"result": {key: result[key] for key in kept if key in result}}

        return await self._ask(call)

    async def close(self) -> None:
        """Calls that are under way may end first: the server may have taken them."""
        if under_way := [task for task in self._asking if not task.cancelling()]:
            await asyncio.wait(under_way)
        self._done.set()
        if not self._session.done():
            self._holder.cancel()
        await asyncio.wait([self._holder], timeout=10)

    async def _ask(self, question: Callable[[Any], Awaitable[JsonObject]]) -> JsonObject:
        async def ask() -> JsonObject:
            return await question(await asyncio.shield(self._session))

        asking = asyncio.create_task(ask())
        self._asking.add(asking)
        asking.add_done_callback(self._asking.discard)
        try:
            await asyncio.wait([asking, self._holder], return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()
        error = asking.exception() if asking.done() else self._holder.result()
        if asking.done() and not error:
            return asking.result()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ValidationError):
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise Unreachable("the server's answer is not valid MCP" + f" at {place}" * bool(place))
        refusal = self._server.refusal(str(error))
        if not refusal or isinstance(refusal, Broken):
            self.is_open = False
        error = refusal or error or EOFError()
        raise error if isinstance(error, Unreachable) else self._server.trouble(error)

    async def _hold(self, handshake: bool) -> Exception | None:
        try:
            async with _session(self._server, handshake) as (session, instructions):
                self.instructions = instructions or ""
                self._session.set_result(session)
                await self._done.wait()
        except Exception as error:
            return error
        return None


@asynccontextmanager
async def _session(server: Server, handshake: bool) -> AsyncIterator[tuple[Any, str | None]]:
    """With the server's instructions."""
    if IS_V2:
        async with sdk.Client(server.streams(), mode="legacy" if handshake else "auto") as client:
            yield client.session, client.instructions
    else:
        async with server.streams() as streams, sdk.ClientSession(*streams) as session:
            yield session, (await session.initialize()).instructions


def _dump(model: Any) -> JsonObject:
    dump: JsonObject = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return dump
