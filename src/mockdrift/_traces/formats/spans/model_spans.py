"""What the spans of models, agents and chains tell: the messages that went in and came out."""

from collections.abc import Iterator

from mockdrift._core.values.json import Json, JsonObject, parse_nested_json, try_parse
from mockdrift._traces.formats.conversations import dialogue_in
from mockdrift._traces.formats.fields import first
from mockdrift._traces.formats.messages import Part, Said, ToolUse, find_parts
from mockdrift._traces.formats.outcomes import SWITCHED_OFF, is_cut_off
from mockdrift._traces.formats.spans.exports import INPUT, MOVED_INPUT, MOVED_OUTPUT, OUTPUT, Span
from mockdrift._traces.runs import Dialogue

DETAILS = "gen_ai.client.inference.operation.details"

# The attributes for what went in and what came out. One that ends in a dot starts many names.
_SIDES = (
    ("gen_ai.input.messages", "gen_ai.output.messages"),
    (f"{DETAILS}/gen_ai.input.messages", f"{DETAILS}/gen_ai.output.messages"),
    ("llm.input_messages.", "llm.output_messages."),
    ("gen_ai.prompt.", "gen_ai.completion."),
    ("gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
    ("ai.prompt.messages", "ai.response.text"),
    ("ai.prompt", "final_result"),
    ("gen_ai.user.message/content", "gen_ai.choice/message"),
    ("input.value", "output.value"),
    ("traceloop.entity.input", "traceloop.entity.output"),
    ("langfuse.observation.input", "langfuse.observation.output"),
    ("mlflow.spanInputs", "mlflow.spanOutputs"),
    (INPUT, OUTPUT),
    ("openai_agents.input", "openai_agents.output"),
    (MOVED_INPUT, MOVED_OUTPUT),
)
_INPUTS, _OUTPUTS = zip(*_SIDES, strict=True)
_FILLERS = ("message", "tool_call", "message_content")
_PROSE_KEYS = ("prompt", "input", "question", "query", "text", "output", "answer", "args", "kwargs")


def history_of(span: Span) -> list[Part]:
    """What a model was sent, less the turns that had been answered before this trace began."""
    parts = _parts(span, _INPUTS)
    turns = (n + 1 for n, part in enumerate(parts[:-1]) if _ends_a_turn(part, parts[n + 1]))
    return parts[max(turns, default=0) :]


def _ends_a_turn(part: Part, following: Part) -> bool:
    match part, following:
        case Said(by_user=False), Said(by_user=True):
            return True
    return False


def hosted_calls_of(span: Span) -> list[Part]:
    """A provider that calls an MCP server itself has the result in the model's own reply."""
    outputs = (span.attributes.get(key) for key in _OUTPUTS)
    has_any = any("mcp_" in str(output) for output in outputs if output)
    return _parts(span, _OUTPUTS) if has_any else []


def requests_of(span: Span) -> list[ToolUse]:
    """The calls that a model asked for, or that LangGraph's tool node was handed."""
    parts = _parts(span, _INPUTS if span.name == "tools" else _OUTPUTS)
    return [part for part in parts if isinstance(part, ToolUse)]


def dialogue_of(span: Span) -> Dialogue:
    """The question and the answer of a span. Only a trace's root may hold them as plain text."""
    question = dialogue_in(history_of(span), span.trace).input
    answer = dialogue_in(_parts(span, _OUTPUTS), span.trace).final
    if is_root := not span.parent and bool(span.name):
        question = question or _prose(first(span.attributes, *_INPUTS))
        answer = answer or _prose(first(span.attributes, *_OUTPUTS))
    return Dialogue(span.trace, question, answer if span.error is None else None, span.at, is_root)


def _parts(span: Span, keys: tuple[str, ...]) -> list[Part]:
    return next(filter(None, map(find_parts, filter(None, _values(span.attributes, keys)))), [])


def _values(attributes: JsonObject, keys: tuple[str, ...]) -> Iterator[Json]:
    for key in keys:
        yield _nested(attributes, key) if key.endswith(".") else attributes.get(key)


def _nested(attributes: JsonObject, prefix: str) -> Json:
    """The list that attributes such as `prefix.0.message.role` spell out."""
    root: JsonObject = {}
    for key, value in _spelt_out(prefix, attributes.get(prefix[:-1])) or attributes.items():
        if key.startswith(prefix):
            *path, last = [s for s in key.removeprefix(prefix).split(".") if s not in _FILLERS]
            node = root
            for step in path:
                node = node.setdefault(step, {})
            node[last] = value
    return _with_lists(root)


def _spelt_out(prefix: str, items: Json) -> list[tuple[str, Json]]:
    """The attributes that Phoenix has gathered into a list."""
    pairs = []
    for n, item in enumerate(items if isinstance(items, list) else ()):
        for key, value in item.items() if isinstance(item, dict) else ():
            name = f"{prefix}{n}.{key}"
            pairs += _spelt_out(f"{name}.", value) or [(name, value)]
    return pairs


def _with_lists(node: Json) -> Json:
    if not isinstance(node, dict):
        return node
    if all(map(str.isdecimal, node)):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(child) for key, child in node.items()}


def _prose(value: Json) -> str | None:
    """The text that an agent's function took or returned, bare or as its only argument."""
    match value := parse_nested_json(value):
        case str() if value not in SWITCHED_OFF and not is_cut_off(value):
            return str(try_parse(value)) if value.startswith('"') else value
        case [only]:
            return _prose(only)
        case {"role": _}:
            return None
        case dict():
            named = (_prose(value[key]) for key in _PROSE_KEYS if key in value)
            return next(filter(None, named), None)
    return None
