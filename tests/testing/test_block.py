"""What `with model:` takes over, what it leaves alone, and what it raises at its end."""

import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import Context
from copy import copy

import boto3
import httpx
import httpx2
import openai
import pytest
from botocore.client import BaseClient
from botocore.session import Session

from mockdrift.testing import (
    FakeModelProvider,
    RequestRefusedError,
    ScriptedTurn,
    ScriptExhaustedError,
)
from tests.testing.sdks import NOWHERE, SDKS, Chat, Messages

ECHO = FakeModelProvider.factory(lambda request: ScriptedTurn.saying(request.messages[0].text))


def saying(*texts):
    return FakeModelProvider(*map(ScriptedTurn.saying, texts))


def in_a_bare_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(Context().run, function, *args).result()


def patchable():
    methods = [BaseClient._make_request, Session.create_client]
    for module in (httpx, httpx2):
        methods += [module.HTTPTransport.handle_request]
        methods += [module.AsyncHTTPTransport.handle_async_request]
    return methods, dict(os.environ)


@pytest.fixture
def beneath(monkeypatch):
    """Stands where the network would be, and answers 204."""
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: httpx.Response(204))


def test_each_thread_gets_its_own_script(sdk):
    together = threading.Barrier(3, timeout=60)

    def run(name):
        agent = copy(sdk)
        agent.history = []
        with ECHO() as model:
            together.wait()
            text = agent.ask(name).text
            together.wait()
        return text, model.calls

    with ECHO():  # The SDKs build their models at first use, and not safely in threads.
        sdk.ask("first")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, "abc")) == [("a", 1), ("b", 1), ("c", 1)]


def test_each_task_gets_its_own_script():
    async def run(client, together, name):
        with saying(name):
            await together.wait()
            response = await client.responses.create(model="m", input="Hi")
            await together.wait()
        return response.output_text

    async def runs():
        client, together = openai.AsyncOpenAI(), asyncio.Barrier(3)
        return await asyncio.gather(*(run(client, together, name) for name in "abc"))

    assert asyncio.run(runs()) == ["a", "b", "c"]


def test_a_thread_outside_any_block_gets_the_only_model(sdk):
    with saying("Hello."):
        assert in_a_bare_thread(sdk.ask, "Hi").text == "Hello."


def test_a_thread_outside_any_block_is_refused_if_there_are_two_models(sdk):
    with pytest.raises(RequestRefusedError), saying("one"), saying("two"):
        in_a_bare_thread(sdk.ask, "Hi")


def test_the_innermost_block_answers():
    agent = Chat()
    with saying("outer"):
        with saying("inner"):
            first = agent.ask("Hi")
        second = agent.ask("Hi")

    assert (first.text, second.text) == ("inner", "outer")


def test_blocks_may_end_in_any_order_and_context_and_leave_nothing_behind(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    before = patchable()
    with ExitStack() as first:
        first.enter_context(saying("first"))
        with saying("second"):
            in_a_bare_thread(first.close)
            heard = Chat().ask("Hi")

    assert (heard.text, patchable()) == ("second", before)


def test_a_patch_made_inside_the_block_outlives_it_and_the_fake_does_not(api):
    api.routes["POST /chat/completions"] = "from the server"
    seen, original = [], httpx.HTTPTransport.handle_request
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx.HTTPTransport, "handle_request", original)
        with saying("Hello."):
            send = httpx.HTTPTransport.handle_request
            httpx.HTTPTransport.handle_request = lambda *args: seen.append("spy") or send(*args)
        response = httpx.post(f"{api.url}/chat/completions", json={"model": "m", "messages": []})

    assert (response.text, seen) == ("from the server", ["spy"])


def test_a_block_gets_ahead_of_a_patch_made_inside_an_outer_one():
    with FakeModelProvider(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx2.HTTPTransport, "handle_request", lambda *_: httpx2.Response(204))
        with saying("Hello."):
            assert Chat().ask("Hi").text == "Hello."


@pytest.mark.parametrize("library", [httpx, httpx2], ids=["httpx", "httpx2"])
@pytest.mark.parametrize("path", ["/orders", "/v1/messages", "/surveys/7/responses"])
def test_the_agents_other_http_traffic_goes_on(api, library, path):
    async def post():
        return await library.AsyncClient().post(api.url + path, json={"input": "Hi"})

    api.routes[f"POST {path}"] = "real"
    with FakeModelProvider():
        upload = library.post(
            api.url + path, content=iter([b"{}"]), headers={"Content-Length": "2"}
        )
        responses = [upload, asyncio.run(post())]

    assert [response.text for response in responses] == ["real", "real"]


@pytest.mark.usefixtures("beneath")
@pytest.mark.parametrize(
    "url",
    [
        "https://api.openai.com/v1/files",
        "https://api.anthropic.com/v1/models",
        "https://shop.openai.azure.com/openai/models",
        "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/invoke",
        "https://generativelanguage.googleapis.com/v1/models/m:generateContent",
        f"{NOWHERE}/v1/embeddings",
    ],
)
def test_a_vendors_endpoint_is_refused_whoever_asks(url):
    with pytest.raises(RequestRefusedError), FakeModelProvider():
        httpx.post(url, json={"model": "m"})


@pytest.mark.usefixtures("beneath")
@pytest.mark.parametrize("host", ["status.openai.com", "sqs.eu-west-1.amazonaws.com"])
def test_a_neighbour_of_a_vendors_endpoint_is_not(host):
    with FakeModelProvider():
        assert httpx.post(f"https://{host}/cars", json={"model": "m"}).status_code == 204


@pytest.mark.parametrize("build", SDKS)
def test_a_client_needs_no_key_or_region(build, monkeypatch):
    for name in ("OPENAI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    with saying("Hello."):
        assert build().ask("Hi").text == "Hello."


def test_an_aws_tool_keeps_the_default_credential_chain(api, tmp_path, monkeypatch):
    credentials = tmp_path / "credentials"
    credentials.write_text("[default]\naws_access_key_id = FROMFILE\naws_secret_access_key = x\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(credentials))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    api.routes["POST /"] = {"TableNames": ["orders"]}
    with FakeModelProvider():
        session = boto3.Session()
        session.client("bedrock-runtime")
        tables = session.client("dynamodb", endpoint_url=api.url).list_tables()

    assert tables["TableNames"] == ["orders"]
    assert "Credential=FROMFILE/" in api.asked[0].headers["Authorization"]


@pytest.mark.parametrize(("before", "inside"), [("", "true"), ("false", "false")])
def test_instance_metadata_is_off_unless_it_was_asked_for(before, inside, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", before)
    with FakeModelProvider():
        assert os.environ["AWS_EC2_METADATA_DISABLED"] == inside


def test_exhaustion_that_the_agent_swallows_is_raised_at_the_end(sdk):
    with pytest.raises(ScriptExhaustedError), FakeModelProvider(), suppress(Exception):
        sdk.ask("Hi")


def test_a_swallowed_error_of_a_turns_function_is_raised_at_the_end():
    model = FakeModelProvider(lambda request: request.tool_results[0])
    with pytest.raises(IndexError), model, suppress(Exception):
        Messages().ask("Hi")


def test_an_unrelated_exception_gets_a_note_and_is_not_masked():
    def agent():
        with suppress(Exception):
            Chat().ask("Hi")
        raise KeyError("answer")

    with pytest.raises(KeyError) as raised, FakeModelProvider():
        agent()

    assert "ScriptExhaustedError" in raised.value.__notes__[0]


def test_an_expected_error_is_not_raised_again():
    with FakeModelProvider() as model:
        with pytest.raises(ScriptExhaustedError):
            model.complete("Hi")
        with pytest.raises(ScriptExhaustedError), model:
            Messages().ask("Hi")

    assert model.calls == 2


def test_an_expected_error_of_a_thread_outside_any_block_is_not_raised_again():
    with FakeModelProvider() as model, pytest.raises(ScriptExhaustedError), model:
        in_a_bare_thread(Messages().ask, "Hi")


def test_a_block_imports_no_sdk_and_no_transport():
    program = """
import sys
from mockdrift.testing import FakeModelProvider
def loaded(): print(sorted({"httpx", "httpx2", "botocore", "openai", "anthropic"} & {*sys.modules}))
loaded()
with FakeModelProvider(): loaded()
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)

    assert output.splitlines() == ["[]", "[]"]
