"""Calls whose parts are on several spans, or that several spans repeat."""

import json

import pytest

from mockdrift._core.calls.call import NotCaptured
from tests.traces.builders import (
    NOON,
    TRACE,
    answer,
    asks,
    clean,
    gen_ai,
    lines,
    model,
    otlp,
    read,
    read_paths,
    reply,
    runs,
    span,
    told,
    user,
    write,
)

ID_1, ID_2 = "call_1a2b3c4d5e6f", "call_6f5e4d3c2b1a"
TURN = [user("Any A?"), asks(ID_1, sku="A"), reply(ID_1, "three")]
either_order = pytest.mark.parametrize("order", [1, -1], ids=["in order", "reversed"])


def test_a_trace_without_tool_spans_gives_each_call_of_its_history_once(tmp_path):
    longer = [*TURN, asks(ID_2, sku="A"), reply(ID_2, "three")]

    calls = clean(tmp_path, model(TURN), model(longer))

    assert told(calls) == [("stock", {"sku": "A"}, "three")] * 2
    assert {found.omitted for found in calls} == {NotCaptured.RESULT_TYPE | NotCaptured.ERROR_MARK}


def test_a_history_spread_over_attributes_is_read(tmp_path):
    request = "9.message.tool_calls.0.tool_call"
    flat = {
        "10.message.role": "tool",
        "10.message.tool_call_id": ID_1,
        "10.message.content": "three",
        "9.message.role": "assistant",
        f"{request}.id": ID_1,
        f"{request}.function.name": "stock",
        f"{request}.function.arguments": {"sku": "A"},
    }
    record = otlp(span({f"llm.input_messages.{key}": value for key, value in flat.items()}))

    assert told(clean(tmp_path, record)) == [("stock", {"sku": "A"}, "three")]


@either_order
def test_tool_spans_win_over_the_history(tmp_path, order):
    records = [model(TURN), otlp(span(gen_ai(result="3")))]

    assert told(clean(tmp_path, *records[::order])) == [("stock", {"sku": "A"}, "3")]


def test_calls_of_earlier_turns_are_not_this_traces(tmp_path):
    assert clean(tmp_path, model([*TURN, answer("Three."), user("Thanks")])) == []


def test_histories_that_leave_the_window_are_not_lost(tmp_path, small_window):
    calls = clean(tmp_path, *(model(TURN, traceId=str(n)) for n in range(9)))

    assert [found.run for found in calls] == [str(n) for n in range(9)]


def test_repeats_are_told_by_id_and_not_by_equal_arguments(tmp_path):
    exported_twice = otlp(span(gen_ai(result="1")))
    traced_twice = [otlp(span(gen_ai(result="2", **{"gen_ai.tool.call.id": "c"}))) for _ in "ab"]
    called_again = otlp(span(gen_ai(result="1")))

    calls = clean(tmp_path, exported_twice, exported_twice, *traced_twice, called_again)

    assert [found.result for found in calls] == ["1", "2", "1"]


@either_order
@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("tools", "input.value", [{"type": "tool_call", "name": "stock", "args": {"sku": "A"}}]),
        ("ChatOpenAI", "output.value", {"choices": [{"message": asks(ID_1, sku="A")}]}),
    ],
)
def test_a_lost_argument_name_is_taken_from_the_request(tmp_path, order, name, key, value):
    tool = {"openinference.span.kind": "TOOL", "input.value": "A", "output.value": "3"}
    request = {"openinference.span.kind": "CHAIN", key: value}
    records = [otlp(span(tool)), otlp(span(request, name=name))]

    [found] = clean(tmp_path, *records[::order])

    assert (found.args, found.omitted) == ({"sku": "A"}, NotCaptured.RESULT_TYPE)


@either_order
def test_cloudwatch_content_is_joined_from_another_file(tmp_path, order):
    ids = {"traceId": TRACE, "spanId": "01", "scope": {"name": "strands.telemetry.tracer"}}
    tool = {**ids, "name": "execute_tool stock", "attributes": gen_ai(None, None)}
    body = {
        "input": {"messages": [{"role": "tool", "content": {"content": '{"sku": "A"}'}}]},
        "output": {"messages": [{"content": {"message": json.dumps([{"text": "3"}])}}]},
    }
    paths = [write(tmp_path, lines(tool), "a"), write(tmp_path, lines(ids | {"body": body}), "b")]

    calls, skipped = read_paths(*paths[::order])

    assert (told(calls), skipped.counts) == ([("stock", {"sku": "A"}, "3")], {})


def test_spans_that_wait_in_vain_are_all_counted(tmp_path, small_window):
    calls, skipped = read(tmp_path, *(otlp(span(gen_ai(None, None))) for _ in range(9)))

    assert (calls, skipped.counts) == ([], {"calls recorded without their content": 9})


@either_order
def test_a_run_has_its_question_its_answer_and_its_calls_by_time(tmp_path, order):
    records = [
        model([user("Any A?")], [asks(ID_1)], at=NOON),
        otlp(span(gen_ai(result="first"), at=NOON + 1)),
        model([user("Sum this up")], [answer("A helper's words")], at=NOON + 2),
        otlp(span(gen_ai(result="second"), at=NOON + 3)),
        model(TURN, [answer("Three.")], at=NOON + 4),
        model([user("Hello")], [answer("Hi")], traceId="made no call"),
    ]

    [run] = runs(tmp_path, *records[::order])

    assert run[:3] == (TRACE, "Any A?", "Three.")
    assert [found.result for found in run.calls] == ["first", "second"]


def test_only_a_root_span_holds_words_as_plain_text(tmp_path):
    root = {"mlflow.spanInputs": {"prompt": "Any A?"}, "mlflow.spanOutputs": '"Three."'}
    router = {"input.value": "state", "output.value": "__end__"}
    record = otlp(span(router, at=NOON + 1), span(gen_ai()), span(root, parentSpanId=""))

    assert [run[1:3] for run in runs(tmp_path, record)] == [("Any A?", "Three.")]
