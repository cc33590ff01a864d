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
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from mockdrift._core.values.json import MAX_BYTES
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports import processes
from mockdrift._transports.clients import new_client
from mockdrift._transports.kinds.mcp.posting import Poster
from mockdrift._transports.tls import Tls
from mockdrift._transports.tokens import Tokens

# The two versions differ in their types, so neither's are of use.
sdk: Any = importlib.import_module("mcp")
IS_V2 = hasattr(sdk, "Client")
logging.getLogger("mcp").addHandler(logging.NullHandler())

# The SDK keeps the server's process to itself, and leaves its children behind. So this launcher
# writes down its process id, and then execs the server.
_LAUNCHER = """
import os, sys
with open(sys.argv[1], "w") as file:
    file.write(str(os.getpid()))
os.execvp(sys.argv[2], sys.argv[2:])
"""


class Server(Protocol):
    def refusal(self, message: str) -> Unreachable | None:
        """The outage that a JSON-RPC error stands for, if the error is of our own making."""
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
    def __init__(
        self, url: str, headers: Mapping[str, str], tokens: Tokens | None, tls: Tls
    ) -> None:
        self._url, self._headers, self._tokens, self._tls = url, headers, tokens, tls
        self._httpx = importlib.import_module("httpx2" if IS_V2 else "httpx")
        self._poster = Poster(self._httpx, tls)

    def refusal(self, message: str) -> Unreachable | None:
        return self._poster.refusals.get(message)

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        connect = importlib.import_module("mcp.client.streamable_http").streamable_http_client
        sized = "max_sse_event_size" in inspect.signature(connect).parameters
        client = new_client(
            self._httpx.AsyncClient,
            headers=self._headers,
            auth=self._tokens and self._tokens.auth(self._httpx),
            verify=self._tls.context or True,
        )
        client.send = partial(self._poster.send, client.send)
        async with (
            client,
            connect(
                self._url, http_client=client, **{"max_sse_event_size": MAX_BYTES} if sized else {}
            ) as streams,
        ):
            yield streams[:2]

    def trouble(self, error: BaseException) -> Unreachable:
        name = type(error).__name__
        cause = name if "Protocol" in name else str(error) or repr(error)
        return Unreachable(f"no answer from the MCP server: {cause}", retry=True)
