"""What each producer's tool spans mean."""

import json

import pytest

from mockdrift._core.calls.call import UNKNOWN_ERROR, Call, Failure, NotCaptured
from tests.traces.builders import NOON, TRACE, clean, gen_ai, otlp, read, span, told

ARGS, RESULT, TEXT = {"sku": "A"}, {"left": 3}, '{"left": 3}'
TOOL_MESSAGE = {"content": TEXT, "type": "tool", "tool_call_id": "c1", "status": "success"}
DETAILS = "gen_ai.client.inference.operation.details"
NO_CONTENT = "calls recorded without their content"
HIDDEN = "calls whose content the tracer hid"
BARE = gen_ai(None, None)


def kind(name, key, given, returned, **fields):
    """A span in a vocabulary that has a mark, an input and an output."""
    (mark, value), (into, out) = name, key
    attributes = {mark: value, into: given, out: returned}
    return otlp(span({k: v for k, v in attributes.items() if v is not None}, **fields))


def openinference(given=ARGS, returned=TEXT, **fields):
    keys = ("input.value", "output.value")
    return kind(("openinference.span.kind", "TOOL"), keys, given, returned, **fields)


def openllmetry(given, returned):
    keys = ("traceloop.entity.input", "traceloop.entity.output")
    return kind(("traceloop.span.kind", "tool"), keys, given, returned)


def langfuse(given=ARGS, returned=TEXT):
    keys = ("langfuse.observation.input", "langfuse.observation.output")
    return kind(("langfuse.observation.type", "tool"), keys, given, returned)


def vercel(returned):
    attributes = {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "stock"}
    attributes |= {"ai.toolCall.args": ARGS, "ai.toolCall.result": returned}
    return otlp(span(attributes, name="ai.toolCall"))


def adk(returned):
    return otlp(span(gen_ai(result=returned)), scope="gcp.vertex.agent")


def old_adk(given, returned):
    content = {"tool_call_args": given, "tool_response": returned, "event_id": "e"}
    return otlp(span(BARE | {f"gcp.vertex.agent.{k}": v for k, v in content.items()}))


def strands(attributes, events=None):
    return otlp(span(attributes, events=events), scope="strands.telemetry.tracer")


def openai_agents(output, given='{"sku": "A"}', error=None):
    data = {"type": "function", "name": "stock", "input": given, "output": output}
    fields = {"trace_id": TRACE, "started_at": "2026-12-25T12:00:00Z", "error": error}
    return {"data": [{"object": "trace.span", "span_data": data, **fields}]}


def langsmith(outputs, **fields):
    run = {"run_type": "tool", "name": "stock", "inputs": ARGS, "outputs": outputs}
    return {**run, "trace_id": TRACE, "start_time": "2026-12-25T12:00:00", **fields}


def mlflow(returned):
    values = {"spanType": "TOOL", "spanInputs": ARGS, "spanOutputs": returned}
    attributes = {f"mlflow.{key}": json.dumps(value) for key, value in values.items()}
    tool = {"name": "stock", "start_time_unix_nano": NOON * 10**9, "attributes": attributes}
    return {"info": {"trace_id": TRACE}, "data": {"spans": [tool]}}


def parts(**part):
    return [{"role": "tool", "parts": [{"id": "c1", **part}]}]


AS_TEXT = {
    "GenAI": otlp(span(gen_ai())),
    "older pydantic-ai": otlp(
        span({"gen_ai.tool.name": "stock", "tool_arguments": ARGS, "tool_response": TEXT})
    ),
    "Strands": strands(gen_ai(result=[{"text": TEXT}])),
    "Strands events": strands(
        BARE,
        {"gen_ai.tool.message": {"content": ARGS}, "gen_ai.choice": {"message": [{"text": TEXT}]}},
    ),
    "Strands messages": strands(
        BARE,
        {
            DETAILS: {
                "gen_ai.input.messages": parts(type="tool_call", name="stock", arguments=ARGS),
                "gen_ai.output.messages": parts(
                    type="tool_call_response", response=[{"text": TEXT}]
                ),
            }
        },
    ),
    "OpenLLMetry on LangChain": openllmetry(
        {"input_str": str(ARGS), "inputs": ARGS},
        {"output": {"lc": 1, "kwargs": TOOL_MESSAGE}, "kwargs": {}},
    ),
    "OpenInference": openinference(),
    "OpenInference on LangChain": openinference(str(ARGS), {"type": "tool", "data": TOOL_MESSAGE}),
    "Langfuse": langfuse({"args": [], "kwargs": ARGS}),
    "LangSmith": langsmith({"output": TOOL_MESSAGE}),
    "LangGraph command": langsmith({"output": {"update": {"messages": [TOOL_MESSAGE]}}}),
    "LangChain run tree": {
        "id": TRACE,
        "run_type": "chain",
        "name": "agent",
        "child_runs": [langsmith({"output": TOOL_MESSAGE}, trace_id=None)],
    },
}


@pytest.mark.parametrize("record", AS_TEXT.values(), ids=AS_TEXT)
def test_bare_text_is_handed_over_as_it_is_and_marked(tmp_path, record):
    expected = Call("stock", ARGS, TEXT, None, TRACE, NOON, NotCaptured.RESULT_TYPE)

    assert clean(tmp_path, record) == [expected]


TYPED = {
    "ADK object": (adk(RESULT), RESULT),
    "ADK wrapper": (adk({"result": "42"}), "42"),
    "ADK object with a result": (adk({"result": 1, "page": 2}), {"result": 1, "page": 2}),
    "ADK empty object": (adk({}), {}),
    "older ADK": (old_adk(ARGS, {"result": []}), []),
    "OpenInference on ADK": (
        openinference(returned={"id": "c1", "name": "stock", "response": {"result": 4}}),
        4,
    ),
    "Vercel string": (vercel('"42"'), "42"),
    "Vercel 7 number": (otlp(span(gen_ai(result="42")), scope="gen_ai"), 42),
    "Strands JSON block": (strands(gen_ai(result=[{"json": RESULT}])), RESULT),
    "OpenLLMetry decorator": (openllmetry({"args": [], "kwargs": ARGS}, RESULT), RESULT),
    "MLflow": (mlflow("42"), "42"),
    "LangSmith function": (langsmith(RESULT), RESULT),
    "LangChain empty list": (langsmith({"output": TOOL_MESSAGE | {"content": []}}), []),
}


@pytest.mark.parametrize("name", TYPED)
def test_typed_results_come_out_of_their_wrappers(tmp_path, name):
    record, result = TYPED[name]
    unboxed = name in ("ADK wrapper", "older ADK", "OpenInference on ADK")
    lost = NotCaptured.NESTING if unboxed else NotCaptured.NOTHING

    assert clean(tmp_path, record) == [Call("stock", ARGS, result, None, TRACE, NOON, lost)]


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("{'a': [True, None, -1.5], 2: (\"it's\",)}", {"a": [True, None, -1.5], "2": ["it's"]}),
        ("[Item(sku='A', left=3)]", [{"sku": "A", "left": 3}]),
        ("sku='a b=c' box=Box(w=1, h=2)", {"sku": "a b=c", "box": {"w": 1, "h": 2}}),
        ("False", False),
        (None, None),
        ("42", "42"),
        ("1, 2", "1, 2"),
        ("print('hi')", "print('hi')"),
        ("[note] status=ok", "[note] status=ok"),
    ],
)
def test_a_python_repr_becomes_json_and_prose_stays(tmp_path, output, result):
    assert told(clean(tmp_path, openai_agents(output))) == [("stock", ARGS, result)]


@pytest.mark.parametrize(
    "text", ["[1] First hit", "{name} is required", '{"a": 1}\n{"a": "{"}', "[(1, 'a')]", ""]
)
def test_prose_with_brackets_is_not_taken_for_cut_json(tmp_path, text):
    assert told(clean(tmp_path, otlp(span(gen_ai(result=text))))) == [("stock", ARGS, text)]


@pytest.mark.parametrize(
    ("record", "lost"),
    [
        (otlp(span(gen_ai(args="None"))), NotCaptured.NOTHING),
        (openinference(given=None), NotCaptured.NOTHING),
        (otlp(span(gen_ai(args=None))), NotCaptured.ARGS),
        (openinference(given="A"), NotCaptured.ARGS),
        (langfuse({"args": ["A"], "kwargs": {}}), NotCaptured.ARGS),
    ],
)
def test_no_arguments_are_told_from_unknown_ones(tmp_path, record, lost):
    [found] = clean(tmp_path, record)

    assert (found.args, found.omitted) == ({}, lost | NotCaptured.RESULT_TYPE)


EXCEPTION = {"exception": {"exception.type": "shop.SoldOut", "exception.message": "none left"}}
FAILURES = {
    "exception": (otlp(span(gen_ai(), status={"code": 2}, events=EXCEPTION)), "SoldOut"),
    "error.type": (
        otlp(span(gen_ai(**{"error.type": "SoldOut"}), status={"code": 2, "message": "none left"})),
        "SoldOut",
    ),
    "status alone": (
        otlp(span(gen_ai(), status={"code": "STATUS_CODE_ERROR", "message": "none left"})),
        UNKNOWN_ERROR,
    ),
    "repr and traceback": (
        langsmith({}, error="SoldOut('none left')Traceback (most recent call last):\n  File"),
        "SoldOut",
    ),
    "class and colon": (langsmith({}, error="KeyError: none left"), "KeyError"),
    "tool message": (
        langsmith({"output": TOOL_MESSAGE | {"status": "error", "content": "none left"}}),
        UNKNOWN_ERROR,
    ),
    "OpenAI Agents": (openai_agents("Sorry.", error={"message": "none left"}), UNKNOWN_ERROR),
}


@pytest.mark.parametrize(("record", "error"), FAILURES.values(), ids=FAILURES)
def test_the_status_wins_over_any_result(tmp_path, record, error):
    failure = Failure(error, "none left")

    assert clean(tmp_path, record) == [
        Call("stock", ARGS, None, failure, TRACE, NOON, NotCaptured.ERROR_DETAIL)
    ]


def test_an_exception_that_the_tool_caught_is_no_failure(tmp_path):
    assert told(clean(tmp_path, otlp(span(gen_ai(), events=EXCEPTION)))) == [("stock", ARGS, TEXT)]


def test_spans_about_tools_that_are_not_calls_are_ignored(tmp_path):
    merged = span(gen_ai(**{"gen_ai.tool.name": "(merged tools)"}))
    parent = span({"gen_ai.operation.name": "invoke_agent"}, name="tools", status={"code": 2})

    assert clean(tmp_path, otlp(merged, parent)) == []


@pytest.mark.parametrize(
    ("record", "cause", "setting"),
    [
        (otlp(span(BARE), scope="gcp.vertex.agent"), NO_CONTENT, "SPAN_ONLY"),
        (old_adk({}, {}), NO_CONTENT, "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
        (old_adk(ARGS, {"result": "<not specified>"}), HIDDEN, "SPAN_ONLY"),
        (otlp(span(BARE), scope="pydantic-ai"), NO_CONTENT, "include_content"),
        (otlp(span(BARE, status={"code": 2}), scope="agent_framework"), NO_CONTENT, "SENSITIVE"),
        (otlp(span(gen_ai(result=None))), NO_CONTENT, "gen_ai.tool.call.result"),
        (strands(gen_ai(result="[REDACTED]")), HIDDEN, "gen_ai_unredacted_attributes"),
        (openinference(returned="__REDACTED__"), HIDDEN, "OPENINFERENCE_HIDE_OUTPUTS"),
        (openinference(given="__REDACTED__"), HIDDEN, "OPENINFERENCE_HIDE_INPUTS"),
        (langsmith({}), NO_CONTENT, "LANGSMITH_HIDE_OUTPUTS"),
        (openai_agents(None, given=None), NO_CONTENT, "INCLUDE_SENSITIVE_DATA"),
        (vercel('"In sto'), "truncated results", "VALUE_LENGTH_LIMIT"),
        (strands(gen_ai(result='[{"text": "a}]')), "truncated results", "VALUE_LENGTH_LIMIT"),
        (openai_agents("{'a': ['b'], 'c"), "truncated results", "VALUE_LENGTH_LIMIT"),
        (otlp(span(gen_ai(result="x" * 2048))), "truncated results", "VALUE_LENGTH_LIMIT"),
    ],
)
def test_missing_content_is_counted_and_the_setting_named(tmp_path, record, cause, setting):
    calls, skipped = read(tmp_path, record)

    assert (calls, skipped.counts) == ([], {cause: 1})
    assert [setting in hint for hint in skipped.hints] == [True]


@pytest.mark.parametrize(
    "record",
    [
        otlp(span(gen_ai(args='{"sku": "hunter2'))),
        openai_agents("{'hunter2': datetime.date(2026, 1, 2)}"),
        langfuse(returned={"hunter2": str(2**53 + 1)}),
    ],
    ids=["cut arguments", "repr of a date", "large integer as text"],
)
def test_a_value_that_the_tracer_may_have_changed_is_not_a_call(tmp_path, record):
    calls, skipped = read(tmp_path, record)

    assert (calls, skipped.counts.total()) == ([], 1)
    assert "hunter2" not in repr(skipped)
