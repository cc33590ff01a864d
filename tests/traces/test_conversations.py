import pytest

from mockdrift._core.calls.call import UNKNOWN_ERROR, NotCaptured
from mockdrift._traces.reading import Options
from mockdrift._traces.skipped import Skipped
from mockdrift._traces.whole import read_runs
from tests.traces.builders import (
    NOON,
    answer,
    asks,
    call,
    clean,
    lines,
    read,
    reply,
    runs,
    told,
    user,
    write,
)

ARGS = {"sku": "A"}
ID_1, ID_2 = "call_1a2b3c4d5e6f", "call_6f5e4d3c2b1a"
UNMARKED = NotCaptured.RESULT_TYPE | NotCaptured.ERROR_MARK


def blocks(request, result):
    return [{"role": "assistant", "content": [request]}, {"role": "user", "content": [result]}]


def anthropic(**result):
    request = {"type": "tool_use", "id": "t", "name": "stock", "input": ARGS}
    return blocks(request, {"type": "tool_result", "tool_use_id": "t", **result})


def bedrock(**result):
    request = {"toolUse": {"toolUseId": "t", "name": "stock", "input": ARGS}}
    return blocks(request, {"toolResult": {"toolUseId": "t", **result}})


def vercel(**output):
    ids = {"toolCallId": "t", "toolName": "stock"}
    result = {"type": "tool-result", **ids, "output": output}
    return blocks({"type": "tool-call", **ids, "input": ARGS}, result)


def gemini(*responses):
    requests = [{"functionCall": {"name": "stock", "args": ARGS}} for _ in responses]
    results = [{"functionResponse": {"name": "stock", "response": r}} for r in responses]
    return [{"role": "model", "parts": requests}, {"role": "user", "parts": results}]


RESPONSES = [
    {"type": "function_call", "id": "x", "call_id": "t", "name": "stock", "arguments": ARGS},
    {"type": "function_call_output", "call_id": "t", "output": "3"},
]
LANGCHAIN = [
    {"type": "ai", "content": "", "tool_calls": [{"id": "t", "name": "stock", "args": ARGS}]},
    {"type": "tool", "content": "3", "tool_call_id": "t", "status": "success"},
]
CASES = {
    "OpenAI chat": ([asks("t", **ARGS), reply("t", "3")], "3", UNMARKED),
    "OpenAI responses": (RESPONSES, "3", UNMARKED),
    "Ollama": ([asks(None, **ARGS), {"role": "tool", "content": "3"}], "3", UNMARKED),
    "LangChain": (LANGCHAIN, "3", NotCaptured.RESULT_TYPE),
    "Anthropic": (anthropic(content=[{"type": "text", "text": "3"}]), "3", NotCaptured.RESULT_TYPE),
    "Anthropic failure": (
        anthropic(content="Gone('x')", is_error=True),
        "Gone",
        NotCaptured.ERROR_DETAIL,
    ),
    "Bedrock": (bedrock(content=[{"json": {"left": 3}}]), {"left": 3}, NotCaptured.NOTHING),
    "Bedrock failure": (
        bedrock(content=[], status="error"),
        UNKNOWN_ERROR,
        NotCaptured.ERROR_DETAIL,
    ),
    "Gemini": (gemini({"result": "3"}), "3", NotCaptured.NOTHING),
    "Gemini object": (
        gemini({"error": None, "n": 3}),
        {"error": None, "n": 3},
        NotCaptured.NOTHING,
    ),
    "Gemini failure": (gemini({"error": "gone"}), UNKNOWN_ERROR, NotCaptured.ERROR_DETAIL),
    "Vercel": (vercel(type="json", value=3), 3, NotCaptured.NOTHING),
    "Vercel failure": (
        vercel(type="error-text", value="x"),
        UNKNOWN_ERROR,
        NotCaptured.ERROR_DETAIL,
    ),
}


@pytest.mark.parametrize(("messages", "outcome", "lost"), CASES.values(), ids=CASES)
def test_each_api_gives_its_call_and_says_what_it_lost(tmp_path, messages, outcome, lost):
    [run] = runs(tmp_path, [user("Any A?"), *messages, answer("Three.")])

    assert (run.input, run.final) == ("Any A?", "Three.")
    assert told(run.calls) == [("stock", ARGS, outcome)]
    assert run.calls[0].omitted == lost


def test_replies_are_paired_by_id(tmp_path):
    messages = [asks("a", n=1), asks("b", n=2), asks("c", n=3), reply("b", "2"), reply("a", "1")]

    assert told(clean(tmp_path, {"messages": messages})) == [
        ("stock", {"n": 2}, "2"),
        ("stock", {"n": 1}, "1"),
    ]


def test_equal_calls_without_ids_are_paired_by_position_and_all_kept(tmp_path):
    conversation = {"contents": gemini({"result": 1}, {"result": 1}, {"result": 2})}

    calls = clean(tmp_path, conversation, conversation)

    assert [found.result for found in calls] == [1, 1, 2] * 2


@pytest.mark.parametrize("ids", [(ID_1, ID_2), ("call_0", "call_0"), (None, None)])
def test_requests_that_extend_one_another_are_one_run(tmp_path, ids):
    def requests(question, first, second):
        turns = [user(question), asks(first), reply(first, question)]
        turns += [asks(second), reply(second, question), answer("Done")]
        return [
            {
                "request": {"messages": turns[:sent]},
                "response": {"created": NOON + sent, "choices": [{"message": turns[sent]}]},
            }
            for sent in (1, 3, 5)
        ]

    other_ids = [name and name.replace("a", "e") for name in ids] if ID_1 in ids else ids
    interleaved = zip(requests("A?", *ids), requests("B?", *other_ids), strict=True)

    found = runs(tmp_path, *(request for pair in interleaved for request in pair))

    assert [(run.input, run.final, [(c.result, c.at) for c in run.calls]) for run in found] == [
        (question, "Done", [(question, NOON + 3), (question, NOON + 5)])
        for question in ("A?", "B?")
    ]


def test_a_reply_finds_its_request_in_the_previous_response(tmp_path):
    request, result = RESPONSES

    [run] = runs(
        tmp_path,
        {"request": {"input": "Any A?"}, "response": {"output": [request]}},
        {"request": {"input": [result]}, "response": {"output": [answer("Three.")]}},
    )

    assert (run.input, run.final, told(run.calls)) == ("Any A?", "Three.", [("stock", ARGS, "3")])


def test_a_file_with_a_message_on_each_line_is_one_run(tmp_path):
    [run] = runs(tmp_path, user("Any A?"), asks("t", **ARGS), reply("t", "3"), answer("Three."))

    assert (run.input, run.final, told(run.calls)) == ("Any A?", "Three.", [("stock", ARGS, "3")])


def test_conversations_in_one_array_are_runs_of_their_own(tmp_path):
    document = [{"messages": [user(name), asks(name), reply(name, "3")]} for name in (ID_1, ID_2)]

    assert [run.input for run in runs(tmp_path, document)] == [ID_1, ID_2]


def test_a_bad_reply_costs_only_its_call(tmp_path):
    messages = [reply("x", "1"), asks("a"), reply("a", '[{"sku": "A"}, {'), asks("b")]

    calls, skipped = read(tmp_path, [*messages, reply("b", "{'left': None}")])

    assert told(calls) == [("stock", {}, {"left": None})]
    assert skipped.counts == {
        "results whose request is not in the trace": 1,
        "truncated results": 1,
    }


def test_calls_without_a_run_are_one_run_to_a_file(tmp_path):
    one = write(tmp_path, lines(call(1), call(2, run="r"), call(3)), "one")
    two = write(tmp_path, lines(call(4), call(5, run="r")), "two")

    found = read_runs([one, two], Options(), Skipped())

    assert {run.id: [c.result for c in run.calls] for run in found} == {
        one: [1, 3],
        "r": [2, 5],
        two: [4],
    }
