"""Watching what the user's tools ask of the network, in the process that runs them.

Live, this notes exchanges for fixtures, and sees an outage even if the tool swallows it. Offline,
it answers httpx and botocore from the cassette, and refuses every other connection.
"""

import importlib
import importlib.util
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from types import ModuleType
from typing import Any

from botocore.client import BaseClient

from mockdrift._core.values.secrets import is_secret_variable
from mockdrift._traffic import aws_exchanges
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.environment import watch_environment
from mockdrift._traffic.http_exchanges import mock_transport, request_to_json, response_to_json
from mockdrift._traffic.outages import Unreachable, outage_in, outage_of_status

_NETWORK_EVENTS = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")


class Taps:
    """Installs itself for the life of the process."""

    def __init__(self, cassette: Cassette) -> None:
        self._tape = cassette
        self.inconclusive_reason: str | None = None
        """A credential that the project's code has looked for in vain."""
        self._outages: dict[str, Unreachable | None] = {}
        """The last word on each thing that was asked, so that a tool's own retry counts."""
        for name in filter(importlib.util.find_spec, ("httpx", "httpx2")):
            self._tap_http(importlib.import_module(name))
        self._tap_aws()
        watch_environment(self._variable_read)
        if cassette.offline:
            sys.addaudithook(self._refuse)
        else:
            self._tap_sockets()

    def begin(self, cassette: Cassette) -> None:
        self._tape, self._outages = cassette, {}

    def outage(self, error: BaseException | None) -> Unreachable | None:
        """The outage beneath the current call, which ended in this exception or in none."""
        outage = next(filter(None, self._outages.values()), None) or outage_in(error)
        # Never `unsent`: the tool may have done other things before this one.
        return outage and Unreachable(outage.reason, retry=outage.retry, wait=outage.wait)

    @contextmanager
    def _asking(self, what: str, no_answer: type[Exception] | tuple[()] = ()) -> Iterator[None]:
        self._outages[what] = None
        try:
            yield
        except Unreachable as outage:
            self._outages[what] = outage
            raise
        except no_answer as error:
            self._outages[what] = Unreachable(
                f"no answer to {what}: {str(error) or type(error).__name__}", retry=True
            )
            raise
        except Exception as error:
            self._outages[what] = aws_exchanges.aws_outage_of(error)
            raise

    def _tap_http(self, httpx: ModuleType) -> None:
        send, send_async = (
            httpx.HTTPTransport.handle_request,
            httpx.AsyncHTTPTransport.handle_async_request,
        )

        def name(request: Any) -> str:
            return f"{request.method} {request.url.netloc.decode()}{request.url.path}"

        def seen(request: Any, response: Any) -> Any:
            self._outages[name(request)] = outage_of_status(response.status_code, response.headers)
            if self._tape.keeps:
                self._tape.note(
                    request_to_json(request), response_to_json(response, response.content)
                )
            return response

        def handle(transport: Any, request: Any) -> Any:
            with self._asking(name(request), httpx.TransportError):
                if self._tape.offline:
                    return mock_transport(httpx, self._tape).handle_request(request)
                if self._tape.keeps:
                    request.read()
                response = send(transport, request)
                if self._tape.keeps:
                    response.read()
                return seen(request, response)

        async def handle_async(transport: Any, request: Any) -> Any:
            with self._asking(name(request), httpx.TransportError):
                if self._tape.offline:
                    return await mock_transport(httpx, self._tape).handle_async_request(request)
                if self._tape.keeps:
                    await request.aread()
                response = await send_async(transport, request)
                if self._tape.keeps:
                    await response.aread()
                return seen(request, response)

        httpx.HTTPTransport.handle_request = handle
        httpx.AsyncHTTPTransport.handle_async_request = handle_async

    def _tap_aws(self) -> None:
        make_call = BaseClient._make_api_call

        def call(client: BaseClient, operation: str, params: dict[str, Any]) -> Any:
            with self._asking(operation):
                return aws_exchanges.taped_call(make_call, client, operation, params, self._tape)

        BaseClient._make_api_call = call

    def _tap_sockets(self) -> None:
        """requests, urllib and most other clients: their answers are not kept, but outages seen."""
        connect, get_response = socket.socket.connect, HTTPConnection.getresponse

        def connecting(sock: socket.socket, address: Any) -> None:
            if not isinstance(address, tuple) or sock.gettimeout() == 0:
                return connect(sock, address)
            # By port alone: a host has several addresses, and one that works is enough.
            with self._asking(f"a connection on port {address[1]}", OSError):
                return connect(sock, address)

        def responding(connection: HTTPConnection) -> Any:
            what = f"a request to {connection.host}:{connection.port}"
            with self._asking(what, OSError):
                response = get_response(connection)
            self._outages[what] = outage_of_status(response.status, dict(response.headers))
            return response

        socket.socket.connect = connecting  # type: ignore[assignment, method-assign]
        HTTPConnection.getresponse = responding  # type: ignore[assignment, method-assign]

    def _variable_read(self, name: str, value: str | None) -> None:
        if value is not None:
            self._tape.note_variable(name, value)
        elif is_secret_variable(name):
            self.inconclusive_reason = f"it failed, and the environment variable {name} is not set"

    def _refuse(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _NETWORK_EVENTS:
            address = args[1] if isinstance(args[0], socket.socket) else args[:2]
            where = ":".join(map(str, address[:2])) if isinstance(address, tuple) else address
            reason = f"it connects to {where} without httpx or boto3, which is refused offline"
            self._outages[event] = Unreachable(reason)
            raise ConnectionRefusedError(reason)
