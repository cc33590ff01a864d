"""Where each producer keeps a tool's name, arguments and result on a span, and in what form.

A new producer is a row of `VOCABULARIES`, and a line of `_TOOL_MARKS` if it has a mark of its own.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from mockdrift._core.calls.call import NotCaptured
from mockdrift._core.values.json import Json, JsonObject, canonical, parse_nested_json
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats import outcomes
from mockdrift._traces.formats.fields import first
from mockdrift._traces.formats.messages import ToolReply, ToolUse, find_parts
from mockdrift._traces.formats.outcomes import Outcome
from mockdrift._traces.formats.spans.exports import IS_TOOL, SCOPE, TABLE, Span
from mockdrift._traces.formats.spans.model_spans import DETAILS
from mockdrift._traces.skipped import NO_CONTENT, Unusable

_TOOL_MARKS = (
    ("gen_ai.operation.name", "execute_tool"),
    ("openinference.span.kind", "TOOL"),
    ("traceloop.span.kind", "tool"),
    ("langfuse.observation.type", "tool"),
    ("ai.operationId", "ai.toolCall"),
    ("mlflow.spanType", '"TOOL"'),
    ("mlflow.spanType", "TOOL"),
    (IS_TOOL, True),
    ("openai_agents.type", "function"),
)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_PYDANTIC_AI = "running tool: "
_SPAN_NAME = regex(
    rf"(?:execute_tool |{_PYDANTIC_AI}|tools/call )(.+)|(?:mcp_)?tool \[(.+)]", re.DOTALL
)
_ARGS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_DIGITS_AS_TEXT = regex(r'"-?([1-9]\d{15,})\\?"')


class Vocabulary(NamedTuple):
    signs: dict[str, str]
    """Attributes, each with how its value starts. Any one of them tells the producer."""
    hint: str
    """What makes the producer record content."""
    args: tuple[str, ...] = (_ARGS,)
    result: tuple[str, ...] = (_RESULT,)
    read_args: Callable[[Json], Json] = lambda args: args
    """Takes the arguments out of their wrapper. Values without names come as a list."""
    read_result: Callable[[Json], Outcome] = outcomes.read_as_text
    absent_args: JsonObject | None = None
    """What a span without arguments was called with, if that is known."""
    absent_result: Outcome | None = None
    """What a span with arguments and no result returned, if that is known."""
    blank: str | None = None
    """What stands for both arguments and result when content is off."""


def _adk_result(value: Json) -> Outcome:
    outcome = outcomes.read_as_json(value)
    match outcome.result:
        case {"result": "<not specified>" as placeholder}:
            return outcomes.read_as_text(placeholder)
        case {"result": result, **rest} if not rest and not isinstance(result, dict):
            return Outcome(result, NotCaptured.NESTING)
    return outcome


def _strands_args(args: Json) -> Json:
    match args:
        case [{"role": "tool", "content": content}]:  # Its event, as Langfuse keeps it.
            return outcomes.read_args(content)
    asked = [part for part in find_parts(args) if isinstance(part, ToolUse)]
    return asked[0].args if isinstance(args, list) and asked else args


def _strands_result(value: Json) -> Outcome:
    if isinstance(blocks := parse_nested_json(value), dict) and "message" in blocks:
        blocks = parse_nested_json(blocks["message"])
    replies = [part for part in find_parts(blocks) if isinstance(part, ToolReply)]
    return outcomes.read_blocks(replies[0].fields["response"] if replies else blocks)


def _pydantic_ai_result(value: Json) -> Outcome:
    if isinstance(value, str) and '"tool-return"' in value:
        match parse_nested_json(value):
            case {"kind": "tool-return", "return_value": result}:
                return Outcome(result)
    return outcomes.read_as_text(value)


def _call_args(args: Json) -> Json:
    """Arguments as a decorator saw them: by position and by keyword."""
    match args:
        case {"args": list(values), "kwargs": dict(named), **rest} if not rest:
            return [*values, *named.values()] if values else named
        case {"type": "tool_call", "args": dict(named)}:
            return named
        case {"tool_name": str(), "arguments": dict(named), **rest} if not rest:
            return named
    return args


def _openllmetry_args(args: Json) -> Json:
    match args:
        case {"input_str": _, "inputs": dict(named)}:
            return named
        case {"input_str": text}:
            return outcomes.read_as_repr(text).result
    return _call_args(args)


def _openllmetry_result(value: Json) -> Outcome:
    match parse_nested_json(value):
        case {"output": output, "kwargs": dict()}:
            return outcomes.tool_message(output) or Outcome(output)
    return outcomes.read_as_json(value)


def _openinference_result(value: Json) -> Outcome:
    match wrapper := parse_nested_json(value):
        case {"id": str(), "name": str(), "response": dict(response)}:
            return _adk_result(response)
    return outcomes.tool_message(wrapper) or outcomes.read_as_text(value)


def _langfuse_result(value: Json) -> Outcome:
    spelt = _DIGITS_AS_TEXT.findall(value if isinstance(value, str) else canonical(value))
    if any(float(digits) >= 2**53 for digits in spelt):
        raise Unusable("results in which Langfuse may have turned a large integer into text")
    return _message_or_text(value)


def _message_or_text(value: Json) -> Outcome:
    may_be_message = not isinstance(value, str) or "tool_call_id" in value
    message = may_be_message and outcomes.tool_message(parse_nested_json(value))
    return message or outcomes.read_as_text(value)


def _mlflow_result(value: Json) -> Outcome:
    outcome = outcomes.read_as_json(value)
    return outcomes.tool_message(outcome.result) or outcome


def _langsmith_result(outputs: Json) -> Outcome:
    if not (outputs := parse_nested_json(outputs)):
        raise Unusable(NO_CONTENT)
    output = outputs["output"] if outputs.keys() == {"output"} else outputs
    return outcomes.tool_message(output) or Outcome(output)


VOCABULARIES = (
    Vocabulary(
        {
            SCOPE: "gcp.vertex.agent",
            "gcp.vertex.agent.event_id": "",
            "gcp.vertex.agent.tool_response": "",
        },
        "Google ADK: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, "
        "and leave ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS on.",
        args=(_ARGS, "gcp.vertex.agent.tool_call_args"),
        result=(_RESULT, "gcp.vertex.agent.tool_response"),
        read_result=_adk_result,
        blank="{}",
    ),
    Vocabulary(
        {SCOPE: "strands", "gen_ai.system": "strands", "gen_ai.provider.name": "strands"},
        "Strands: take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN. "
        "On AgentCore, also pass the agent's own log group, which holds the content.",
        args=(_ARGS, "gen_ai.tool.message/content", f"{DETAILS}/gen_ai.input.messages"),
        result=(_RESULT, "gen_ai.choice/message", f"{DETAILS}/gen_ai.output.messages"),
        read_args=_strands_args,
        read_result=_strands_result,
    ),
    Vocabulary(
        {"traceloop.span.kind": ""},
        "OpenLLMetry: set TRACELOOP_TRACE_CONTENT=true.",
        args=(_ARGS, "traceloop.entity.input"),
        result=(_RESULT, "traceloop.entity.output"),
        read_args=_openllmetry_args,
        read_result=_openllmetry_result,
    ),
    Vocabulary(
        {"ai.toolCall.name": "", "gen_ai.execute_tool.duration": "", SCOPE: "gen_ai"},
        "Vercel AI SDK: leave recordInputs and recordOutputs on in the telemetry settings.",
        args=(_ARGS, "ai.toolCall.args", "ai.toolCall.input"),
        result=(_RESULT, "ai.toolCall.result", "ai.toolCall.output"),
        read_result=outcomes.read_as_json,
    ),
    Vocabulary(
        {SCOPE: "pydantic-ai", "logfire.msg": "running tool"},
        "pydantic-ai: pass include_content=True to InstrumentationSettings.",
        args=(_ARGS, "tool_arguments"),
        result=(_RESULT, "tool_response"),
        read_result=_pydantic_ai_result,
    ),
    Vocabulary(
        {SCOPE: "agent_framework", "agent_framework.function.invocation.duration": ""},
        "Microsoft Agent Framework: set ENABLE_SENSITIVE_DATA=true.",
    ),
    Vocabulary(
        {"openinference.span.kind": "", TABLE: "Phoenix"},
        "OpenInference: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS.",
        args=("input.value",),
        result=("output.value",),
        read_result=_openinference_result,
        absent_args={},
    ),
    Vocabulary(
        {"langfuse.observation.type": "", TABLE: "Langfuse"},
        "Langfuse: leave capture_input, capture_output and "
        "LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED on, and ask its API for the io fields.",
        args=("langfuse.observation.input",),
        result=("langfuse.observation.output",),
        read_args=_call_args,
        read_result=_langfuse_result,
    ),
    Vocabulary(
        {"mlflow.spanType": ""},
        "MLflow: trace tools with @mlflow.trace, or call set_inputs and set_outputs on the span.",
        args=("mlflow.spanInputs",),
        result=("mlflow.spanOutputs",),
        read_args=_call_args,
        read_result=_mlflow_result,
    ),
    Vocabulary(
        {TABLE: "LangSmith"},
        "LangSmith: unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.",
        read_result=_langsmith_result,
    ),
    Vocabulary(
        {TABLE: "Braintrust"},
        "Braintrust: log `input` and `output` on each span of the type `tool`.",
        read_args=_call_args,
        read_result=_message_or_text,
    ),
    Vocabulary(
        {TABLE: "Datadog"},
        "Datadog: annotate each tool's span with `input_data` and `output_data`.",
        read_args=_call_args,
        read_result=_message_or_text,
        absent_args={},
    ),
    Vocabulary(
        {"openai_agents.type": ""},
        "OpenAI Agents SDK: set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true.",
        args=("openai_agents.input",),
        result=("openai_agents.output",),
        read_result=outcomes.read_as_repr,
        absent_result=Outcome(None),
    ),
)
GEN_AI = Vocabulary(
    {},
    "OpenTelemetry GenAI: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, "
    f"or record {_ARGS} and {_RESULT} on each tool's span.",
    args=(_ARGS, "tool_arguments"),
    result=(_RESULT, "tool_response"),
)
"""For a producer that has no row."""

_SIGNS = [(key, start, row) for row in VOCABULARIES for key, start in row.signs.items()]
_SIGN_KEYS = frozenset(key for key, _, _ in _SIGNS)


def tool_name(span: Span) -> str:
    name: str | None = first(span.attributes, *_TOOL_NAMES)
    if name:
        return name
    named = _SPAN_NAME.fullmatch(span.name)
    return named[1] or named[2] if named else span.name


def vocabulary_of(span: Span) -> Vocabulary | None:
    """How to read a tool's span; None for any other span."""
    attributes = span.attributes
    if attributes.items().isdisjoint(_TOOL_MARKS) and not (
        ("gen_ai.tool.name" in attributes or span.name.startswith(_PYDANTIC_AI))
        and "gen_ai.operation.name" not in attributes
    ):
        return None
    if _SIGN_KEYS.isdisjoint(attributes):
        return GEN_AI
    signs = (sign for sign in _SIGNS if sign[0] in attributes)
    rows = [row for key, start, row in signs if str(attributes[key]).startswith(start)]
    # One span can pass through two instrumentations, of which only one records content.
    for row in (*rows, GEN_AI):
        if any(attributes.get(key) not in (None, row.blank) for key in row.args + row.result):
            return row
    return rows[0] if rows else GEN_AI
