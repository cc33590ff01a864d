"""Amazon Bedrock's Converse."""

import json
from collections.abc import Iterator

from mockdrift._core.values.json import JsonObject
from mockdrift._models import wire
from mockdrift._models.values import ModelReply


def whole(reply: ModelReply) -> JsonObject:
    message = {"role": "assistant", "content": _content(reply)}
    return {"output": {"message": message}, **_stop(reply), **_metadata(reply)}


def events(reply: ModelReply) -> Iterator[wire.Event]:
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(_content(reply)):
        for step, data in _block_steps(block):
            yield step, {"contentBlockIndex": index, **data}
    yield "messageStop", _stop(reply)
    yield "metadata", _metadata(reply)


def _content(reply: ModelReply) -> list[JsonObject]:
    said = [{"text": reply.text}] if reply.text or not reply.tool_calls else []
    calls = [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}}
        for call in reply.tool_calls
    ]
    return [*said, *calls]


def _block_steps(block: JsonObject) -> Iterator[wire.Event]:
    if use := block.get("toolUse"):
        start = {"toolUseId": use["toolUseId"], "name": use["name"]}
        yield "contentBlockStart", {"start": {"toolUse": start}}
        for piece in wire.split_words(json.dumps(use["input"])):
            yield "contentBlockDelta", {"delta": {"toolUse": {"input": piece}}}
    else:
        # A text block has no start event, so even an empty one needs a delta.
        for piece in wire.split_words(block["text"]) or [""]:
            yield "contentBlockDelta", {"delta": {"text": piece}}
    yield "contentBlockStop", {}


def _stop(reply: ModelReply) -> JsonObject:
    # botocore drops the fields it does not know, except in this one.
    extra = {"additionalModelResponseFields": wire.cost_of(reply)} if reply.cost else {}
    return {"stopReason": "tool_use" if reply.tool_calls else "end_turn", **extra}


def _metadata(reply: ModelReply) -> JsonObject:
    usage = {
        "inputTokens": reply.input_tokens,
        "outputTokens": reply.output_tokens,
        "totalTokens": reply.input_tokens + reply.output_tokens,
    }
    return {"usage": usage, "metrics": {"latencyMs": 0}}
