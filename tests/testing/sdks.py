"""An agent's use of each real SDK, behind one face: `ask`, then `send_back` the tools' results."""

import json
from dataclasses import dataclass, field

import anthropic
import boto3
import botocore.exceptions
import botocore.parsers
import openai
import pytest

from mockdrift.testing import Fault, ToolCall

NOWHERE = "http://127.0.0.1:1"
ANY_OBJECT = {"type": "object"}
PICTURE = "data:image/png;base64,AAAA"


@dataclass
class Heard:
    text: str
    calls: list = field(default_factory=list)
    tokens: tuple = (0, 0)
    cost: float | None = None


def errors_of(module):
    return {
        Fault.TIMEOUT: module.APITimeoutError,
        Fault.RATE_LIMIT: module.RateLimitError,
        Fault.TRANSPORT: module.APIConnectionError,
        Fault.MALFORMED: json.JSONDecodeError,
    }


class Chat:
    picture = ({"type": "image_url", "image_url": {"url": PICTURE}},)

    def __init__(self):
        self.client = openai.OpenAI(_strict_response_validation=True)
        self.errors = errors_of(openai)
        self.history = []

    def ask(self, content=None, *, system=None, tools=(), schema=None, stream=False):
        self.history += [{"role": "user", "content": content}] if content else []
        instructions = [{"role": "system", "content": system}] if system else []
        options = {"model": "m", "messages": instructions + self.history}
        if tools:
            options["tools"] = [{"type": "function", "function": {"name": name}} for name in tools]
        if schema:
            spec = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": spec}
        if stream:
            options["stream_options"] = {"include_usage": True}
            with self.client.chat.completions.stream(**options) as events:
                completion = events.get_final_completion()
        else:
            completion = self.client.chat.completions.create(**options)
        message, usage = completion.choices[0].message, completion.usage
        self.history.append(message.model_dump(include={"role", "content", "tool_calls"}))
        return Heard(
            message.content or "",
            [
                ToolCall(call.function.name, json.loads(call.function.arguments), id=call.id)
                for call in message.tool_calls or ()
            ],
            (usage.prompt_tokens, usage.completion_tokens),
            getattr(usage, "cost", None),
        )

    def send_back(self, call, text):
        self.history.append({"role": "tool", "tool_call_id": call.id, "content": text})

    def unscriptable(self):
        self.client.embeddings.create(model="m", input="kettle")


class Responses(Chat):
    picture = ({"type": "input_image", "image_url": PICTURE},)

    def ask(self, content=None, *, system=None, tools=(), schema=None, stream=False):
        self.history += [{"role": "user", "content": content}] if content else []
        options = {"model": "m", "input": self.history, "instructions": system}
        options["tools"] = [
            {"type": "function", "name": name, "parameters": ANY_OBJECT, "strict": False}
            for name in tools
        ]
        if schema:
            options["text"] = {"format": {"type": "json_schema", "name": "a", "schema": schema}}
        if stream:
            with self.client.responses.stream(**options) as events:
                response = events.get_final_response()
        else:
            response = self.client.responses.create(**options)
        self.history += [item.model_dump(warnings=False) for item in response.output]
        return Heard(
            response.output_text,
            [
                ToolCall(item.name, json.loads(item.arguments), id=item.call_id)
                for item in response.output
                if item.type == "function_call"
            ],
            (response.usage.input_tokens, response.usage.output_tokens),
            getattr(response.usage, "cost", None),
        )

    def send_back(self, call, text):
        self.history.append({"type": "function_call_output", "call_id": call.id, "output": text})

    def unscriptable(self):
        self.client.responses.retrieve("resp_1")


class Messages:
    picture = ({"type": "image", "source": {"type": "url", "url": PICTURE}},)

    def __init__(self):
        self.client = anthropic.Anthropic(_strict_response_validation=True)
        self.errors = errors_of(anthropic)
        self.history = []

    @property
    def api(self):
        return self.client.messages

    def ask(self, content=None, *, system=None, tools=(), schema=None, stream=False):
        self.history += [{"role": "user", "content": content}] if content else []
        options = {"model": "m", "max_tokens": 99, "messages": self.history}
        options["tools"] = [{"name": name, "input_schema": ANY_OBJECT} for name in tools]
        if system:
            options["system"] = system
        if schema:
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if stream:
            with self.api.stream(**options) as events:
                message = events.get_final_message()
        else:
            message = self.api.create(**options)
        self.history.append({"role": "assistant", "content": message.content})
        return Heard(
            "".join(block.text for block in message.content if block.type == "text"),
            [ToolCall(b.name, b.input, id=b.id) for b in message.content if b.type == "tool_use"],
            (message.usage.input_tokens, message.usage.output_tokens),
            getattr(message.usage, "cost", None),
        )

    def send_back(self, call, text):
        result = {"type": "tool_result", "tool_use_id": call.id, "content": text}
        self.history.append({"role": "user", "content": [result]})

    def unscriptable(self):
        self.api.count_tokens(model="m", messages=[{"role": "user", "content": "Hi"}])


class BetaMessages(Messages):
    @property
    def api(self):
        return self.client.beta.messages


class Converse:
    picture = ({"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}},)

    def __init__(self):
        self.client = boto3.client("bedrock-runtime", endpoint_url=NOWHERE)
        self.errors = {
            Fault.TIMEOUT: botocore.exceptions.ReadTimeoutError,
            Fault.RATE_LIMIT: self.client.exceptions.ThrottlingException,
            Fault.TRANSPORT: botocore.exceptions.EndpointConnectionError,
            Fault.MALFORMED: botocore.parsers.ResponseParserError,
        }
        self.history = []

    def ask(self, content=None, *, system=None, tools=(), schema=None, stream=False):
        blocks = [{"text": content}] if isinstance(content, str) else content
        self.history += [{"role": "user", "content": blocks}] if content else []
        options = {"modelId": "m", "messages": self.history}
        if system:
            options["system"] = [{"text": system}]
        if tools:
            specs = [{"name": name, "inputSchema": {"json": ANY_OBJECT}} for name in tools]
            options["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        takes = self.client.meta.service_model.operation_model("Converse").input_shape.members
        if schema and "outputConfig" not in takes:
            pytest.skip("This botocore has no structured output.")
        if schema:
            shape = {"jsonSchema": {"schema": json.dumps(schema)}}
            options["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": shape}}
        if stream:
            response = joined(self.client.converse_stream(**options)["stream"])
        else:
            response = self.client.converse(**options)
        message = response["output"]["message"]
        self.history.append(message)
        uses = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        return Heard(
            "".join(block.get("text", "") for block in message["content"]),
            [ToolCall(use["name"], use["input"], id=use["toolUseId"]) for use in uses],
            (response["usage"]["inputTokens"], response["usage"]["outputTokens"]),
            response.get("additionalModelResponseFields", {}).get("cost"),
        )

    def send_back(self, call, text):
        result = {"toolUseId": call.id, "content": [{"text": text}]}
        self.history.append({"role": "user", "content": [{"toolResult": result}]})

    def unscriptable(self):
        self.client.invoke_model(modelId="m", body=b"{}")


def joined(events):
    """The events of `converse_stream` as `converse` would have answered."""
    response, content, use, text = {}, [], None, ""
    for event in events:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": use}}}:
                pass
            case {"contentBlockDelta": {"delta": delta}}:
                text += delta["toolUse"]["input"] if use else delta["text"]
            case {"contentBlockStop": _}:
                block = {"toolUse": use | {"input": json.loads(text)}} if use else {"text": text}
                content, use, text = [*content, block], None, ""
            case {"messageStop": fields} | {"metadata": fields}:
                response |= fields
    return response | {"output": {"message": {"role": "assistant", "content": content}}}


SDKS = (Chat, Responses, Messages, BetaMessages, Converse)
