"""The SDK's transports, put off until a request needs the real server."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from contextvars import ContextVar
from functools import partial
from types import ModuleType
from typing import Any

from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.mcp import mcp_handler
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches
from mockdrift._traffic.running import RunningCall, running_call

_REFUSAL = {"code": -32603, "message": "mockdrift: a replayed session reaches no server"}
_USUAL_HEADERS = ("accept", "accept-encoding", "connection", "content-type", "user-agent")
_in_transport = ContextVar("mockdrift_mcp_transport", default=False)


def hook_transport(name: str, patches: Patches, module: ModuleType) -> None:
    """Everyone imports these by name, so the generator within each context manager is wrapped."""
    cells = getattr(getattr(module, name, None), "__closure__", None) or ()
    for cell in (cell for cell in cells if inspect.isfunction(cell.cell_contents)):
        patches.wrap(cell, "cell_contents", _connect)


def is_in_a_transport() -> bool:
    """Whether the code that runs here carries a session's messages to its real server."""
    return _in_transport.get()


def link_of(session: Any) -> "Link | None":
    stream = getattr(getattr(session, "_dispatcher", session), "_write_stream", None)
    return getattr(stream, "link", None)


class Link:
    """Stands between a session and its transport. It may outlive the run that made it."""

    def __init__(
        self, address: JsonObject, connect: Callable[[], AbstractAsyncContextManager[Any]]
    ) -> None:
        import anyio

        self.address, self._connect = address, connect
        self.is_open = False
        """Once set, the next message starts the real transport."""
        self.opening = anyio.Lock()
        self.handshake: Any = None
        """The request that was answered in the server's place, and that it must yet hear."""
        self.session_id: Callable[[], str | None] = lambda: None
        self._traffic = RunningCall()
        self._error: BaseException | None = None

    def outage(self) -> Unreachable | None:
        """What went wrong beneath the session, which sees no more than that it was closed."""
        error = self._error
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        failed = Unreachable(f"{type(error).__name__}: {error}") if error else None
        return self._traffic.outage() or failed

    async def carry(self, outbox: Any, inbox: Any) -> None:
        _in_transport.set(True)
        with outbox, inbox, running_call() as self._traffic:
            try:
                async for message in outbox:
                    if self.is_open:
                        return await self._relay(message, outbox, inbox)
                    await _refuse(message, inbox)
            except Exception as error:
                self._error = error

    async def _relay(self, first: Any, outbox: Any, inbox: Any) -> None:
        import anyio

        async def pipe(source: Any, sink: Any, *waiting: Any) -> None:
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                for message in waiting:
                    await sink.send(message)
                async for message in source:
                    await sink.send(message)
            pipes.cancel_scope.cancel()

        async with self._connect() as (read, write, *more), anyio.create_task_group() as pipes:
            self.session_id = next(iter(more), self.session_id)
            pipes.start_soon(pipe, read, inbox)
            pipes.start_soon(pipe, outbox, write, first)


def _connect(transport: Callable[..., Any], *args: Any, **options: Any) -> AsyncIterator[Any]:
    if not ((handler := mcp_handler()) and handler.is_watching()):
        streams: AsyncIterator[Any] = transport(*args, **options)
        return streams
    address = _address_in(inspect.signature(transport).bind(*args, **options).arguments)
    link = Link(address, partial(asynccontextmanager(transport), *args, **options))
    # Only version 1 has this name, and its HTTP transport gives one beside the streams.
    return _stand_in(link, tells_session="GetSessionIdCallback" in transport.__globals__)


async def _stand_in(link: Link, *, tells_session: bool) -> AsyncIterator[Any]:
    import anyio

    write, outbox = anyio.create_memory_object_stream[Any]()
    inbox, read = anyio.create_memory_object_stream[Any]()
    vars(write)["link"] = link
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(link.carry, outbox, inbox)
        with read, write:
            yield (read, write, *[lambda: link.session_id()] * tells_session)


async def _refuse(message: Any, inbox: Any) -> None:
    """What no handler has seen: a request after the run has ended, or one of an extension's."""
    from mcp.types import JSONRPCMessage
    from pydantic import TypeAdapter

    if (sent := message.message.model_dump()).keys() >= {"id", "method"}:
        reply = {"jsonrpc": "2.0", "id": sent["id"], "error": _REFUSAL}
        await inbox.send(type(message)(TypeAdapter(JSONRPCMessage).validate_python(reply)))


def _address_in(given: dict[str, Any]) -> JsonObject:
    if server := given.get("server"):
        command = [server.command, *server.args]
        return {"command": command, "env": server.env or {}, "cwd": str(server.cwd or ".")}
    headers = getattr(given.get("http_client"), "headers", given.get("headers")) or {}
    own = {name: value for name, value in headers.items() if name not in _USUAL_HEADERS}
    return {"url": str(given["url"]), "headers": own}
