"""The message formats of model APIs and frameworks, reduced to three kinds of part."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mockdrift._core.calls.call import NotCaptured
from mockdrift._core.values.json import Json, JsonObject, parse_nested_json
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats.fields import first
from mockdrift._traces.formats.outcomes import (
    Outcome,
    failure,
    langchain_message,
    read_blocks,
    text_of,
    tool_message,
)
from mockdrift._traces.skipped import Unusable


class Said(NamedTuple):
    """A message from the user, or an answer: words of the agent that ask for no tool."""

    by_user: bool
    text: str


class ToolUse(NamedTuple):
    """The model's request for a tool."""

    id: str | None
    tool: str
    args: Json


class ToolReply(NamedTuple):
    """A tool's reply. It is decoded only when needed, as most replies are repeats."""

    id: str | None
    tool: str | None
    fields: JsonObject
    read: Callable[[JsonObject], Outcome]


Part = Said | ToolUse | ToolReply


_DECLINED = regex(
    "The user doesn't want to (proceed with|take) this|Claude requested permissions to "
    r"|Permission to use \S+ .*has been denied|\[Request interrupted by user"
)
"""Claude's transcripts write these as the tool's own error."""


def _unmarked(content: Json) -> Outcome:
    result, omitted, _ = read_blocks(content)
    return Outcome(result, omitted | NotCaptured.ERROR_MARK)


def _openai(reply: JsonObject) -> Outcome:
    if "status" in reply and (outcome := tool_message(reply)):
        return outcome
    return _unmarked(first(reply, "content", "output", "response", "result"))


def _anthropic(reply: JsonObject) -> Outcome:
    content = reply.get("content", "")
    if not (reply.get("is_error") or reply.get("status") == "error"):
        return read_blocks(content)
    if _DECLINED.match(message := text_of(content)):
        raise Unusable("calls that the agent's user did not allow")
    return failure(message)


def _hosted_mcp(call: JsonObject) -> Outcome:
    match call.get("error"):
        case None | "":
            return read_blocks(call["output"])
        case {"type": "http_error", "code": code, "message": message}:
            return failure(message, f"http_{code}")
        case {"type": "mcp_protocol_error", "code": code, "message": message}:
            return failure(message, f"jsonrpc_{code}")
        case {"content": told} | told:
            return failure(text_of(told))


def _gemini(reply: JsonObject) -> Outcome:
    match response := reply["response"]:
        case {"error": error} if len(response) == 1:
            return failure(text_of(error))
        case {"result": result} | {"output": result} if len(response) == 1:
            return Outcome(result)
    return Outcome(response)


def _vercel(reply: JsonObject) -> Outcome:
    match reply.get("output"):
        case {"type": "json" | "text", "value": value}:
            return Outcome(value)
        case {"type": "content", "value": blocks}:
            return read_blocks(blocks)
        case {"type": _} as refusal:
            return failure(text_of(refusal))
    return failure(text_of(reply["result"])) if reply.get("isError") else Outcome(reply["result"])


# A part is named by its `type`, or is an object under a key of this name.
_REQUESTS = frozenset(
    ("function_call", "functionCall", "tool_use", "toolUse", "tool_call", "tool-call")
) | {"mcp_tool_use", "mcp_call"}
_REPLIES: dict[str, Callable[[JsonObject], Outcome]] = {
    "function_call_output": _openai,
    "tool_call_response": _openai,
    "tool_result": _anthropic,
    "toolResult": _anthropic,
    "function_response": _gemini,
    "functionResponse": _gemini,
    "tool-result": _vercel,
    "mcp_tool_result": _anthropic,
    "mcp_call": _hosted_mcp,
}
_KINDS = tuple(dict.fromkeys((*sorted(_REQUESTS), *_REPLIES)))
_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
_BODIES = ("content", "contents", "parts", "tool_calls", "function_call")
_USER, _AGENT = ("user", "human"), ("assistant", "model", "ai", "AIMessageChunk")

# Where requests, responses and saved states keep messages, in the order that they were sent.
_HOLDERS = (
    *("request", "body", "inputs", "history", "items", "messages", "contents", "input"),
    *("new_message", "response", "outputs", "output", "choices", "candidates", "generations"),
    *("message", "content"),
)


def find_messages(value: Json) -> Iterator[JsonObject]:
    """The messages in a conversation, a request or a response, oldest first."""
    value = parse_nested_json(value)
    if isinstance(value, list):
        for item in value:
            yield from find_messages(item)
    elif message := as_message(value):
        yield message
    elif isinstance(value, dict):
        for key in _HOLDERS:
            if key in value:
                yield from find_messages(value[key])


def as_message(value: Json) -> JsonObject | None:
    """The fields of a message, or of an item that stands among messages."""
    if not isinstance(value, dict):
        return None
    if value.get("type") in _KINDS or ("role" in value and not value.keys().isdisjoint(_BODIES)):
        return value
    message = langchain_message(value)
    return message and {"role": message.get("type", "tool"), **message}


def find_parts(value: Json) -> list[Part]:
    """What was said, asked and answered in the messages that `value` holds."""
    return [part for message in find_messages(value) for part in _parts(message)]


def _parts(message: JsonObject) -> list[Part]:
    role, content = message.get("role"), first(message, "content", "parts", "contents")
    blocks = [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []
    parts: list[Part] = [part for block in (message, *blocks) for part in _tool_parts(block)]
    parts += map(_request, message.get("tool_calls") or ())
    if not parts and role in ("tool", "function"):
        tool = first(message, "name", "tool_name")
        return [ToolReply(message.get("tool_call_id"), tool, message, _openai)]
    if parts or role not in (*_USER, *_AGENT):
        return parts
    text = content if isinstance(content, str) else "".join(map(_words, blocks))
    return [Said(role in _USER, text)] if text.strip() else []


def _words(block: JsonObject) -> str:
    is_speech = block.get("type", "text") in ("text", "input_text", "output_text")
    is_said = is_speech and not block.get("thought")
    return text_of(first(block, "text", "content")) if is_said else ""


def _tool_parts(block: JsonObject) -> Iterator[ToolUse | ToolReply]:
    if (kind := block.get("type")) not in _KINDS:
        if not (kind := next((key for key in _KINDS if block.get(key)), None)):
            return
        block = block[kind]
    if kind in _REQUESTS:
        yield _request(block)
    # What is request and reply in one may be unfinished.
    if kind in _REPLIES and (kind not in _REQUESTS or first(block, "error", "output") is not None):
        tool = first(block, "name", "toolName")
        yield ToolReply(first(block, *_IDS), tool, block, _REPLIES[kind])


def _request(request: JsonObject) -> ToolUse:
    fields = first(request, "function", "custom") or request
    args = first(fields, "arguments", "args", "input")
    return ToolUse(first(request, *_IDS), first(fields, "name", "toolName"), args or {})


def pair_replies(parts: list[Part]) -> Iterator[tuple[ToolUse | None, ToolReply]]:
    """Each reply with its request: the one with its id, else the oldest open one of its tool."""
    waiting: list[ToolUse] = []
    for part in parts:
        if isinstance(part, ToolUse):
            waiting.append(part)
        elif isinstance(part, ToolReply):
            asked = next((asked for asked in waiting if _answers(part, asked)), None)
            if asked:
                waiting.remove(asked)
            yield asked, part
        elif not part.by_user:
            waiting = [asked for asked in waiting if asked.id]


def _answers(reply: ToolReply, asked: ToolUse) -> bool:
    return reply.id == asked.id if reply.id and asked.id else reply.tool in (None, asked.tool)
