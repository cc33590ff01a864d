"""What every transport offers. No upper layer meets the exceptions of its library."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

from mockdrift._core.calls.call import Call, Effect
from mockdrift._core.compare.rules.declared import Description
from mockdrift._core.values.json import Json, JsonObject
from mockdrift._traffic.cassette import Cassette

Target: TypeAlias = str | Sequence[str]
"""A tool's `call` setting: a route, an operation, a name or a command line."""


class ToolRequest(NamedTuple):
    tool: str
    target: Target
    args: JsonObject
    like: Json = None
    """A recorded result, which says how to write a date or a decimal."""
    context: JsonObject | None = None
    scenario: str = ""
    """Where the context is from."""
    graphql: bool = False


class Transport(Protocol):
    """One service. Deadlines are the caller's: cancelling a call must end what it started."""

    async def open(self, cassette: Cassette) -> None:
        """Get ready. Called before every call, so that a cancelled one can be recovered from."""
        return

    def listing(self) -> dict[str, Effect | None]:
        """The tools that an open service says it has, each with the effect that it declares."""
        return {}

    async def describe(self, target: Target, cassette: Cassette) -> Description:
        return Description()

    async def call(self, request: ToolRequest, cassette: Cassette) -> Call:
        """Return the tool's answer, its own errors included; raise Unreachable if none came."""

    async def close(self) -> None:
        """Release everything, processes too."""
        return
