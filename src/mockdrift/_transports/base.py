"""What every kind of service offers. No upper layer meets the exceptions of its library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from mockdrift._core.calls.call import Call, Description, Effect, Failure
from mockdrift._core.contracts.pins import ToolList
from mockdrift._core.values.json import Json, JsonObject

if TYPE_CHECKING:
    from mockdrift._traffic.cassette import Cassette
    from mockdrift._transports.tokens import Tokens

Target: TypeAlias = str | Sequence[str]
"""A tool's `call` setting: a route, an operation, a name or a command line."""

TEXT: JsonObject = {"type": "string", "minLength": 1, "x-problem": "must not be empty"}
TEXTS = {"type": "array", "items": {"type": "string"}}
WORDS = {**TEXTS, "minItems": 1, "x-problem": "must not be empty"}
STRINGS = {"type": "object", "additionalProperties": {"type": "string"}}


class ToolRequest(NamedTuple):
    tool: str
    target: Target
    args: JsonObject
    like: Json = None
    """A recorded result, which says how to write a date or a decimal."""
    context: JsonObject | None = None
    scenario: str = ""
    """Where the context is from."""


class Transport(Protocol):
    """One service. Deadlines are the caller's: cancelling a call must end what it started."""

    async def open(self, cassette: "Cassette") -> None:
        """Get ready. Called before every call, so that a cancelled one can be recovered from."""
        return

    def listing(self) -> dict[str, Effect | None]:
        """The tools that an open service says it has, each with the effect that it declares."""
        return {}

    def tool_list(self) -> ToolList:
        """All that an open server says of itself, if its kind `lists_tools`."""
        return ToolList({})

    async def describe(self, target: Target, cassette: "Cassette") -> Description:
        return Description()

    async def call(self, request: ToolRequest, cassette: "Cassette") -> Call:
        """Return the tool's answer, its own errors included; raise Unreachable if none came."""

    async def close(self) -> None:
        """Release everything, processes too."""
        return


class Binding(NamedTuple):
    """What a transport is made from."""

    root: Path
    settings: JsonObject
    """As they are written."""
    live: JsonObject | None
    """The same with their variables read; None offline."""
    timeout: float
    concurrency: int
    tokens: "Tokens | None"


@dataclass(frozen=True)
class Kind:
    """A kind of service. Its row imports nothing heavy: every command reads all the rows."""

    name: str
    settings: Mapping[str, JsonObject]
    """The JSON Schema of each key of its own in a `[services.X]` table."""
    connect: Callable[[Binding], Transport]
    constraints: JsonObject = field(default_factory=dict)
    """More keywords for the schema of that table."""
    call_example: str | None = None
    """None if a tool's name is all that it takes to call it."""
    read_call: Callable[[Target, Callable[[str], str]], Target | None] = lambda call, _: (
        call if isinstance(call, str) else None
    )
    """The target of a `call`, given a reader of files; None if it is of another form."""
    require_target: Callable[[Target], object] = lambda _: None
    """Raises LookupError with a cause, the wrong name and the right ones. It may be slow."""
    effect_of: Callable[[Target, Sequence[JsonObject]], Effect | None] = lambda *_: None
    """What a target says of its effect, with these arguments."""
    lists_tools: bool = False
    """Only its server can say which tools it has, and what they do."""
    runs_user_code: bool = False
    """Its tools get the scenario's context, and a call may depend on earlier ones."""
    variables: Callable[[JsonObject], list[str]] = lambda _: []
    """The environment variables that its library reads by itself, given the settings."""
    raises: Sequence[str] = ()
    """What an agent's own code catches around such a service, as `module:Class`."""
    failure_of: Callable[[Any], Failure | None] = lambda _: None
    """One of those exceptions as its transport would report it."""


def either(one: str, other: str) -> JsonObject:
    """The constraint that a table has just one of two keys."""
    problem = f"needs either '{one}' or '{other}'"
    return {"oneOf": [{"required": [one]}, {"required": [other]}], "x-problem": problem}
