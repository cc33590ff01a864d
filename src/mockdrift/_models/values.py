"""Requests and replies, in one form for every vendor."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from mockdrift._core.values.json import Json, JsonObject


class Capability(StrEnum):
    """Something that a request can need of a model, beyond reading and writing text."""

    TOOLS = "tools"
    STRUCTURED_OUTPUT = "structured_output"
    STREAMING = "streaming"
    VISION = "vision"


@dataclass(frozen=True)
class Message:
    """What the "user" or the "assistant" said."""

    role: str
    text: str


@dataclass(frozen=True)
class ToolCall:
    """The model's wish that a tool be run. The id takes no part in comparisons."""

    name: str
    arguments: JsonObject
    id: str = field(default="", kw_only=True, compare=False)


@dataclass(frozen=True)
class ToolResult:
    """What the agent sent back for a call, parsed if JSON. The id takes no part in comparisons."""

    name: str
    value: Json
    call_id: str = field(default="", kw_only=True, compare=False)


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    """One request to the model."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[str, ...]
    """The names of the tools on offer."""
    tool_results: tuple[ToolResult, ...]
    """All that the request holds, oldest first."""
    schema: JsonObject | None
    """The JSON Schema that the reply is asked to follow."""
    needs: frozenset[Capability]
    body: JsonObject = field(repr=False, compare=False)
    """The request as it was sent, in the vendor's own form."""


@dataclass(frozen=True, kw_only=True)
class ModelReply:
    """One answer of the model. The id takes no part in comparisons."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    payload: Json = None
    """The structured output, of which `text` is the JSON."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | Decimal = 0
    id: str = field(default="", compare=False)
