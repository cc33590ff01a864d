"""A service's transport, with deadlines, and with errors that name their place in the settings."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from mockdrift._config.model import Config, Service, Tool
from mockdrift._config.variables import expand, is_url
from mockdrift._core.calls.call import Call, Description
from mockdrift._store.formats import suggest
from mockdrift._traffic.cassette import Cassette
from mockdrift._transports.base import Binding, ToolRequest
from mockdrift._transports.tokens import Tokens
from mockdrift._workflows.shared.calling import within
from mockdrift.errors import ConfigError

_T = TypeVar("_T")
START_UP = 10.0
"""The least time that a server or an import gets, however short the timeout of a call."""


class Client:
    def __init__(
        self,
        config: Config,
        service: Service,
        on_token: Callable[[str], None],
        *,
        offline: bool = False,
    ) -> None:
        """`on_token` gets each token that is fetched. Offline, no variable is read."""
        self._file, self._service, self._place = config.file, service, f"services.{service.name}"
        self._patience = max(service.timeout, START_UP)
        live = None if offline else expand(service.settings, self._place, config.file)
        if live and "url" in live and not is_url(live["url"]):
            cause = "must be an http:// or https:// URL"
            raise ConfigError(cause, file=config.file, place=f"{self._place}.url")
        command = live and live.get("token_command")
        tokens = Tokens(command, config.root, on_token) if command else None
        limits = service.timeout, service.concurrency
        self.transport = service.kind.connect(
            Binding(config.root, service.settings, live, *limits, tokens)
        )

    def require(self, tool: Tool) -> None:
        """Refuse a call that the service's library does not know."""
        try:
            self._service.kind.require_target(tool.target)
        except LookupError as error:
            place, (cause, *names) = f"tools.{tool.name}.call", error.args
            hint = suggest(*names)
            raise ConfigError(cause, file=self._file, place=place, next_step=hint) from None

    async def open(self, cassette: Cassette) -> None:
        await self._wait(self._patience, self.transport.open(cassette), "it did not start")

    async def describe(self, tool: Tool, cassette: Cassette) -> Description:
        return await self._wait(self._patience, self.transport.describe(tool.target, cassette))

    async def call(self, request: ToolRequest, cassette: Cassette) -> Call:
        return await self._wait(self._service.timeout, self.transport.call(request, cassette))

    async def _wait(self, seconds: float, work: Awaitable[_T], what: str = "no answer") -> _T:
        try:
            return await within(seconds, work, what)
        except ConfigError as error:  # A transport knows the setting, but not where it stands.
            error.file, error.place = self._file, f"{self._place}.{error.place}"
            raise
