"""What an MCP server would say in a recording's place, spelt as on the wire."""

import json
from collections.abc import Iterator, Sequence

from mockdrift._core.calls.call import EFFECT_OF_HINT, Call, Effect, Failure
from mockdrift._core.calls.playback import UnrecordedCall, describe_call
from mockdrift._core.protocols.envelopes import (
    content_of,
    failure_in,
    is_envelope,
    on_the_wire,
    texts_of,
)
from mockdrift._core.protocols.wrappers import answer_in, is_wrapped
from mockdrift._core.values.json import Json, JsonObject, to_text
from mockdrift._core.values.regex import regex
from mockdrift._core.values.validation import compile_quick_check

_JSONRPC_ERROR = regex(r"jsonrpc_(-?\d+)")


def recorded_definition(name: str, calls: Sequence[Call], effect: Effect | None) -> JsonObject:
    """The entry in `tools/list` of a tool that is not pinned. A pin's is its own definition."""
    from genson import SchemaBuilder

    builder = SchemaBuilder(schema_uri=None)
    for call in calls:
        builder.add_object(call.args)
    # With nothing required, a call that lacks an argument reaches us, and is named.
    schema = {"type": "object", "properties": builder.to_schema().get("properties", {})}
    hints = {"annotations": {"readOnlyHint": effect == "read"}} if effect else {}
    return {"name": name, "inputSchema": schema, **hints}


def declared_effect(definition: JsonObject) -> Effect | None:
    """By an MCP tool's annotations."""
    hints = definition.get("annotations", {})
    reads = hints.get("readOnlyHint", False if hints.get("destructiveHint") else None)
    return EFFECT_OF_HINT.get(reads)


def reply_to(call: Call, definition: JsonObject) -> JsonObject:
    """The `result` or the `error` of the reply to `tools/call`.

    Raise UnrecordedCall if the recording holds nothing that the definition's `outputSchema` takes,
    since a client would refuse it.
    """
    if call.error:
        return _failed(call.error)
    value = answer_in(call.result) if is_wrapped(call.result) else call.result
    result = _envelope_in(value) or _text_result(value)
    if result["isError"] or not (schema := definition.get("outputSchema")):
        return {"result": result}
    if not (fitting := list(filter(compile_quick_check(schema), _structures(result, schema)))):
        raise UnrecordedCall(
            f"the recording of {describe_call(call.tool, call.args)} does not fit the tool's"
            " pinned outputSchema; record it again"
        )
    return {"result": {**result, "structuredContent": fitting[0]}}


def call_of(tool: str, args: JsonObject, reply: JsonObject) -> Call:
    """The inverse of `reply_to`, less what the protocol itself notes in a result."""
    if error := reply.get("error"):
        failure = Failure(f"jsonrpc_{error['code']}", error["message"], error.get("data"))
        return Call(tool, args, error=failure)
    said = reply["result"]
    noted = said.get("_meta", {}).items()
    meta = {key: value for key, value in noted if not key.startswith("io.modelcontextprotocol/")}
    result = {key: said[key] for key in ("content", "structuredContent") if key in said}
    result |= ({"_meta": meta} if meta else {}) | {"isError": bool(said.get("isError"))}
    return (
        Call(tool, args, error=failure_in(result))
        if result["isError"]
        else Call(tool, args, result)
    )


def tool_error(text: str) -> JsonObject:
    """A reply that the model gets to read."""
    return {"result": {**_text_result(text), "isError": True}}


def _failed(error: Failure) -> JsonObject:
    if code := _JSONRPC_ERROR.fullmatch(error.type):
        data = {} if error.body is None else {"data": error.body}
        return {"error": {"code": int(code[1]), "message": error.message, **data}}
    if envelope := _envelope_in(error.body):
        return {"result": {**envelope, "isError": True}}
    return tool_error(error.message or to_text(error.body or error.type))


def _envelope_in(value: Json) -> JsonObject | None:
    """A recording keeps bare blocks only where some are not text."""
    if is_envelope(value):
        return on_the_wire(value)
    if is_envelope(boxed := {"content": value}) and any(b["type"] != "text" for b in value):
        return on_the_wire(boxed)
    return None


def _text_result(value: Json) -> JsonObject:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "isError": False}


def _structures(result: JsonObject, schema: JsonObject) -> Iterator[JsonObject]:
    """What a result's structured content may have been, the likeliest first."""
    if "structuredContent" in result:
        yield result["structuredContent"]
        return
    if isinstance(value := content_of(result, None), dict):
        yield value
    # It must be an object, so servers box all else: the Python SDK as {"result": ...}.
    if len(keys := list(schema.get("properties", ()))) == 1 and schema.get("required") == keys:
        texts = texts_of(result)
        readings = (value, "\n".join(texts), [value], texts) if result["content"] else ([], None)
        yield from ({keys[0]: reading} for reading in readings)
