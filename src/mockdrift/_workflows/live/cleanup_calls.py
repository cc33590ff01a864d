"""Calling the tools and the Python functions that undo writes."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from mockdrift._config.model import Service, Tool
from mockdrift._core.calls.call import Call
from mockdrift._core.protocols.normalizing import Normalizer
from mockdrift._core.values.json import Json, JsonObject, canonical
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import ToolRequest
from mockdrift._transports.kinds import KINDS
from mockdrift._usercode import DISPATCH
from mockdrift._workflows.live.client import Client
from mockdrift._workflows.live.ledger import Ledger
from mockdrift._workflows.shared.calling import retry
from mockdrift.errors import ConfigError


class CleanupCaller:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._config, self._clients = ledger, ledger.config, dict[str, Client]()
        self.stack = AsyncExitStack()
        """Closes the services that were started."""

    async def load_functions(self) -> None:
        """Refuse a function that cannot be used, while nothing is written yet."""
        async with self.stack:
            for tool in self._config.tools.values():
                try:
                    if tool.cleanup and tool.cleanup.function:
                        await self._function_host(tool)
                except Unreachable as outage:
                    cause = self._ledger.redactor.text(outage.reason)
                    raise self._unusable(tool, f"cannot be loaded: {cause}") from None

    async def call(self, name: str, args: JsonObject, context: JsonObject | None) -> Call:
        tool = self._config.tool(name)
        if not (service := tool.service):
            raise Unreachable(f"no service serves {name}")
        request = ToolRequest(name, tool.target, args, None, context, canonical(context))

        async def attempt() -> Call:
            client = self._client(service)
            client.require(tool)
            await client.open(Cassette())
            await client.describe(tool, Cassette())
            return await client.call(request, Cassette())

        call = Normalizer([], tool.policy).normalize(await _retry(attempt))
        self._ledger.hide_private_values(call.result, tool)
        return call

    async def call_function(self, tool: Tool, write: JsonObject, context: Json) -> Call:
        request = ToolRequest("", write["args"], write["result"], None, context, canonical(context))

        async def attempt() -> Call:
            return await (await self._function_host(tool)).call(request, Cassette())

        return await _retry(attempt)

    async def _function_host(self, tool: Tool) -> Client:
        """A Python service with the function as its `dispatch`, and with the write's `context`.

        A dispatch is called with a request's target and arguments, whatever values those are.
        """
        if not tool.cleanup or not tool.cleanup.function:
            raise self._unusable(tool, "is no longer set")
        own = tool.service or Service("", KINDS["python"], {})
        settings = {"dispatch": tool.cleanup.function}
        if tool.gets_context and "context" in own.settings:
            settings["context"] = own.settings["context"]
        client = self._client(Service(own.name, KINDS["python"], settings, own.timeout))
        try:
            await client.open(Cassette())
        except ConfigError as error:  # Its process has ended, so another try needs a new one.
            await self._clients.pop(canonical([own.name, settings])).transport.close()
            if str(error.place).endswith(".dispatch"):
                cause = error.cause.replace(DISPATCH, "cleanup(args, result)")
                raise self._unusable(tool, cause) from None
            raise
        return client

    def _unusable(self, tool: Tool, cause: str) -> ConfigError:
        place = f"tools.{tool.name}.cleanup.function"
        return ConfigError(cause, file=self._config.file, place=place)

    def _client(self, service: Service) -> Client:
        if (key := canonical([service.name, service.settings])) not in self._clients:
            self._clients[key] = Client(self._config, service, self._ledger.keep_secret)
            self.stack.push_async_callback(self._clients[key].transport.close)
        return self._clients[key]


async def _retry(attempt: Callable[[], Awaitable[Call]]) -> Call:
    try:
        return await retry(attempt)
    except ConfigError as error:  # The other cleanups are still worth trying.
        raise Unreachable(str(error)) from None
