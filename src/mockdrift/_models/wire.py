"""What the vendors' formats have in common."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn, Protocol, TypeAlias

from mockdrift._core.values.json import Json, JsonObject, try_parse
from mockdrift._models.errors import RequestRefusedError
from mockdrift._models.values import (
    Capability,
    Message,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolResult,
)

Answer: TypeAlias = Callable[[Callable[[], ModelRequest]], ModelReply]
"""Takes a function that reads a request, and gives the reply of whichever script is due."""
Part: TypeAlias = Message | ToolCall | ToolResult
Event: TypeAlias = tuple[str, Json]
"""The name and the data of one event in a stream."""

PLACEHOLDER = "mockdrift-scripted-model"
"""Stands in for a key, or for the name of a model."""
CREATED = 1_767_225_600
"""The time of every reply: the start of 2026."""
CUT_OFF = '{"id": "cut-off'
"""The body of a malformed reply whose turn has no payload."""

_IMAGE_TYPES = ("image", "image_url", "input_image")


class Dialect(Protocol):
    """A module that reads and writes one vendor's format over HTTP."""

    def read(self, body: JsonObject) -> ModelRequest: ...

    def whole(self, reply: ModelReply, body: JsonObject) -> JsonObject:
        """The answer to a request that does not stream."""

    def events(self, reply: ModelReply, body: JsonObject) -> Iterator[Event]:
        """The answer to a request that streams."""


def refuse(endpoint: str) -> NoReturn:
    raise RequestRefusedError(
        f"a scripted model cannot answer {endpoint}",
        next_step="Replace that call in the test; it was not sent.",
    )


def request_of(
    body: JsonObject,
    parts: Iterable[Part],
    *,
    system: Json = None,
    tools: Iterable[str],
    schema: JsonObject | None,
    images: bool,
) -> ModelRequest:
    """A request, from the parts of its conversation in order."""
    parts, tools = list(parts), tuple(tools)
    said = [Message("system", join_text(system)), *(p for p in parts if isinstance(p, Message))]
    instructions = [m for m in said if m.text and m.role in ("system", "developer")]
    tool_of_call = {part.id: part.name for part in parts if isinstance(part, ToolCall)}
    needs = {
        Capability.TOOLS: bool(tools),
        Capability.STRUCTURED_OUTPUT: schema is not None,
        Capability.STREAMING: bool(body.get("stream")),
        Capability.VISION: images,
    }
    return ModelRequest(
        system="\n".join(message.text for message in instructions),
        messages=tuple(m for m in said if m.text and m not in instructions),
        tools=tools,
        tool_results=tuple(
            ToolResult(tool_of_call.get(p.call_id, p.name), p.value, call_id=p.call_id)
            for p in parts
            if isinstance(p, ToolResult)
        ),
        schema=schema,
        needs=frozenset(capability for capability, needed in needs.items() if needed),
        body=body,
    )


def blocks_of(content: Json) -> list[JsonObject]:
    """Content as a list of blocks, though it be a bare string or missing."""
    if isinstance(content, str):
        return [{"text": content}]
    return [block for block in content or () if isinstance(block, dict)]


def join_text(content: Json) -> str:
    return "\n".join(block["text"] for block in blocks_of(content) if block.get("text"))


def value_of(content: Json) -> Json:
    """What a tool result holds: the value of its one block, or a list of those of several."""
    if not isinstance(content, list):
        return try_parse(content) if isinstance(content, str) else content
    values = [_value_of_block(block) for block in content]
    return values[0] if len(values) == 1 else values


def _value_of_block(block: Json) -> Json:
    match block:
        case {"text": str(text)}:
            return try_parse(text)
        case {"json": value}:
            return value
    return block


def has_image(content: Json) -> bool:
    """Whether there is an image among these messages or blocks, or in their tool results."""
    return any(
        block.get("type") in _IMAGE_TYPES
        or "image" in block
        or has_image(block.get("toolResult", block).get("content") or block.get("output"))
        for block in blocks_of(content if isinstance(content, list) else None)
    )


def output_schema_of(output_format: JsonObject | None) -> JsonObject | None:
    """The schema in an output format of OpenAI's or Anthropic's. JSON mode allows anything."""
    if not output_format or output_format.get("type") == "text":
        return None
    schema: JsonObject = output_format.get("json_schema", output_format).get("schema", {})
    return schema


def tool_name(tool: JsonObject) -> str:
    """The name in a definition of OpenAI's or Anthropic's. A built-in tool may have only a type."""
    kind = tool.get("type", "function")
    return str(tool.get(kind, tool).get("name", kind))


def split_words(text: str) -> list[str]:
    """Text cut before each word, so that a reader of a stream has to join it."""
    return re.findall(r"\s*\S+|\s+", text)


def cost_of(reply: ModelReply) -> JsonObject:
    """No vendor has a field for the cost, so there is one only if the turn was given a cost."""
    return {"cost": float(reply.cost)} if reply.cost else {}


def encode(payload: Json, default: Json = None) -> bytes:
    """Bytes and text as they are, and anything else as JSON."""
    payload = default if payload is None else payload
    if isinstance(payload, bytes):
        return payload
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()
