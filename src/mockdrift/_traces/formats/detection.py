"""The formats that a record can be in, told by its content. A new container is a row here."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.values.json import Json
from mockdrift._traces.formats import http
from mockdrift._traces.formats.conversations import Conversation, read_conversation
from mockdrift._traces.formats.fields import first
from mockdrift._traces.formats.lines import Line, read_call
from mockdrift._traces.formats.mcp import Rpc
from mockdrift._traces.formats.messages import as_message, find_messages
from mockdrift._traces.formats.outcomes import unwrap
from mockdrift._traces.formats.placebo import SavedResponse
from mockdrift._traces.formats.spans import exports, otlp

Entry = Call | Conversation | Rpc | http.RecordedExchange | SavedResponse


class TraceFormat(NamedTuple):
    name: str
    keys: tuple[str, ...]
    """A record is in this format if it has all the keys of one of these, which spaces separate."""
    read: Callable[[Any], Entry | exports.Span | None]
    split: Callable[[Any], Iterable[Any]] | None = None
    """The pieces of a record that holds many. Each is read by itself, and may fail by itself."""
    stands_alone: bool = True
    """False if a record may complete any earlier one of its file, which then cannot be divided."""


CALLS = TraceFormat("JSON Lines of calls", ("tool result", "tool error", "tool args"), read_call)
OTLP = TraceFormat("OTLP and Tempo", otlp.RESOURCE_KEYS, otlp.read_span, otlp.scoped_spans)
FORMATS = (
    CALLS,
    OTLP,
    TraceFormat("console and Phoenix spans", ("name context attributes",), exports.plain_span),
    TraceFormat("CloudWatch", ("traceId spanId body",), exports.cloudwatch_content),
    TraceFormat("CloudWatch", ("traceId spanId name",), exports.plain_span),
    TraceFormat("Langfuse", ("traceId type startTime",), exports.langfuse_observation),
    TraceFormat("Zipkin", ("traceId id",), exports.zipkin_span),
    TraceFormat("Jaeger", ("traceID operationName",), exports.jaeger_span),
    TraceFormat(
        "Application Insights",
        ("OperationId Properties", "operation_Id customDimensions"),
        exports.application_insights_row,
    ),
    TraceFormat("LangSmith", ("run_type name",), exports.langsmith_run, exports.langsmith_runs),
    TraceFormat("MLflow", ("info data",), exports.plain_span, exports.mlflow_spans),
    TraceFormat(
        "OpenAI Agents SDK",
        ("object span_data", "object workflow_name"),
        exports.openai_agents_span,
    ),
    TraceFormat("MCP logs", ("jsonrpc",), Rpc, stands_alone=False),
    TraceFormat("HAR", ("startedDateTime request response",), http.har_entry, stands_alone=False),
    TraceFormat(
        "VCR cassettes",
        ("interactions", "http_interactions"),
        http.cassette_interaction,
        lambda cassette: first(cassette, "interactions", "http_interactions") or (),
        stands_alone=False,
    ),
    TraceFormat("placebo", ("status_code data",), SavedResponse),
)
MESSAGES = TraceFormat(
    "OpenAI, Anthropic, Bedrock and Gemini messages", (), read_conversation, stands_alone=False
)
KNOWN_FORMATS = ", ".join(dict.fromkeys(row.name for row in (*FORMATS, MESSAGES)))

_SIGNS = [(frozenset(keys.split()), row) for row in FORMATS for keys in row.keys]

# Where the answers of APIs and log stores keep the records themselves.
_ENVELOPES = (
    *("data", "spans", "runs", "traces", "trace", "result", "results", "observations"),
    *("sessionSpans", "events", "logEvents", "@message", "message", "log", "entries"),
)


def detect_format(record: Json) -> TraceFormat | None:
    """The format of a record. An envelope has none: see `contents`."""
    if isinstance(record, dict):
        keys = record.keys()
        for sign, row in _SIGNS:
            if keys >= sign:
                return row
        return MESSAGES if any(find_messages(record)) else None
    if isinstance(record, otlp.SpanBatch | Line):
        return CALLS if isinstance(record, Line) else OTLP
    is_conversation = isinstance(record, list) and any(map(as_message, record))
    return MESSAGES if is_conversation else None


def contents(record: Json) -> list[Json] | None:
    """The records inside a list, a page of an API or a line of a log; None for anything else."""
    match record:
        case [{"field": _, "value": _}, *_]:
            return [{cell["field"]: cell["value"] for cell in record}]
        case list():
            return record
        case {"tables": list(tables)}:
            return [
                {column["name"]: cell for column, cell in zip(table["columns"], row, strict=True)}
                for table in tables
                for row in table["rows"]
            ]
        case dict():
            held = (unwrap(record.get(key)) for key in _ENVELOPES)
            return next(([value] for value in held if isinstance(value, dict | list)), None)
    return None
