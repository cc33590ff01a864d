"""The formats that a record can be in, told by its content. A new container is a row here."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from mockdrift._core.calls import Call, failure_from_json
from mockdrift._core.values import Json, JsonObject
from mockdrift._traces import http, otlp, spans
from mockdrift._traces.conversations import Conversation, read_conversation
from mockdrift._traces.fields import first, seconds
from mockdrift._traces.mcp import Rpc
from mockdrift._traces.messages import as_message, find_messages
from mockdrift._traces.outcomes import unwrapped
from mockdrift._traces.placebo import SavedResponse
from mockdrift._traces.skipped import NO_CONTENT, Unusable

Entry = Call | spans.Span | Conversation | Rpc | http.Exchange | SavedResponse


class Format(NamedTuple):
    name: str
    keys: tuple[str, ...]
    """A record is in this format if it has all the keys of one of these, which spaces separate."""
    read: Callable[[Any], Entry | None]
    split: Callable[[Any], Iterable[Any]] | None = None
    """The pieces of a record that holds many. Each is read by itself, and may fail by itself."""


def read_call(record: JsonObject) -> Call:
    """The inverse of `Call.to_json`."""
    tool, args, run = record["tool"], record.get("args"), record.get("run")
    if error := record.get("error"):
        error = failure_from_json(error if isinstance(error, dict) else {"message": error})
    elif "result" not in record:
        raise Unusable(NO_CONTENT)
    return Call(
        tool,
        {} if args is None else args,
        None if error else record["result"],
        error or None,
        None if run is None else str(run),
        seconds(record["at"]) if "at" in record else None,
        context=context if isinstance(context := record.get("context"), dict) else None,
    )


OTLP = Format("OTLP and Tempo", otlp.RESOURCE_KEYS, otlp.read_span, otlp.scoped_spans)
FORMATS = (
    Format("JSON Lines of calls", ("tool result", "tool error", "tool args"), read_call),
    OTLP,
    Format("console and Phoenix spans", ("name context attributes",), spans.plain_span),
    Format("CloudWatch", ("traceId spanId body",), spans.cloudwatch_content),
    Format("CloudWatch", ("traceId spanId name",), spans.plain_span),
    Format("Langfuse", ("traceId type startTime",), spans.langfuse_observation),
    Format("Zipkin", ("traceId id",), spans.zipkin_span),
    Format("Jaeger", ("traceID operationName",), spans.jaeger_span),
    Format(
        "Application Insights",
        ("OperationId Properties", "operation_Id customDimensions"),
        spans.application_insights_row,
    ),
    Format("LangSmith", ("run_type name",), spans.langsmith_run, spans.langsmith_runs),
    Format("MLflow", ("info data",), spans.plain_span, spans.mlflow_spans),
    Format(
        "OpenAI Agents SDK", ("object span_data", "object workflow_name"), spans.openai_agents_span
    ),
    Format("MCP logs", ("jsonrpc",), Rpc),
    Format("HAR", ("startedDateTime request response",), http.har_entry),
    Format(
        "VCR cassettes",
        ("interactions", "http_interactions"),
        http.cassette_interaction,
        lambda cassette: first(cassette, "interactions", "http_interactions") or (),
    ),
    Format("placebo", ("status_code data",), SavedResponse),
)
MESSAGES = Format("OpenAI, Anthropic, Bedrock and Gemini messages", (), read_conversation)
KNOWN_FORMATS = ", ".join(dict.fromkeys(row.name for row in (*FORMATS, MESSAGES)))

_SIGNS = [(frozenset(keys.split()), row) for row in FORMATS for keys in row.keys]

# Where the answers of APIs and log stores keep the records themselves.
_ENVELOPES = (
    *("data", "spans", "runs", "traces", "trace", "result", "results", "observations"),
    *("sessionSpans", "events", "logEvents", "@message", "message", "log", "entries"),
)


def format_of(record: Json) -> Format | None:
    """The format of a record. An envelope has none: see `contents`."""
    if isinstance(record, dict):
        keys = record.keys()
        for sign, row in _SIGNS:
            if keys >= sign:
                return row
        return MESSAGES if any(find_messages(record)) else None
    if isinstance(record, otlp.Batch):
        return OTLP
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
            held = (unwrapped(record.get(key)) for key in _ENVELOPES)
            return next(([value] for value in held if isinstance(value, dict | list)), None)
    return None
