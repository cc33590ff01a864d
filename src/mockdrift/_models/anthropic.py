"""Anthropic's Messages."""

import json
from collections.abc import Iterator

from mockdrift._core.values.json import JsonObject
from mockdrift._models import wire
from mockdrift._models.values import ModelReply


def whole(reply: ModelReply, body: JsonObject) -> JsonObject:
    said = [{"type": "text", "text": reply.text}] if reply.text or not reply.tool_calls else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        for call in reply.tool_calls
    ]
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": body.get("model", wire.PLACEHOLDER),
        "content": [*said, *calls],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            **wire.cost_of(reply),
        },
    }


def events(reply: ModelReply, body: JsonObject) -> Iterator[wire.Event]:
    for step, data in _steps(whole(reply, body)):
        yield step, {"type": step, **data}


def _steps(message: JsonObject) -> Iterator[wire.Event]:
    usage = message["usage"]
    begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    yield "message_start", {"message": message | begun}
    for index, block in enumerate(message["content"]):
        empty, deltas = _split(block)
        yield "content_block_start", {"index": index, "content_block": empty}
        for delta in deltas:
            yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield "message_delta", {"delta": end, "usage": usage}
    yield "message_stop", {}


def _split(block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """A block as it starts in a stream, and the deltas that fill it."""
    if block["type"] == "text":
        words = wire.split_words(block["text"])
        return block | {"text": ""}, [{"type": "text_delta", "text": word} for word in words]
    words = wire.split_words(json.dumps(block["input"]))
    return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": w} for w in words]
