"""What the agent gets from a replayed tool."""

import asyncio
import functools
import inspect
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from types import ModuleType

import httpx
import pytest
from botocore.exceptions import ClientError

from mockdrift import RecordedError
from mockdrift._config.loading import load_config
from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.playback import UnrecordedCall
from mockdrift._core.calls.scenarios import Expected, Scenario
from mockdrift._workflows.agent.replay import ReplayRun

SEAM = '[agent]\nrun = "app:run"\nseam = "app:it"\n'
TOOLS = '[services.app]\nkind = "python"\ntools = ["app:it"]\n'


@pytest.fixture
def replaying(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "app", ModuleType("app"))

    def start(thing, *calls, config=SEAM, **expected):
        sys.modules["app"].it = thing
        settings = load_config(project.write("drift.toml", config))
        run = ReplayRun(settings, Scenario("s.json", calls, Expected(**expected)))
        run.patch()
        return run

    return start


def call_tool(name, args):
    return "real"


class OrderNotFoundError(LookupError):
    def __init__(self, order, shop):
        raise AssertionError


def test_equal_calls_get_their_recordings_in_turn_and_then_none(replaying):
    args = {"a": 1, "b": 2}
    with replaying(call_tool, Call("t", args, [1]), Call("t", args, [2])) as run:
        assert [call_tool("t", {"b": 2.0, "a": 1}), call_tool("t", args)] == [[1], [2]]
        with pytest.raises(UnrecordedCall, match="recorded only 2 times"):
            call_tool("t", args)

    assert (len(run.failures("")), call_tool("t", args)) == (1, "real")


def test_match_names_the_arguments_that_count(replaying):
    recorded = Call("t", {"id": 1, "why": "broken"}, "ok")
    with replaying(call_tool, recorded, recorded, config=SEAM + '[tools.t]\nmatch = ["id"]'):
        assert call_tool("t", {"id": 1, "why": "It arrived in pieces."}) == "ok"
        with pytest.raises(UnrecordedCall):
            call_tool("t", {"id": "1", "why": "broken"})


@pytest.mark.parametrize(
    ("failure", "kind", "caught", "detail"),
    [
        (Failure("OrderNotFoundError", "No 7"), "", OrderNotFoundError, lambda e: str(e) == "No 7"),
        (Failure("KeyError", "'id'"), "", KeyError, lambda e: repr(e) == "KeyError(\"'id'\")"),
        (Failure("No such class", "", [1]), "", RecordedError, lambda e: e.body == [1]),
        (
            Failure("http_404", "", {"code": 7}),
            "",
            httpx.HTTPStatusError,
            lambda e: (e.response.status_code, e.response.json()) == (404, {"code": 7}),
        ),
        (
            Failure("HTTPStatusError", "Client error '409 Conflict' for url"),
            "",
            httpx.HTTPStatusError,
            lambda e: e.response.status_code == 409,
        ),
        (
            Failure("NoSuchKey", "Gone"),
            'kind = "aws"\n[tools.t]\nservice = "s"\ncall = "s3.get_object"',
            ClientError,
            lambda e: e.response["Error"] == {"Code": "NoSuchKey", "Message": "Gone"},
        ),
        (
            Failure("exit_2"),
            'kind = "command"\n[tools.t]\nservice = "s"\ncall = ["x"]',
            subprocess.CalledProcessError,
            lambda e: e.returncode == 2,
        ),
    ],
)
def test_a_recorded_error_is_raised_as_what_the_agent_catches(
    replaying, failure, kind, caught, detail
):
    config = SEAM + (kind and f"[services.s]\n{kind}")
    with replaying(call_tool, Call("t", {}, error=failure), config=config) as run:
        with pytest.raises(caught) as raised:
            call_tool("t", {})

        assert (detail(raised.value), raised.value.type) == (True, failure.type)
        assert run.failures("") == []


def test_any_kind_of_callable_is_replaced_and_restored(replaying):
    secret = "real"

    class Box:
        def method(self, name, args):
            return secret

        def __call__(self, name, args):
            return secret

    def logged(function):
        return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

    async def waiting(name, args):
        return secret

    def with_client(client, name, args):
        return secret

    box, fixed, wrapped = Box(), functools.partial(with_client, 1), logged(waiting)
    for seam, use in [
        (box.method, Box().method),
        (Box.method, box.method),
        (box, box),
        (fixed, fixed),
        (wrapped, lambda *args: asyncio.run(wrapped(*args))),
    ]:
        signature = inspect.signature(seam)
        with replaying(seam, Call("t", {}, "replayed")):
            assert (use("t", {}), inspect.signature(seam)) == ("replayed", signature)
        assert use("t", {}) == "real"


@dataclass
class Order:
    id: int
    due: date


def test_a_tool_gets_its_recording_whatever_the_framework_filled_in_or_converted(replaying):
    def find(id: int, since: date, limit: int = 10, ctx=None) -> Order: ...

    args, result = {"id": "1", "since": "2027-01-04"}, {"id": 1, "due": "2027-01-05"}
    calls = Call("find", args, result), Call("find", args | {"limit": 10}, result | {"id": "1"})
    with replaying([find], *calls, config=TOOLS):
        assert find(1, date(2027, 1, 4), 10, ctx=object()) == Order(1, date(2027, 1, 5))
        # An Order would hide that the id is text.
        assert find(since=date(2027, 1, 4), id=1) == result | {"id": "1"}


def test_generators_and_cached_functions_as_tools(replaying):
    def rows():
        yield "real"

    async def events():
        yield "real"

    @functools.cache
    def rate():
        return "real"

    async def listed():
        return [event async for event in events()]

    rate()
    calls = Call("rows", {}, [1, 2]), Call("events", {}, [3]), Call("fx", {}, 4)
    with replaying([rows, events, {"fx": rate}], *calls, config=TOOLS):
        assert (list(rows()), asyncio.run(listed()), rate()) == ([1, 2], [3], 4)
    assert rate() == "real"


@pytest.mark.parametrize(
    ("said", "failures"),
    [
        (["a", "b"], []),
        ([{"name": "a"}, {"function": {"name": "b"}}], []),
        (None, ["tool_sequence: the calls came in another order"]),
    ],
)
def test_the_agents_own_account_orders_parallel_calls(replaying, said, failures):
    with replaying(call_tool, Call("a", {}), Call("b", {}), tool_sequence=["a", "b"]) as run:
        call_tool("b", {})
        call_tool("a", {})

        found = run.failures({"final": "", "tool_calls": said})

    assert [failure.split("\n")[0] for failure in found] == failures
