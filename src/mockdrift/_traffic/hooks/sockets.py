"""requests, urllib and most other clients: their outages are seen, and their answers not kept."""

import socket
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from mockdrift._traffic.chain import exchanging
from mockdrift._traffic.exchange import Request, Response
from mockdrift._traffic.outages import no_answer
from mockdrift._traffic.patches import Patches


def hook_sockets(patches: Patches) -> None:
    patches.wrap(socket.socket, "connect", _connect)
    patches.on_import("http.client", _hook_http_client)


def _hook_http_client(patches: Patches, module: ModuleType) -> None:
    patches.wrap(module.HTTPConnection, "getresponse", _read)


def _connect(connect: Callable[..., None], sock: socket.socket, address: Any) -> None:
    if not isinstance(address, tuple) or sock.gettimeout() == 0:
        return connect(sock, address)
    # By port alone: a host has several addresses, and one that works is enough.
    name = f"a connection on port {address[1]}"
    with exchanging(Request(name), partial(no_answer, name, OSError)):
        return connect(sock, address)


def _read(get_response: Callable[..., Any], connection: Any) -> Any:
    name = f"a request to {connection.host}:{connection.port}"
    with exchanging(Request(name), partial(no_answer, name, OSError)) as exchange:
        response = get_response(connection)
        exchange.response = Response(response.status, dict(response.headers))
    return response
