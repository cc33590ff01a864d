import pytest

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from tests.traces.builders import clean, read, runs, told


def rpc(number, **fields):
    return {"jsonrpc": "2.0", "id": number, **fields}


def request(number, tool="stock"):
    return rpc(number, method="tools/call", params={"name": tool, "arguments": {"n": number}})


def content(*texts, **fields):
    return {"result": {"content": [{"type": "text", "text": text} for text in texts], **fields}}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (content("x", structuredContent={"a": 1}), {"result": {"a": 1}}),
        (
            content("1", structuredContent={"result": [1]}),
            {"result": [1], "omitted": NotCaptured.NESTING},
        ),
        (content('{"result": 1}', structuredContent={"result": 1}), {"result": {"result": 1}}),
        (
            content("42"),
            {"result": "42", "omitted": NotCaptured.RESULT_TYPE | NotCaptured.NESTING},
        ),
        (
            content('{"a": 1}', "b"),
            {"result": [{"a": 1}, "b"], "omitted": NotCaptured.RESULT_TYPE},
        ),
        (content(), {"result": []}),
        (content("gone", isError=True), {"error": Failure("tool_error", "gone")}),
        ({"error": {"code": -32602, "message": "no"}}, {"error": Failure("jsonrpc_-32602", "no")}),
    ],
)
def test_a_reply_is_its_structured_content_else_its_blocks(tmp_path, reply, expected):
    assert clean(tmp_path, request(1), rpc(1, **reply)) == [Call("stock", {"n": 1}, **expected)]


def test_one_block_is_a_list_of_one_if_the_tool_is_seen_to_return_lists(tmp_path):
    calls = clean(
        tmp_path,
        *(request(1), rpc(1, **content('{"a": 1}'))),
        *(request(2, "other"), rpc(2, **content('{"a": 1}'))),
        *(request(3), rpc(3, **content("{}", "{}"))),
    )

    assert [found.result for found in calls] == [[{"a": 1}], '{"a": 1}', [{}, {}]]


def test_replies_may_overtake_and_the_server_may_use_the_same_ids(tmp_path):
    calls = clean(
        tmp_path,
        *(request(1), request(2), rpc(1, method="ping"), rpc(1, result={})),
        *(rpc(2, **content("two")), rpc(1, **content("one"))),
    )

    assert told(calls) == [("stock", {"n": 2}, "two"), ("stock", {"n": 1}, "one")]


@pytest.mark.parametrize("opening", ["initialize", "server/discover"])
def test_ids_start_again_with_each_connection(tmp_path, opening):
    log = [rpc(0, method=opening), request(1), rpc(1, **content("a")), request(2)]
    log += [rpc(0, method=opening), rpc(2, **content("late")), request(1), rpc(1, **content("b"))]

    assert [[c.result for c in run.calls] for run in runs(tmp_path, *log)] == [["a"], ["b"]]
    assert read(tmp_path, *log)[1].counts == {"calls that were never answered": 1}
