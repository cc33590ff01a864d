"""Telling a record's format by its content. Each row stands beside its reader."""

from collections.abc import Collection, Sequence

from mockdrift._core.values.json import Json, JsonObject, parse_nested_json
from mockdrift._traces.formats import http
from mockdrift._traces.formats.conversations import MESSAGES
from mockdrift._traces.formats.fields import TraceFormat
from mockdrift._traces.formats.lines import CALLS, Line
from mockdrift._traces.formats.mcp import MCP_LOGS
from mockdrift._traces.formats.messages import as_message, find_messages
from mockdrift._traces.formats.placebo import PLACEBO
from mockdrift._traces.formats.spans import exports, otlp
from mockdrift._traces.formats.spans.tables import Selection, Table, select
from mockdrift._traces.formats.spans.vendors import TABLES

_TABLES = [TraceFormat(t.name, (" ".join(t.signs),), t.read, t.split) for t in TABLES]
FORMATS = (CALLS, otlp.OTLP, *_TABLES, *exports.FORMATS, MCP_LOGS, *http.FORMATS, PLACEBO)
KNOWN_FORMATS = ", ".join(dict.fromkeys(row.name for row in (*FORMATS, MESSAGES)))

_SIGNS = [(frozenset(keys.split()), row) for row in FORMATS for keys in row.keys]

# Where the answers of APIs and log stores keep the records themselves.
_ENVELOPES = (
    *("data", "spans", "runs", "traces", "observations", "trace", "result", "results", "items"),
    *("sessionSpans", "events", "logEvents", "@message", "message", "log", "entries"),
    *("records", "rows", "attributes"),
)


def detect_format(record: Json, tables: Sequence[Table] = ()) -> TraceFormat | None:
    """The format of a record. An envelope has none: see `contents`. `tables` are the user's own."""
    if isinstance(record, dict):
        if row := _by_keys(record, tables):
            return row
        # A page of spans may hold messages too, in its rows or beside them.
        pages = (page for key in _ENVELOPES if isinstance(page := record.get(key), list) and page)
        if any(isinstance(page[0], dict) and _by_keys(page[0], tables) for page in pages):
            return None
        return MESSAGES if any(find_messages(record)) else None
    if isinstance(record, otlp.SpanBatch | Line):
        return CALLS if isinstance(record, Line) else otlp.OTLP
    is_conversation = isinstance(record, list) and any(map(as_message, record))
    return MESSAGES if is_conversation else None


def _by_keys(record: JsonObject, tables: Sequence[Table]) -> TraceFormat | None:
    keys = record.keys()
    for table in tables:
        if table.fits(keys):
            return TraceFormat(table.name, (), table.read)
    for sign, row in _SIGNS:
        if keys >= sign:
            return row
    return None


def select_columns(
    columns: Collection[str], tables: Sequence[Table], *, every_span: bool
) -> Selection | None:
    """What to read of a file with these top-level columns. `tables` are the user's own.

    None if it is no table that we know. Its rows may still be records of another format, so all
    of it must be read.
    """
    table = next((table for table in (*tables, *TABLES) if table.fits(columns)), None)
    return table and select(table, columns, every_span=every_span)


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
        case {"columns": [{"values": list()}, *_] as columns}:
            names, cells = zip(*((each["name"], each["values"]) for each in columns), strict=True)
            return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]
        case dict():
            held = (parse_nested_json(record.get(key)) for key in _ENVELOPES)
            return next(([value] for value in held if isinstance(value, dict | list)), None)
    return None
