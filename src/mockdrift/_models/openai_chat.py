"""OpenAI's Chat Completions."""

import json
from collections.abc import Iterator

from mockdrift._core.values.json import JsonObject
from mockdrift._models import wire
from mockdrift._models.values import ModelReply, ToolCall


def whole(reply: ModelReply, body: JsonObject) -> JsonObject:
    message: JsonObject = {"role": "assistant", "content": reply.text, "refusal": None}
    if reply.tool_calls:
        calls = [_call(call, json.dumps(call.arguments)) for call in reply.tool_calls]
        message |= {"content": reply.text or None, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    return _head("chat.completion", reply, body) | {"choices": [choice], "usage": _usage(reply)}


def events(reply: ModelReply, body: JsonObject) -> Iterator[wire.Event]:
    head = _head("chat.completion.chunk", reply, body)
    for delta in _deltas(reply):
        yield "", head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    last = head | {"choices": [{"index": 0, "delta": {}, "finish_reason": _finish_reason(reply)}]}
    yield "", last
    if (body.get("stream_options") or {}).get("include_usage"):
        yield "", head | {"choices": [], "usage": _usage(reply)}
    yield "", b"[DONE]"


def _deltas(reply: ModelReply) -> Iterator[JsonObject]:
    yield {"role": "assistant", "content": None if reply.tool_calls else ""}
    for piece in wire.split_words(reply.text):
        yield {"content": piece}
    for index, call in enumerate(reply.tool_calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for piece in wire.split_words(json.dumps(call.arguments)):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _head(kind: str, reply: ModelReply, body: JsonObject) -> JsonObject:
    model = body.get("model", wire.PLACEHOLDER)
    return {"id": f"chatcmpl-{reply.id}", "object": kind, "created": wire.CREATED, "model": model}


def _call(call: ToolCall, arguments: str) -> JsonObject:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _finish_reason(reply: ModelReply) -> str:
    return "tool_calls" if reply.tool_calls else "stop"


def _usage(reply: ModelReply) -> JsonObject:
    return {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        **wire.cost_of(reply),
    }
