"""Recorded turns, judged by what each vendor's SDK makes of them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby

import anthropic
import boto3
import botocore.exceptions
import openai
import pytest
from google import genai
from openai.lib.streaming.chat import ChatCompletionStreamState

from mockdrift._models.recorded import Question, read_question, read_turn, refuse_turn, write_turn
from mockdrift._traffic.exchange import Handler, Request, Response
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.outages import Unreachable
from mockdrift.testing import ToolCall
from tests.testing import replies
from tests.testing.replies import ARGUMENTS, SPELT, chunk, function, sse
from tests.testing.sdks import NOWHERE, Heard

HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
TURN = {
    "text": "One moment.",
    "tool_calls": [{"id": "a", "name": "get", "arguments": ARGUMENTS}],
    "usage": "9 in, 4 out",
}


class Tap(Handler):
    reads_bodies = True

    def __init__(self, respond=lambda _: None):
        self.respond, self.requests, self.exchanges = respond, [], []

    def answer(self, request):
        self.requests.append(request)
        return self.respond(request)

    def watch(self, exchange):
        self.exchanges.append(exchange)


def playing(turn):
    return Tap(lambda request: write_turn(request, turn))


class Vendor(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        reply = self.server.reply
        streams = isinstance(reply, bytes)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write(reply if streams else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def vendor():
    with HTTPServer(("127.0.0.1", 0), Vendor) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def dump(model, **options):
    return model.model_dump(mode="json", exclude_none=True, warnings=False, **options)


def chat(url, stream):
    create = openai.OpenAI(base_url=url).chat.completions.create
    if stream:
        state = ChatCompletionStreamState()
        for piece in create(model="m", messages=HI, stream=True):
            state.handle_chunk(piece)
    done = state.current_completion_snapshot if stream else create(model="m", messages=HI)
    heard = dump(done, include={"choices", "usage"})
    for choice in heard["choices"]:
        for call in choice["message"].get("tool_calls", ()):
            call.pop("index", None)
    return heard


def responses(url, stream):
    api = openai.OpenAI(base_url=url).responses
    if stream:
        with api.stream(model="m", input="Hi") as events:
            done = list(events)[-1].response
    else:
        done = api.create(model="m", input="Hi")
    heard = dump(done, include={"id", "status", "incomplete_details", "output", "usage"})
    for item in heard["output"]:
        if item["type"] == "message" or "call_id" in item:
            del item["id"]
    return heard


def messages(url, stream):
    api, options = anthropic.Anthropic(base_url=url).messages, {"model": "m", "max_tokens": 9}
    if not stream:
        return dump(api.create(messages=HI, **options), exclude={"id"})
    with api.stream(messages=HI, **options) as events:
        return dump(events.get_final_message(), exclude={"id"})


def converse(url, stream):
    client = boto3.client("bedrock-runtime", endpoint_url=url)
    options = {"modelId": "m", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
    heard = {"content": []}
    if not stream:
        done = client.converse(**options)
        return {key: done[key] for key in ("output", "stopReason", "usage")}
    for event in client.converse_stream(**options)["stream"]:
        [(kind, data)] = event.items()
        match data:
            case {"delta": {"text": text} | {"toolUse": {"input": text}}}:
                heard[data["contentBlockIndex"]] = heard.get(data["contentBlockIndex"], "") + text
            case {"delta": _} | {"start": _}:
                heard["content"].append(data)
            case {"stopReason": value} | {"usage": value}:
                heard[kind] = value
    return {k: json.loads(v) if str(v).startswith('{"') else v for k, v in heard.items()}


def gemini(url, stream, config=None, contents="Hi"):
    with genai.Client(api_key="testing", http_options={"base_url": url}) as client:
        options = {"model": "m", "contents": contents, "config": config}
        if stream:
            chunks = list(client.models.generate_content_stream(**options))
        else:
            chunks = [client.models.generate_content(**options)]
    heard = dump(chunks[-1], include={"candidates", "prompt_feedback"})
    parts = [dump(part) for each in chunks for part in each.parts or () if part.text != ""]
    for candidate in heard.get("candidates", ()):
        runs = groupby(parts, lambda part: part.keys() == {"text"})
        candidate["content"] = ["".join(p["text"] for p in r) if t else list(r) for t, r in runs]
    return heard, {name: n for name, n in dump(chunks[-1].usage_metadata).items() if n}


REPLIES = {
    chat: replies.CHAT,
    responses: replies.RESPONSES,
    messages: replies.MESSAGES,
    converse: replies.CONVERSE,
    gemini: replies.GEMINI,
}
PATHS = {
    chat: "/chat/completions",
    responses: "/responses",
    messages: "/v1/messages",
    converse: "/model/m/converse-stream",
    gemini: "/models/m:streamGenerateContent?alt=sse",
}


def post(path, body):
    return Request("", "POST", NOWHERE + path, body=json.dumps(body).encode())


def streaming(ask):
    return post(PATHS[ask], {"model": "m", "messages": HI, "stream": True})


@pytest.mark.parametrize(("ask", "name"), [(ask, name) for ask in REPLIES for name in REPLIES[ask]])
def test_an_sdk_hears_the_same_from_the_turn_as_from_the_vendor(ask, name, vendor):
    vendor.reply, stream = REPLIES[ask][name], name == "stream"
    with intercept(tap := Tap()):
        original = ask(f"http://127.0.0.1:{vendor.server_port}", stream)
    if "SDK_UNKNOWN_MEMBER" in repr(original):
        pytest.skip("this botocore is older than the blocks in the reply")
    [exchange] = tap.exchanges
    turn = json.loads(json.dumps(read_turn(exchange.request, exchange.response)))

    with intercept(player := playing(turn)):
        same_way, other_way = ask(NOWHERE, stream), ask(NOWHERE, not stream)

    assert same_way == original
    assert other_way == original or ask is converse  # botocore does not join a stream.
    assert [read_turn(sent, write_turn(sent, turn)) for sent in player.requests] == [turn, turn]


def test_a_neutral_turn_plays_in_any_format(sdk, stream):
    with intercept(playing(TURN | {"prompt": "of the caller's"})):
        heard = sdk.ask("Hi", tools=["get"], stream=stream)

    assert heard == Heard("One moment.", [ToolCall("get", ARGUMENTS)], (9, 4))


@pytest.mark.parametrize("ask", PATHS)
def test_a_plain_reply_has_only_the_neutral_keys(ask):
    request = post(PATHS[ask], {"model": "m", "messages": HI, "stream": True, "store": False})

    assert read_turn(request, write_turn(request, TURN)) == TURN


def test_the_text_of_a_turn_counts_over_the_pieces_in_its_layout():
    request = streaming(messages)
    turn = read_turn(request, Response(200, body=json.dumps(replies.MESSAGES["mixed"]).encode()))

    assert read_turn(request, write_turn(request, turn | {"text": "Edited."}))["text"] == "Edited."


def test_gemini_may_stream_an_array():
    request = post("/v1/publishers/google/models/m:streamGenerateContent", {"contents": []})
    turn = read_turn(request, Response(200, body=json.dumps(replies.CHUNKS).encode()))

    assert turn == read_turn(streaming(gemini), Response(200, body=replies.GEMINI["stream"]))
    assert [type(each) for each in json.loads(write_turn(request, turn).body)] == [dict]


@pytest.mark.parametrize(
    "deltas",
    [
        [function(SPELT[:5]), {"function": {"arguments": SPELT[5:]}}, function("{}")],
        [function(SPELT, index=0, id="a"), function("{}", index=0, id="b")],
        [function(SPELT[:5], id="a"), function(SPELT[5:], id="a"), function("{}", id="b")],
        [function(ARGUMENTS, index=0), function({}, index=1)],
    ],
    ids=["no index or id", "one index", "name and id repeated", "arguments as objects"],
)
def test_the_calls_of_a_compatible_server_are_told_apart(deltas):
    body = sse(*(chunk(tool_calls=[delta]) for delta in deltas), "[DONE]")
    calls = read_turn(streaming(chat), Response(200, body=body))["tool_calls"]

    assert [(call["name"], call["arguments"]) for call in calls] == [
        ("get", ARGUMENTS),
        ("get", {}),
    ]


@pytest.mark.parametrize("ask", PATHS)
def test_a_stream_that_is_cut_off_anywhere_is_no_turn(ask):
    body = REPLIES[ask]["stream"]
    for size in range(len(body) - 2):
        with pytest.raises(Unreachable):
            read_turn(streaming(ask), Response(200, body=body[:size]))


@pytest.mark.parametrize(
    ("ask", "body"),
    [
        (chat, sse(chunk(content="So"), {"error": {"code": 502}}, "[DONE]")),
        (chat, sse(chunk("error", content="So"), "[DONE]")),
        (
            responses,
            sse({"type": "response.failed", "response": replies.response(status="failed")}),
        ),
        (responses, json.dumps(replies.response(status="queued")).encode()),
        (messages, replies.MESSAGES["stream"] + sse({"type": "error"}, named=True)),
        (gemini, replies.GEMINI["stream"] + sse({"error": {"status": "UNAVAILABLE"}})),
        *((ask, body) for ask in PATHS for body in (b"{}", b"<html>", b'{"choices": []}', b"[1]")),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_an_error_or_another_body_is_no_turn(ask, body):
    with pytest.raises(Unreachable):
        read_turn(streaming(ask), Response(200, body=body))


@pytest.mark.parametrize("ask", PATHS)
def test_a_refusal_reaches_the_caller_and_is_not_retried(ask, stream):
    kinds = openai.BadRequestError, anthropic.BadRequestError, genai.errors.ClientError
    tap = Tap(lambda request: refuse_turn(request, "Not recorded."))
    with intercept(tap), pytest.raises((*kinds, botocore.exceptions.ClientError), match="Not rec"):
        ask(NOWHERE, stream)

    assert len(tap.requests) == 1


def test_a_question_is_the_same_in_any_format(sdk):
    with intercept(tap := playing(TURN)):
        [call] = sdk.ask("Hi", tools=["get"]).calls
        sdk.send_back(call, "shipped")
        sdk.ask(list(sdk.picture), system="Be brief.", tools=["get"], schema=SCHEMA)
    question = read_question(tap.requests[-1])

    said = ["Hi", "assistant: One moment.", "[image]"]
    assert question == Question("m", "Be brief.", question.tools, SCHEMA, said, ["a"])
    assert {name: list(tool) for name, tool in question.tools.items()} == {
        "get": ["description", "parameters"]
    }


def test_a_question_for_gemini():
    declared = {"name": "get", "description": "Gets.", "parameters_json_schema": SCHEMA}
    config = {
        "system_instruction": "Be brief.",
        "tools": [{"function_declarations": [declared]}, {"google_search": {}}],
        "response_mime_type": "application/json",
    }
    parts = [{"text": "Hi"}, {"inline_data": {"mime_type": "image/png", "data": b"x"}}]
    result = {"function_response": {"id": "a", "name": "get", "response": {"text": "shipped"}}}
    with intercept(tap := playing({"text": "{}"})):
        gemini(NOWHERE, False, config, [{"role": "user", "parts": p} for p in (parts, [result])])

    tools = {"get": {"description": "Gets.", "parameters": SCHEMA}, "googleSearch": {}}
    expected = Question("m", "Be brief.", tools, {}, ["Hi\n[image]"], ["a"])
    assert read_question(tap.requests[0]) == expected


def test_a_tool_is_read_without_cache_markers_and_credentials():
    server = {"type": "mcp", "server_label": "shop"}
    own = {"name": "get", "input_schema": SCHEMA, "strict": True, "cache_control": {"type": "x"}}
    body = {"model": "m", "tools": [own, server | {"authorization": "secret"}]}

    assert read_question(post("/responses", body)).tools == {
        "get": {"description": "", "parameters": SCHEMA, "strict": True},
        "shop": server,
    }


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("/openai/deployments/mine/chat/completions?api-version=1", "mine"),
        ("/v1/publishers/anthropic/models/claude@1:streamRawPredict", "claude@1"),
        ("/model/arn%3Aaws%3Aprofile%2Fus.nova%3A0/converse", "arn:aws:profile/us.nova:0"),
    ],
)
def test_the_url_may_name_the_model(path, model):
    assert read_question(post(path, {"model": "m", "messages": HI})).model == model


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/surveys/1/responses", {"input": "Good"}),
        ("/v1/messages", {"to": "Ann"}),
        ("/v1/messages/count_tokens", {"model": "m", "messages": HI}),
        ("/v1/publishers/anthropic/models/count-tokens:rawPredict", {"messages": HI}),
        ("/chat/completions", [1]),
        ("/chat/completions", {"messages": HI, "tools": 7}),
    ],
)
def test_another_request_has_no_question(path, body):
    assert read_question(post(path, body)) is None
