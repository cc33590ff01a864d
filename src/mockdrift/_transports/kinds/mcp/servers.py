"""The two ways to reach an MCP server, stdio and streamable HTTP, on either version of the SDK."""

import importlib
import inspect
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

from mockdrift._core.values.json import MAX_BYTES
from mockdrift._traffic.outages import Unreachable, outage_of_status
from mockdrift._transports import processes
from mockdrift._transports.tokens import Tokens

# The two versions differ in their types, so neither's are of use.
sdk: Any = importlib.import_module("mcp")
IS_V2 = hasattr(sdk, "Client")
logging.getLogger("mcp").addHandler(logging.NullHandler())

# The SDK keeps the server's process to itself, and leaves its children behind. So the server
# says who it is before it becomes itself.
_LAUNCHER = """
import os, sys
with open(sys.argv[1], "w") as file:
    file.write(str(os.getpid()))
os.execvp(sys.argv[2], sys.argv[2:])
"""


class Server(Protocol):
    @property
    def refusal(self) -> Unreachable | None:
        """An outage on this connection, which the SDK reports as an error of the tool's."""
        return None

    def streams(self) -> AbstractAsyncContextManager[Any]:
        """A new connection."""

    def trouble(self, error: BaseException) -> Unreachable:
        """Why the connection failed, as far as it is known."""


class StdioServer(Server):
    def __init__(self, command: Sequence[str], env: Mapping[str, str], folder: Path) -> None:
        self._command, self._env, self._folder = command, env, folder
        self._last_words: Callable[[], str] = str

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        program = self._command[0]
        if not shutil.which(
            self._folder / program if os.sep in program else program, path=self._env.get("PATH")
        ):
            raise Unreachable(f"cannot run {program}: there is no such program")
        with tempfile.NamedTemporaryFile() as pid, tempfile.TemporaryFile() as log:
            launch = sdk.StdioServerParameters(
                command=sys.executable,
                args=["-I", "-S", "-c", _LAUNCHER, pid.name, *self._command],
                env=dict(self._env),
                cwd=self._folder,
            )
            self._last_words = lambda: processes.last_words(log)
            try:
                async with sdk.stdio_client(launch, errlog=log) as streams:
                    yield streams
            finally:
                words = processes.last_words(log)
                self._last_words = lambda: words
                if leader := pid.read():
                    await processes.end_group(int(leader))

    def trouble(self, error: BaseException) -> Unreachable:
        return Unreachable(
            f"{self._command[0]} stopped{self._last_words() or f': {error}'}", retry=True
        )


class HttpServer(Server):
    def __init__(self, url: str, headers: Mapping[str, str], tokens: Tokens | None) -> None:
        self._url, self._headers, self._tokens = url, headers, tokens
        self._refusals: dict[bytes, Unreachable] = {}
        """By request, since calls overlap. Only its own success, on a new token, clears one."""

    @property
    def refusal(self) -> Unreachable | None:
        return next(iter(self._refusals.values()), None)

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        self._refusals.clear()
        httpx = importlib.import_module("httpx2" if IS_V2 else "httpx")
        connect = importlib.import_module("mcp.client.streamable_http").streamable_http_client
        sized = "max_sse_event_size" in inspect.signature(connect).parameters
        hooks = {"response": [self._watch]}
        auth = self._tokens and self._tokens.auth(httpx)
        async with (
            httpx.AsyncClient(
                headers=self._headers, auth=auth, timeout=None, event_hooks=hooks
            ) as client,
            connect(
                self._url, http_client=client, **{"max_sse_event_size": MAX_BYTES} if sized else {}
            ) as streams,
        ):
            yield streams[:2]

    def trouble(self, error: BaseException) -> Unreachable:
        name = type(error).__name__
        cause = name if "Protocol" in name else str(error) or repr(error)
        return self.refusal or Unreachable(f"no answer from the MCP server: {cause}", retry=True)

    async def _watch(self, response: Any) -> None:
        """The SDK turns every bad status into one internal error, and hides which it was."""
        if response.request.method != "POST":
            return
        asked, status = await response.request.aread(), response.status_code
        if outage := outage_of_status(status, response.headers):
            self._refusals[asked] = outage
        elif "html" in response.headers.get("content-type", ""):
            page = Unreachable(f"the URL answers with an HTML page (HTTP {status}), not MCP")
            self._refusals[asked] = page
            raise page
        else:
            self._refusals.pop(asked, None)
