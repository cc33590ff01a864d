"""An agent on a bare MCP session: recorded with its servers, and replayed without them."""

import json

import pytest

from tests.support.mcp_desk import McpDesk
from tests.support.project import call

AGENT = """
import asyncio, contextlib, functools, json, os
import mcp, openai
from mcp.client.streamable_http import streamable_http_client

def stdio(name="shop", *more, **settings):
    args = ["server.py", name, *more]
    return mcp.stdio_client(mcp.StdioServerParameters(command="python", args=args, **settings))

def http(name):
    return streamable_http_client(os.environ[f"{name}_URL"])

def wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)

@contextlib.asynccontextmanager
async def connect(transport):
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        yield session, (await session.initialize()).instructions or ""

def servers():
    return {"": stdio()}

async def prepare(session):
    return ""

async def call(tools, asked):
    session, name, _ = tools[asked.function.name]
    try:
        result = wire(await session.call_tool(name, json.loads(asked.function.arguments)))
        result = {key: result.get(key) for key in ("content", "structuredContent", "isError")}
    except Exception as error:
        result = str(error)
    return {"role": "tool", "tool_call_id": asked.id, "content": json.dumps(result)}

async def run(question):
    async with contextlib.AsyncExitStack() as stack:
        tools, prompt = {}, ""
        for prefix, transport in servers().items():
            session, instructions = await stack.enter_async_context(connect(transport))
            prompt += instructions + await prepare(session)
            for tool in (await session.list_tools()).tools:
                told = {"name": prefix + tool.name, "description": tool.description}
                tools[told["name"]] = session, tool.name, {"type": "function", "function": told}
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
        offered = [each for *_, each in tools.values()]
        ask = functools.partial(openai.OpenAI().chat.completions.create, model="m", tools=offered)
        while (said := ask(messages=messages).choices[0].message).tool_calls:
            results = await asyncio.gather(*(call(tools, asked) for asked in said.tool_calls))
            print(json.dumps(results), file=open("told.log", "a"), flush=True)
            messages += [said, *results]
        return said.content
"""
SHOP = """
[agent]
run = "agent:run"
sealed = true

[services.shop]
kind = "mcp"
command = ["python", "server.py", "shop"]
default = true
"""
CLIENT = """
@contextlib.asynccontextmanager
async def connect(transport):
    async with mcp.Client(transport) as client:
        yield client, client.instructions or ""
"""
READS = """
async def prepare(session):
    prompt = await session.get_prompt("greeting", {"tone": "kind"})
    policy = await session.read_resource("desk://policy")
    return prompt.messages[0].content.text + policy.contents[0].text
"""
ORDER = ("get_order", {"order_id": 7})
SAVED = "tests/scenarios/servers/shop.mcp.yaml"


@pytest.fixture
def desk(project, api):
    with McpDesk(project, api, "openai.resources") as desk:
        project.write("agent.py", AGENT)
        project.configure(SHOP)
        yield desk


def unconfigure(project, more=""):
    (project.root / "drift.toml").unlink()
    project.write("agent.py", AGENT + more)


def told(project):
    return project.files()["told.log"].splitlines()


def tools_of(scenario):
    return [each["tool"] for each in scenario["tool_calls"]]


def test_the_model_is_told_in_a_replay_what_it_was_when_recorded(project, desk):
    pytest.importorskip("mcp.client.client")
    unconfigure(project, CLIENT)
    desk.calls = [ORDER, ("get_photo", {}), ("get_invoice", {})]
    desk.run("init", "agent:run")
    assert (set(desk.served()), desk.api.lines) == ({"shop started"}, [])

    desk.record("a")
    assert set(project.check("--live").statuses.values()) == {"current"}
    desk.remove_servers()

    assert project.pytest().names("PASSED") == ["a"]
    recorded, replayed = told(project)
    assert (replayed, b"iVBOR" in replayed) == (recorded, True)


def test_two_servers_with_the_same_tools_are_told_apart_with_their_urls_unset(project, desk):
    unconfigure(project, 'def servers(): return {"s_": http("SHOP"), "b_": http("BANK")}')
    desk.listen("shop")
    desk.listen("bank")
    desk.calls = [("b_get_order", {"order_id": 7}), ("s_get_order", {"order_id": 7})]
    desk.run("init", "agent:run")
    assert desk.config["tools"]["b_get_order"] == {"service": "bank", "call": "get_order"}

    desk.record("a")
    desk.remove_servers()
    project.write(
        "agent.py", AGENT + 'def servers(): return {"b_": http("BANK"), "s_": http("SHOP")}'
    )
    project.configure(
        project.files()["drift.toml"].decode().replace("sealed = true", 'volatile = ["bank|shop"]')
    )

    assert tools_of(desk.scenario("a")) == ["b_get_order", "s_get_order"]
    assert project.pytest().names("PASSED") == ["a"]
    assert len(set(told(project))) == 1


def test_a_server_that_init_was_given_needs_only_the_agents_name(project, desk):
    unconfigure(project, 'def servers(): return {"s_": stdio(), "b_": stdio("bank")}')
    assert "drift infer --live" in desk.run("init", "python", "./server.py", "shop").out
    project.configure(project.files()["drift.toml"].decode() + '[agent]\nrun = "agent:run"\n')
    desk.calls = [("b_get_order", {"order_id": 7}), ("s_get_order", {"order_id": 7})]

    assert "No service stands for the MCP server python server.py bank" in desk.record("a").err
    added = desk.run("init", "python server.py bank").out
    desk.remove_servers()

    assert tools_of(desk.scenario("a")) == ["bank.get_order", "get_order"]
    assert '[tools."server_2.get_order"]\nservice = "server_2"\ncall = "get_order"' in added
    assert project.pytest().names("PASSED") == ["a"]
    assert len(set(told(project))) == 1


def test_no_secret_and_no_address_of_a_person_is_written(project, desk):
    env = '{"SHOP_KEY": os.environ["SHOP_KEY"], "DB_PASSWORD": "hunter2", "MODE": "test"}'
    unconfigure(project, f'{READS}\ndef servers(): return {{"": stdio(env={env})}}')
    desk.env["SHOP_KEY"] = "opensesame123"
    desk.calls = [("get_owner", {})]

    assert "variable DB_PASSWORD is not set" in desk.run("init", "agent:run").out
    desk.record("a")
    desk.remove_servers()

    written = {
        name: text for name, text in project.files().items() if name[-3:] not in (".py", "log")
    }
    assert SAVED in written
    for private in (b"opensesame", b"hunter2", b"example.org"):
        assert [name for name in written if private in written[name]] == []
    assert project.pytest().names("PASSED") == ["a"]


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("http://127.0.0.1:1/s/opensesame/mcp", 'stdio("shop", os.environ["HOOK"])'),
        ("http://127.0.0.1:1/s/opensesame/mcp", 'stdio(env={"HOOK": os.environ["HOOK"]})'),
        ("postgresql://ada:opensesame@127.0.0.1:1/shop", 'stdio("shop", os.environ["HOOK"])'),
    ],
    ids=["an argument", "a variable", "a database"],
)
def test_a_url_that_a_server_is_given_is_not_written_and_not_needed(project, desk, url, server):
    unconfigure(project, f'def servers(): return {{"": {server}}}')
    desk.env["HOOK"] = url
    desk.run("init", "agent:run")
    desk.record("a")
    desk.remove_servers()

    assert [name for name, text in project.files().items() if b"opensesame" in text] == []
    assert project.pytest().names("PASSED") == ["a"]


def test_a_url_that_is_read_at_import_reaches_no_scenario_that_is_recorded_again(project, desk):
    server = 'URL = os.environ["CRM_URL"]\ndef servers(): return {"": stdio("shop", URL)}'
    project.write("agent.py", AGENT + server)
    desk.env["CRM_URL"] = "http://127.0.0.1:1/s/opensesame/mcp"
    desk.record("a")
    desk.record("b")

    desk.run("record", "--again", "a", "b")

    assert [name for name, text in project.files().items() if b"opensesame" in text] == []


def test_the_key_in_a_servers_url_is_not_saved_with_a_python_tools_answers(project, api):
    key = "ZjQ3YWMxMGItNThjYzQzNzJhNTY3"
    api.routes["GET /stock"] = {"left": 3}
    project.write(
        "tools.py",
        f"""
        import os, httpx
        SHOP = os.environ["SHOP_URL"]
        def get_stock(): return httpx.get("{api.url}/stock").json()
        """,
    )
    project.configure(
        """
        services.shop = { kind = "mcp", url = "${SHOP_URL}" }
        services.app = { kind = "python", tools = ["tools:get_stock"] }
        tools.get_stock = { service = "app", effect = "read" }
        """
    )
    project.scenario("a", call("get_stock", {"left": 3}))

    project.check("--live", "--save-offline", SHOP_URL=f"http://127.0.0.1:1/s/{key}/mcp")

    assert [name for name, text in project.files().items() if key.encode() in text] == []
    assert project.check("--offline").statuses == {"get_stock": "current"}


def test_each_scenario_keeps_the_reads_that_it_saw(project, desk):
    project.write("agent.py", AGENT + READS)
    desk.record("a")
    project.write("release", "stricter")
    desk.record("b")
    desk.remove_servers()

    assert project.pytest().names("PASSED") == ["a", "b"]
    assert project.files()[SAVED].count(b"Be kind.") == 1

    project.write("agent.py", AGENT + READS.replace("kind", "curt"))
    assert "unrecorded prompts/get" in project.pytest("-x").out


@pytest.mark.parametrize(
    ("release", "tool", "code", "words"),
    [
        ("", ("refund", {"order_id": 7}), 2, "--allow-writes"),
        ("", ("get_everything", {}), 2, "effect is unknown"),
        ("throttled", ("get_invoice", {}), 3, "get_invoice met an outage"),
        ("dies", ORDER, 3, "get_order met an outage"),
    ],
    ids=["a write", "named like a read", "throttled", "the server dies"],
)
def test_what_is_not_fit_to_keep_is_not_saved(project, desk, release, tool, code, words):
    project.write("release", release)
    desk.calls = [tool]

    assert words in desk.record("a", code=code).err
    assert [name for name in project.files() if name.startswith("tests/")] == []
    assert desk.served() == ["shop started", *["shop get_order"] * (tool == ORDER)]


def test_a_server_that_is_down_is_an_outage(project, desk):
    project.write("agent.py", AGENT + 'def servers(): return {"": http("SHOP")}')
    desk.listen("shop")
    desk.remove_servers()

    assert "the MCP server ${SHOP_URL} met an outage" in desk.record("a", code=3).err


def test_a_replay_reaches_no_server_whatever_the_agent_asks(project, desk):
    desk.calls = [("refund", {"order_id": 7})]
    desk.record("a", "--allow-writes", code=3)
    assert desk.served() == ["shop started", "shop refund"]
    assert project.pytest().names("PASSED") == ["a"]

    project.write("agent.py", AGENT.replace("arguments)", 'arguments) | {"order_id": 8}'))
    assert 'unrecorded call: refund {"order_id": 8}' in project.pytest().out
    project.configure(SHOP + "[tools.refund]\nmatch = []")
    assert project.pytest().names("PASSED") == ["a"]

    project.write("agent.py", AGENT + 'def servers(): return {"": stdio(), "b_": stdio("bank")}')
    assert "unrecorded session with the MCP server python server.py bank" in project.pytest().out
    assert desk.served() == []


def test_a_server_that_the_turns_never_met_fails_the_test_and_is_not_started(project, desk):
    project.write("agent.py", AGENT + "def servers(): return {}")
    project.configure('[agent]\nrun = "agent:run"\nsealed = true')
    desk.calls = []
    desk.record("a")
    project.write("agent.py", AGENT)

    tested = project.pytest()

    assert (tested.names("FAILED"), desk.served()) == (["a"], [])
    assert "unrecorded session with the MCP server python server.py shop" in tested.out


def test_live_tools_are_the_reads_that_the_server_still_vouches_for(project, desk):
    desk.calls = [ORDER, ("refund", {"order_id": 7})]
    desk.record("a", "--allow-writes", code=3)
    desk.run("infer", "--live")
    desk.served()

    assert project.pytest("--drift-tools", "live").names("PASSED") == ["a"]
    assert set(desk.served()) == {"shop started", "shop get_order"}

    project.write("release", "unmarked")
    project.configure(SHOP + '[tools.get_order]\neffect = "read"')
    assert "no longer says that it only reads" in project.pytest("--drift-tools", "live").out
    desk.calls = [ORDER]
    assert "no longer says that it only reads" in desk.record("b", code=2).err
    assert set(desk.served()) == {"shop started"}

    desk.run("infer", "--live", "--accept")
    desk.record("b")


def test_a_replay_shows_the_newer_of_the_saved_list_and_the_pin(project, desk):
    desk.record("a")
    desk.run("infer", "--live")
    project.write("release", "reworded")
    assert project.pytest().names("PASSED") == ["a"]

    desk.run("infer", "--live")
    assert '+  "description": "Finds an order, or guesses."' in project.pytest().out
    desk.served()
    desk.run("record", "--again")
    assert (project.pytest().names("PASSED"), desk.served()) == (["a"], [])

    project.write("release", "")
    desk.record("b")
    tested = project.pytest()
    assert (tested.names("PASSED"), tested.names("FAILED")) == (["b"], ["a"])


def test_record_again_starts_the_server_for_a_new_call(project, desk):
    desk.record("a")
    desk.served()
    desk.calls = [ORDER, ("get_owner", {})]

    desk.run("record", "--again", "a", "--accept")

    assert desk.served() == ["shop started", "shop get_owner"]
    assert tools_of(desk.scenario("a")) == ["get_order", "get_owner"]
    assert project.pytest().names("PASSED") == ["a"]


def test_a_refreshed_result_is_replayed_past_the_saved_output_schema(project, desk):
    desk.record("a")
    saved = project.files()[SAVED].decode()
    project.write(
        SAVED, saved.replace("  outputSchema:\n", "  outputSchema:\n    required: [status]\n")
    )
    project.write("release", "renamed")

    report = project.check("--live", "--impact").report
    desk.run("refresh", "--live")

    assert "its own code copes" in json.dumps(report["scenarios"])
    assert project.pytest().names("PASSED") == ["a"]
    assert '"state": "shipped"' in json.loads(told(project)[-1])[0]["content"]


def test_a_call_that_a_server_in_the_process_passes_on_is_recorded_once(project, desk):
    pytest.importorskip("mcp.client.client")
    proxy = """
from mcp.server.mcpserver import MCPServer
def servers():
    front = MCPServer("front")
    @front.tool(annotations={"readOnlyHint": True})
    async def shop_get_order(order_id: int):
        async with mcp.Client(stdio()) as shop:
            return await shop.call_tool("get_order", {"order_id": order_id})
    return {"": front}
"""
    project.write("agent.py", AGENT + CLIENT + proxy)
    desk.calls = [("shop_get_order", {"order_id": 7})]
    desk.record("a")
    desk.remove_servers()

    assert tools_of(desk.scenario("a")) == ["shop_get_order"]
    assert project.pytest().names("PASSED") == ["a"]


def test_a_session_that_a_replay_opened_reaches_no_server_after_it(project, desk):
    lasting = """
import concurrent.futures, threading
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
wait = lambda work: asyncio.run_coroutine_threadsafe(work, loop).result()
async def hold(opened):
    async with connect(stdio()) as (session, _):
        opened.set_result(session)
        await asyncio.Future()
holder = asyncio.run_coroutine_threadsafe(hold(opened := concurrent.futures.Future()), loop)
def run(question):
    return wait(opened.result().call_tool("get_order", {"order_id": 7})).content[0].text
"""
    project.write("agent.py", AGENT + lasting)
    project.write("tests/test_later.py", "def test_later():\n    __import__('agent').run('')")
    for name in "ab":
        project.scenario(name, call("get_order", "shipped", order_id=7))

    tested = project.pytest()

    assert (tested.names("PASSED"), desk.served()) == (["a", "b"], [])
    assert "a replayed session reaches no server" in tested.out


BY_HAND = """
async def run(question):
    async with connect(stdio()) as (session, instructions):
        names = [tool.name for tool in (await session.list_tools()).tools]
        result = await session.call_tool("get_order", {"order_id": 7})
        return f"{names} {instructions} {result.content[0].text}"
"""


@pytest.mark.parametrize(
    ("is_pinned", "phrase"), [(False, "['get_order'] "), (True, "'refund'] You speak for the shop")]
)
def test_a_scenario_written_by_hand_is_offered_the_pinned_or_recorded_tools(
    project, desk, is_pinned, phrase
):
    project.write("agent.py", AGENT + BY_HAND)
    if is_pinned:
        desk.run("infer", "--live")
    expected = {"must_mention": [phrase, "lost"]}
    project.scenario("a", call("get_order", {"status": "lost"}, order_id=7), expected=expected)
    desk.remove_servers()

    assert project.pytest().names("PASSED") == ["a"]


def test_a_call_through_a_seam_is_recorded_once(project, desk):
    seam = """
sessions = []
async def call_tool(name, args):
    return wire(await sessions[-1].call_tool(name, args))["content"][0]["text"]
async def prepare(session):
    return sessions.append(session) or ""
async def call(tools, asked):
    text = await call_tool(asked.function.name, json.loads(asked.function.arguments))
    return {"role": "tool", "tool_call_id": asked.id, "content": text}
"""
    project.write("agent.py", AGENT + seam)
    project.configure(SHOP.replace("sealed", 'seam = "agent:call_tool"\nsealed'))
    desk.record("a")
    scenario = desk.scenario("a")
    assert (tools_of(scenario), desk.served().count("shop get_order")) == (["get_order"], 1)
    assert (project.pytest().names("PASSED"), desk.served()) == (["a"], [])

    del scenario["drift_replay"]  # As an earlier release recorded it.
    project.write("tests/scenarios/a.json", json.dumps(scenario))
    (project.root / SAVED).unlink()
    assert (project.pytest(**desk.env).names("PASSED"), desk.served()) == (["a"], ["shop started"])
