"""Asking a service which tools it has."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from mockdrift._config.effects import Hint, hint_of
from mockdrift._config.model import Config, Service
from mockdrift._config.variables import redactor_of
from mockdrift._core.calls.call import Effect
from mockdrift._core.calls.redaction import Redactor
from mockdrift._store.contracts import Contracts
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import Transport
from mockdrift._workflows.live.client import Client
from mockdrift._workflows.shared.calling import retry

_T = TypeVar("_T")


def list_tools(config: Config, service: Service) -> dict[str, Effect | None]:
    """Its tools with the effects that it declares; raise Unreachable if it does not say."""
    return _ask_redacting(config, service, lambda transport: transport.listing())


def ask_service(
    config: Config,
    service: Service,
    on_token: Callable[[str], None],
    read: Callable[[Transport], _T],
) -> _T:
    """What it says once it is open. `on_token` gets each token that is fetched."""

    async def ask() -> _T:
        client = Client(config, service, on_token)
        try:
            await retry(partial(client.open, Cassette()))
            return read(client.transport)
        finally:
            await client.transport.close()

    return asyncio.run(ask())


def declared_effects(config: Config) -> dict[str, Hint]:
    """What the MCP servers say of their tools, under the names that the agent uses."""
    pins, hints = Contracts(config.contracts).pins(), dict[str, Hint]()
    for service in config.servers.values():
        own = [tool for tool in config.tools.values() if tool.service is service]
        pinned = pins.of(service.name)
        if pinned or service.default or not all(tool.effect for tool in own):
            try:
                listed = _ask_redacting(config, service, lambda each: each.tool_list().tools)
            except Unreachable as outage:
                raise Unreachable(f"services.{service.name}: {outage.reason}") from None
            for tool in (*map(config.tool, listed), *own):
                if tool.service is service:
                    target = str(tool.target)
                    hints[tool.name] = hint_of(listed.get(target), pinned.get(target))
    return hints


def _ask_redacting(config: Config, service: Service, read: Callable[[Transport], _T]) -> _T:
    secrets = set(redactor_of(config).secrets)
    try:
        return ask_service(config, service, secrets.add, read)
    except Unreachable as outage:  # It may quote the server or an exception.
        raise Unreachable(Redactor(frozenset(secrets)).text(outage.reason)) from None
