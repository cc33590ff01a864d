"""OpenAI's Responses."""

import json
from collections.abc import Iterator

from mockdrift._core.values.json import JsonObject
from mockdrift._models import wire
from mockdrift._models.values import ModelReply, ToolCall


def whole(reply: ModelReply, body: JsonObject) -> JsonObject:
    said = [_message(reply)] if reply.text or not reply.tool_calls else []
    return {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": wire.CREATED,
        "model": body.get("model", wire.PLACEHOLDER),
        "status": "completed",
        "output": [*said, *map(_call, reply.tool_calls)],
        "parallel_tool_calls": body.get("parallel_tool_calls", True),
        "tool_choice": body.get("tool_choice", "auto"),
        "tools": body.get("tools", []),
        "text": body.get("text", {"format": {"type": "text"}}),
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
            **wire.cost_of(reply),
        },
    }


def events(reply: ModelReply, body: JsonObject) -> Iterator[wire.Event]:
    for number, (step, data) in enumerate(_steps(whole(reply, body))):
        yield f"response.{step}", {"type": f"response.{step}", "sequence_number": number, **data}


def _message(reply: ModelReply) -> JsonObject:
    return {
        "type": "message",
        "id": f"msg_{reply.id}",
        "status": "completed",
        "role": "assistant",
        "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
    }


def _call(call: ToolCall) -> JsonObject:
    return {
        "type": "function_call",
        "id": f"fc_{call.id}",
        "status": "completed",
        "call_id": call.id,
        "name": call.name,
        "arguments": json.dumps(call.arguments),
    }


def _steps(response: JsonObject) -> Iterator[wire.Event]:
    begun: JsonObject = response | {"status": "in_progress", "output": [], "usage": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(response["output"]):
        steps = _message_steps if item["type"] == "message" else _call_steps
        for step, data in steps(item):
            yield step, {"output_index": index, **data}
    yield "completed", {"response": response}


def _message_steps(item: JsonObject) -> Iterator[wire.Event]:
    [part], place = item["content"], {"item_id": item["id"], "content_index": 0}
    yield "output_item.added", {"item": item | {"status": "in_progress", "content": []}}
    yield "content_part.added", place | {"part": part | {"text": ""}}
    for piece in wire.split_words(part["text"]):
        yield "output_text.delta", place | {"delta": piece, "logprobs": []}
    yield "output_text.done", place | {"text": part["text"], "logprobs": []}
    yield "content_part.done", place | {"part": part}
    yield "output_item.done", {"item": item}


def _call_steps(item: JsonObject) -> Iterator[wire.Event]:
    place, arguments = {"item_id": item["id"]}, item["arguments"]
    yield "output_item.added", {"item": item | {"status": "in_progress", "arguments": ""}}
    for piece in wire.split_words(arguments):
        yield "function_call_arguments.delta", place | {"delta": piece}
    yield "function_call_arguments.done", place | {"name": item["name"], "arguments": arguments}
    yield "output_item.done", {"item": item}
