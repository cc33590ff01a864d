"""One script, heard through each real SDK."""

import asyncio
import time

import anthropic
import httpx
import openai
import pytest
from pydantic import BaseModel

from mockdrift.testing import (
    Capability,
    FakeModelProvider,
    Fault,
    Message,
    ModelRequest,
    RequestRefusedError,
    ScriptedTurn,
    ScriptExhaustedError,
    ToolCall,
    ToolResult,
)
from tests.testing.sdks import NOWHERE, Converse, Heard

HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}}


class Order(BaseModel):
    total: int


def test_text_and_usage_come_back_exactly(sdk, stream):
    text = " Två  rader,\nand a\u2028third. "
    with FakeModelProvider(ScriptedTurn.saying(text, input_tokens=7, output_tokens=3, cost=0.02)):
        assert sdk.ask("Hi", stream=stream) == Heard(text, tokens=(7, 3), cost=0.02)


def test_a_tool_loop_looks_the_same_through_every_sdk(sdk, stream):
    options = {"system": "Be brief.", "tools": ["get_order", "ping"], "stream": stream}
    with FakeModelProvider(
        ScriptedTurn.saying("Looking.").and_calling("get_order", {"id": "A 1"}).and_calling("ping"),
        lambda request: ScriptedTurn.saying(f"It is {request.tool_results[0].value['status']}."),
    ) as model:
        first = sdk.ask("Where is A 1?", **options)
        sdk.send_back(first.calls[0], '{"status": "shipped"}')
        sdk.send_back(first.calls[1], "pong")
        second = sdk.ask(**options)

    assert first == Heard("Looking.", [ToolCall("get_order", {"id": "A 1"}), ToolCall("ping", {})])
    assert second == Heard("It is shipped.")
    assert model.requests[1] == ModelRequest(
        system="Be brief.",
        messages=(Message("user", "Where is A 1?"), Message("assistant", "Looking.")),
        tools=("get_order", "ping"),
        tool_results=(ToolResult("get_order", {"status": "shipped"}), ToolResult("ping", "pong")),
        schema=None,
        needs={Capability.TOOLS, Capability.STREAMING} if stream else {Capability.TOOLS},
        body={},
    )


def test_a_call_may_come_without_text(sdk, stream):
    with FakeModelProvider(ScriptedTurn.calling("ping")):
        assert sdk.ask("Hi", stream=stream) == Heard("", [ToolCall("ping", {})])


def test_a_payload_that_breaks_the_schema_is_returned(sdk):
    with FakeModelProvider(ScriptedTurn.returning({"total": "seven"})) as model:
        assert sdk.ask("Hi", schema=SCHEMA) == Heard('{"total": "seven"}')

    assert model.requests[0].schema == SCHEMA


def test_a_lenient_model_ends_with_an_empty_reply(sdk, stream):
    with FakeModelProvider(strict=False):
        assert sdk.ask("Hi", stream=stream) == Heard("")


@pytest.mark.parametrize("fault", Fault)
def test_a_fault_is_the_sdks_own_error_and_takes_one_turn(sdk, stream, fault, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    with FakeModelProvider(ScriptedTurn.failing(fault), ScriptedTurn.saying("Back.")) as model:
        with pytest.raises(sdk.errors[fault]) as raised:
            sdk.ask("Hi", stream=stream)
        again = sdk.ask(stream=stream)

    assert type(raised.value) is sdk.errors[fault]
    assert (again, model.calls, sum(waits)) == (Heard("Back."), 2, 0)


@pytest.mark.parametrize("fault", [Fault.RATE_LIMIT, Fault.MALFORMED])
def test_the_sdks_error_holds_the_payload(sdk, stream, fault):
    turn = ScriptedTurn.failing(fault, payload="<h1>Slow down")
    with FakeModelProvider(turn), pytest.raises(sdk.errors[fault]) as raised:
        sdk.ask("Hi", stream=stream)

    kept = vars(raised.value)
    assert "<h1>Slow down" in (kept.get("body") or kept.get("doc") or str(raised.value))


def test_a_call_past_the_script_is_not_disguised(sdk, stream):
    with pytest.raises(ScriptExhaustedError) as raised, FakeModelProvider():
        sdk.ask("Hi", stream=stream)

    assert (raised.value.scripted, raised.value.calls) == (0, 1)


@pytest.mark.parametrize("lacking", Capability)
def test_a_request_that_needs_a_missing_capability_is_refused(sdk, lacking):
    needing = {
        Capability.TOOLS: {"content": "Hi", "tools": ["ping"]},
        Capability.STRUCTURED_OUTPUT: {"content": "Hi", "schema": SCHEMA},
        Capability.STREAMING: {"content": "Hi", "stream": True},
        Capability.VISION: {"content": list(sdk.picture)},
    }
    model = FakeModelProvider(ScriptedTurn.saying("Hello."), capabilities=())
    with pytest.raises(RequestRefusedError) as raised, model:
        sdk.ask(**needing[lacking])

    assert (raised.value.missing, model.calls, model.remaining) == ({lacking}, 1, 1)


def test_another_endpoint_of_the_vendor_is_refused(sdk):
    model = FakeModelProvider(ScriptedTurn.saying("Hello."))
    with pytest.raises(RequestRefusedError), model:
        sdk.unscriptable()

    assert (model.calls, model.remaining) == (0, 1)


def test_the_parse_helpers_build_the_model():
    with FakeModelProvider(*[ScriptedTurn.returning({"total": 7})] * 3):
        chat = openai.OpenAI().chat.completions.parse(model="m", messages=HI, response_format=Order)
        response = openai.OpenAI().responses.parse(model="m", input="Hi", text_format=Order)
        message = anthropic.Anthropic().messages.parse(
            model="m", max_tokens=9, messages=HI, output_format=Order
        )

    parsed = [chat.choices[0].message.parsed, response.output_parsed, message.parsed_output]
    assert parsed == [Order(total=7)] * 3


def test_async_clients_stream_word_by_word():
    async def chat():
        client = openai.AsyncOpenAI()
        chunks = await client.chat.completions.create(model="m", messages=HI, stream=True)
        return [text async for chunk in chunks if (text := chunk.choices[0].delta.content)]

    async def messages():
        client = anthropic.AsyncAnthropic()
        async with client.messages.stream(model="m", max_tokens=9, messages=HI) as events:
            return [text async for text in events.text_stream]

    with FakeModelProvider(*[ScriptedTurn.saying("On its way.")] * 2):
        assert [asyncio.run(chat()), asyncio.run(messages())] == [["On", " its", " way."]] * 2


def test_an_async_clients_retries_take_no_turn():
    async def ask():
        await anthropic.AsyncAnthropic().messages.create(model="m", max_tokens=9, messages=HI)

    model = FakeModelProvider(ScriptedTurn.failing(Fault.TIMEOUT), ScriptedTurn.saying("Back."))
    with model, pytest.raises(anthropic.APITimeoutError):
        asyncio.run(ask())

    assert (model.calls, model.remaining) == (1, 1)


@pytest.mark.parametrize(
    "build",
    [
        lambda: openai.AzureOpenAI(base_url=f"{NOWHERE}/openai", api_version="2025-01-01"),
        lambda: openai.OpenAI(base_url=f"{NOWHERE}/gateway", default_headers={"User-Agent": "x"}),
        lambda: openai.OpenAI(http_client=httpx.Client()),
    ],
    ids=["Azure", "gateway", "httpx"],
)
def test_any_openai_client_is_answered(build):
    with FakeModelProvider(ScriptedTurn.saying("Hello.")) as model:
        completion = build().chat.completions.create(model="m", messages=HI, seed=4)

    assert completion.choices[0].message.content == "Hello."
    assert model.requests[0].body == {"model": "m", "messages": HI, "seed": 4}


def test_a_result_is_named_though_the_vendor_keeps_the_conversation():
    with FakeModelProvider(ScriptedTurn.calling("ping"), ScriptedTurn.saying("Up.")) as model:
        responses = openai.OpenAI().responses
        first = responses.create(model="m", input="Hi")
        result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": "1"}
        responses.create(model="m", input=[result], previous_response_id=first.id)

    assert model.requests[1].tool_results == (ToolResult("ping", 1),)


@pytest.mark.parametrize(
    ("content", "value", "needs"),
    [
        ([{"json": {"image": "a.png"}}], {"image": "a.png"}, set()),
        ([{"text": "1"}, {"text": "two"}], [1, "two"], set()),
        (
            list(Converse.picture),
            {"image": {"format": "png", "source": {"bytes": "iVBORw=="}}},
            {Capability.VISION},
        ),
    ],
    ids=["JSON", "several", "image"],
)
def test_a_result_in_blocks_is_unwrapped(content, value, needs):
    with FakeModelProvider(strict=False) as model:
        Converse().ask([{"toolResult": {"toolUseId": "a", "content": content}}])

    [request] = model.requests
    assert (request.tool_results[0].value, request.needs) == (value, needs)
