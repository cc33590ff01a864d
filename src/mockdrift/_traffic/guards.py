"""The handlers that see an outage even if the tool swallows it, and that keep a run offline."""

import socket
import sys
from functools import cache
from typing import Any

from mockdrift._core.values.secrets import is_secret_variable
from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, Handler, Request
from mockdrift._traffic.hooks.environment import hook_environment
from mockdrift._traffic.hooks.sockets import hook_sockets
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches
from mockdrift._traffic.running import calls_here, hook_threads

_NETWORK_EVENTS = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
_PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")


class OutageWatch(Handler):
    """Tells each running call what came of its requests."""

    def install(self, patches: Patches) -> None:
        for hook in (hook_sockets, hook_threads, hook_environment):
            hook(patches)

    def watch(self, exchange: Exchange) -> None:
        for call in exchange.calls:
            call.outages[exchange.request.name] = exchange.outage
            call.status = exchange.response.status if exchange.response else None

    def watch_variable(self, name: str, value: str | None, is_own: bool) -> None:
        if value is None and is_secret_variable(name):
            for call in calls_here():
                call.unset_credentials[name] = is_own or call.unset_credentials.get(name, False)


class Seal(Handler):
    """Refuses every connection, whichever library opens it."""

    def install(self, patches: Patches) -> None:
        _add_audit_hook()

    def refusal(self, host: str, port: object, *, is_lookup: bool) -> str | None:
        where = f"{host}:{port}" if port else host
        return f"it connects to {where} in a way that no fixture answers, which is refused offline"


class ChildSeal(Seal):
    """Refuses child processes too, whose connections cannot be seen."""


@cache
def _add_audit_hook() -> None:
    """One cannot be removed, so there is just one, which acts while a seal is in the chain."""
    sys.addaudithook(_refuse)


def _refuse(event: str, args: tuple[Any, ...]) -> None:
    if event in _PROCESS_EVENTS and any(isinstance(each, ChildSeal) for each in chain.handlers()):
        raise PermissionError("a child process is refused offline")
    if event not in _NETWORK_EVENTS:
        return
    is_lookup = not isinstance(args[0], socket.socket)
    address = args if is_lookup else args[1]
    host, port, *_ = (*address, None) if isinstance(address, tuple) else (address, None)
    host = host.decode(errors="replace") if isinstance(host, bytes) else str(host)
    for seal in (each for each in chain.handlers() if isinstance(each, Seal)):
        if reason := seal.refusal(host, port, is_lookup=is_lookup):
            chain.notify(Exchange(Request(event), calls_here(), outage=Unreachable(reason)))
            raise ConnectionRefusedError(reason)
