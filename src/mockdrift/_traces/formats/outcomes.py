"""What a tool was given and what it answered, taken out of the forms that tracers keep them in.

Each function raises `Unusable` rather than pass off a damaged value as the tool's own.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import msgspec

from mockdrift._core.calls.call import UNKNOWN_ERROR, Failure, NotCaptured
from mockdrift._core.values.json import Json, JsonObject, loads, parse_nested_json, try_parse
from mockdrift._core.values.regex import regex
from mockdrift._core.values.reprs import STRING, from_repr
from mockdrift._traces.formats.fields import first
from mockdrift._traces.skipped import TRUNCATED, Unusable

HIDDEN = "calls whose content the tracer hid"

SWITCHED_OFF = ("__REDACTED__", "[REDACTED]", "<redacted>", "<not specified>")
"""What producers write when content is off. Each has a switch of its own to name."""
_OPENS_A_VALUE = regex(r"""\s*(\{\s*(["']|$)|\[\s*([{[("']|[-\d.]+(,|$)|$))""")
_REPR_OF_DATA = regex(r"(\[?\{'|\[').*[]}]", re.DOTALL)
_REPR = regex(r"\[?\{['\d]|\[['(]|\[?[A-Z]\w*\(\w+=|<[\w.]+ object at ")
_REPR_OF_OBJECTS = regex(
    r"(?:\[?[A-Z]\w*\()?\w+(?:=.*?)?=(?:datetime\.\w+\(|<\w+\.\w+: |(?:Decimal|UUID)\(')", re.DOTALL
)
_NO_JSON_FORM = "results kept as a Python repr that has no JSON form"
_STRING = regex(STRING, re.DOTALL)
_EXCEPTION = regex(
    r"(?:Error: )?(?:\w+\.)*(?P<type>[A-Z]\w*)"
    rf"(?:\((?P<quoted>{STRING})?\)|(?:(?<=[a-z]Error)|(?<=Exception)): (?P<plain>.*))",
    re.DOTALL,
)
_validate = msgspec.json.Decoder(msgspec.Raw).decode


class Outcome(NamedTuple):
    """The part of a call that came back."""

    result: Json = None
    omitted: NotCaptured = NotCaptured.NOTHING
    error: Failure | None = None


def failure(message: str, kind: str | None = None) -> Outcome:
    """A failure as a tracer tells it. Without a `kind`, the message may name the exception."""
    message = message.partition("Traceback (most recent call last)")[0].strip()
    if told := _EXCEPTION.fullmatch(message):
        kind = kind or told["type"]
        message = told["plain"] or (told["quoted"] or "")[1:-1]
    name = kind.rpartition(".")[2] if kind and kind != "_OTHER" else UNKNOWN_ERROR
    return Outcome(None, NotCaptured.ERROR_DETAIL, Failure(name, message))


def is_cut_off(text: str) -> bool:
    """Whether text opens an object or a list, in JSON or Python, and never closes it."""
    if not _OPENS_A_VALUE.match(text):
        return False
    bare = _STRING.sub("", text)
    return bare.count("{") + bare.count("[") > bare.count("}") + bare.count("]")


def read_as_text(value: Json) -> Outcome:
    """A result kept as JSON text, unless it was a string, which is left bare."""
    if not isinstance(value, str):
        return Outcome(value)
    if value in SWITCHED_OFF:
        raise Unusable(HIDDEN)
    if value.lstrip()[:1] in ("{", "["):
        if _is_json(value):
            return Outcome(value, NotCaptured.RESULT_TYPE)
        if is_cut_off(value):
            raise Unusable(TRUNCATED)
        if _REPR_OF_DATA.fullmatch(value):
            return read_as_repr(value)
    if _REPR_OF_OBJECTS.match(value):
        raise Unusable(_NO_JSON_FORM)
    return Outcome(value, NotCaptured.RESULT_TYPE)


def _is_json(text: str) -> bool:
    """Whether text is JSON, without building its value. It says no to NaN."""
    try:
        _validate(text)
    except ValueError:
        return False
    return True


def read_as_json(value: Json) -> Outcome:
    """A result kept as JSON text, even if it was a string."""
    if not isinstance(value, str):
        return Outcome(value)
    try:
        return Outcome(loads(value))
    except ValueError:
        if value.startswith('"'):
            raise Unusable(TRUNCATED) from None
        return read_as_text(value)


def read_as_repr(value: Json) -> Outcome:
    """A result kept as Python's `str` of it."""
    if not isinstance(value, str) or try_parse(value) is not value:
        return read_as_text(value)
    with suppress(ValueError):
        if not isinstance(result := from_repr(value), str) and not value[:1].isdigit():
            return Outcome(result, NotCaptured.RESULT_TYPE)
    if _REPR.match(value) and not is_cut_off(value):
        raise Unusable(_NO_JSON_FORM)
    return read_as_text(value)


def are_blocks(value: Json) -> bool:
    """Whether a value is a list of content blocks with text or JSON in them."""
    return isinstance(value, list) and any(_block_key(block) for block in value)


def read_blocks(content: Json) -> Outcome:
    """A result kept as text or as content blocks. Several blocks are the items of a list."""
    if not are_blocks(content):
        return read_as_text(content)
    items = [
        read_as_text(block[key]) if key == "text" else Outcome(block[key] if key else block)
        for block in content
        for key in [_block_key(block)]
    ]
    if len(items) == 1:
        return items[0]
    results = [parse_nested_json(item.result) if item.omitted else item.result for item in items]
    return Outcome(results, NotCaptured.RESULT_TYPE)


def _block_key(block: Json) -> str | None:
    if isinstance(block, dict):
        if block.get("type") in ("text", "input_text") and "text" in block:
            return "text"
        if block.keys() in ({"text"}, {"json"}):
            return str(*block)
    return None


def text_of(content: Json) -> str:
    """The words in text or content blocks, such as the message of a failure."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(first(content, "text", "message", "json", "value"))
    return content if isinstance(content, str) else ""


def langchain_message(value: Json) -> JsonObject | None:
    """The fields of a LangChain message, in any of the three ways that it is serialised."""
    if not isinstance(value, dict):
        return None
    fields = value.get("kwargs") if "lc" in value else value.get("data", value)
    if not isinstance(fields, dict) or "content" not in fields:
        return None
    is_message = fields.get("type") in ("human", "ai", "AIMessageChunk") or "tool_call_id" in fields
    return fields if is_message else None


def tool_message(value: Json) -> Outcome | None:
    """The result in a LangChain tool message, or in the one that a LangGraph command carries."""
    match value:
        case {"update": {"messages": [*_, last]}}:
            value = last
    if not (message := langchain_message(value)) or "tool_call_id" not in message:
        return None
    if message.get("status") == "error":
        return failure(text_of(message["content"]))
    return read_blocks(message["content"])


def read_args(value: Json) -> Json:
    """Arguments out of their JSON text or repr. Only an object has kept their names."""
    if not isinstance(value, str):
        return value
    if value in ("", "None", "null"):
        return {}
    if value in SWITCHED_OFF:
        raise Unusable(HIDDEN)
    if (decoded := parse_nested_json(value)) is not value:
        return decoded
    if is_cut_off(value):
        raise Unusable("truncated arguments")
    with suppress(ValueError):
        return from_repr(value) if value.startswith("{'") else value
    return value
