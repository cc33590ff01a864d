"""A session's requests, in the task that makes them."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.hooks.mcp.transports import link_of
from mockdrift._traffic.mcp import McpHandler, McpRequest, mcp_handler
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches

_NO_ANSWER = ("Connection closed", "Session terminated", "Timed out while waiting for response")
"""The errors that the SDK itself makes up."""
_sending: ContextVar[object] = ContextVar("mockdrift_mcp_session", default=None)
_replayed: ContextVar[object] = ContextVar("mockdrift_mcp_result", default=None)


def hook_session(patches: Patches, module: ModuleType) -> None:
    for name, around in _WRAPPERS.items():
        if hasattr(module.ClientSession, name):
            patches.wrap(module.ClientSession, name, around)


async def _send_request(
    send: Any, session: Any, request: Any, result_type: Any, *args: Any, **options: Any
) -> Any:
    from pydantic import TypeAdapter

    perform = partial(send, session, request, result_type, *args, **options)
    if not (handler := _handler_of(session)):
        return await perform()
    sent = request.model_dump(mode="json", by_alias=True, exclude_none=True)
    pending = _SessionRequest(session, perform)
    result = await pending.ask(handler, sent["method"], sent.get("params", {}))
    adapter = result_type if isinstance(result_type, TypeAdapter) else TypeAdapter(result_type)
    typed = adapter.validate_python(result)
    if not pending.is_sent:
        _replayed.set(typed)
        if sent["method"] == "initialize" and (link := link_of(session)):
            link.handshake = perform
    return typed


async def _send_discover(send: Any, session: Any, version: str) -> Any:
    """How version 2 opens. It falls back on `initialize` if this is refused."""
    perform = partial(send, session, version)
    if not (handler := _handler_of(session)):
        return await perform()
    return await _SessionRequest(session, perform).ask(handler, "server/discover", {})


async def _validate(validate: Any, session: Any, name: str, result: Any) -> None:
    """A refreshed recording is newer than the saved `outputSchema`, and must not be refused."""
    if result is not _replayed.get():
        await validate(session, name, result)


def _handler_of(session: Any) -> McpHandler | None:
    handler = None if _sending.get() is session else mcp_handler()
    return handler if handler and (link_of(session) or handler.is_watching()) else None


_WRAPPERS: dict[str, Callable[..., Any]] = {
    "send_request": _send_request,
    "send_discover": _send_discover,
    "validate_tool_result": _validate,
    "_validate_tool_result": _validate,
}


@dataclass
class _SessionRequest:
    session: Any
    perform: Callable[[], Awaitable[Any]]
    is_sent: bool = False

    async def ask(self, handler: McpHandler, method: str, params: JsonObject) -> Any:
        link, sdk = link_of(self.session), import_module("mcp")
        address = link.address if link else None
        request = McpRequest(address, method, params, self._send, self._list_tools)
        if "result" in (reply := await handler.reply(request)):
            return reply["result"]
        error = sdk.ErrorData(**reply["error"])
        raise sdk.MCPError.from_error_data(error) if hasattr(sdk, "Client") else sdk.McpError(error)

    async def _send(self) -> JsonObject:
        self.is_sent = True
        return await self._on_real_server(self.perform)

    async def _list_tools(self) -> dict[str, JsonObject]:
        tools: dict[str, JsonObject] = {}
        cursors: list[str | None] = [None]
        while len(cursors) == len(set(cursors)):
            params = import_module("mcp.types").PaginatedRequestParams(cursor=cursors[-1])
            reply = await self._on_real_server(partial(self.session.list_tools, params=params))
            if "error" in reply:
                raise Unreachable(f"it does not list its tools: {reply['error']['message']}")
            tools |= {tool["name"]: tool for tool in reply["result"]["tools"]}
            cursors.append(reply["result"].get("nextCursor"))
        return tools

    async def _on_real_server(self, perform: Callable[[], Awaitable[Any]]) -> JsonObject:
        link, token = link_of(self.session), _sending.set(self.session)
        try:
            await self._open()
            return {"result": _dump(await perform())}
        except Exception as failure:
            error = getattr(failure, "error", None)
            if type(error).__name__ == "ErrorData" and not str(failure).startswith(_NO_ANSWER):
                return {"error": _dump(error)}
            cause = f"{type(failure).__name__}: {failure}".removesuffix(": ")
            raise (link and link.outage()) or Unreachable(cause) from failure
        finally:
            _sending.reset(token)

    async def _open(self) -> None:
        """Bring the real server to where the session takes it to be."""
        if not (link := link_of(self.session)):
            return
        async with link.opening:
            link.is_open = True
            if link.handshake:
                await link.handshake()
                link.handshake, sdk = None, import_module("mcp")
                done = sdk.InitializedNotification()
                await self.session.send_notification(
                    done if hasattr(sdk, "Client") else sdk.ClientNotification(done)
                )


def _dump(model: Any) -> Any:
    """As the server spelt it."""
    if isinstance(model, dict):
        return model
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)
