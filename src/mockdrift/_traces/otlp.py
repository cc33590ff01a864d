"""OTLP, as JSON and as protobuf. Most spans are not tools', so they are tested before decoding."""

from base64 import b64decode
from collections.abc import Iterator
from io import BufferedReader

import msgspec

from mockdrift._core.values import MAX_BYTES, Json, JsonObject
from mockdrift._traces.fields import first, loads, seconds
from mockdrift._traces.skipped import DAMAGED, TOO_LARGE, Unusable
from mockdrift._traces.spans import SCOPE, Span, error_status, event_attributes

RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")
_SCOPE_KEYS = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")


class _Scope(msgspec.Struct, gc=False):
    spans: list[msgspec.Raw] = []
    scope: Json = None


class _Resource(msgspec.Struct, rename="camel", gc=False):
    scope_spans: list[_Scope]


class _Request(msgspec.Struct, rename="camel", gc=False):
    resource_spans: list[_Resource]


_decode_request = msgspec.json.Decoder(_Request).decode
_decode_span = msgspec.json.Decoder().decode


def loads_tool_spans(text: str) -> Json:
    """Like `loads`, but an OTLP request comes without the spans that cannot concern a tool."""
    if '"resourceSpans"' not in text[:40]:
        return loads(text)
    try:
        scopes = [
            {"scope": scope.scope, "spans": [*map(_decode_span, filter(_matters, scope.spans))]}
            for resource in _decode_request(text).resource_spans
            for scope in resource.scope_spans
        ]
    except ValueError:
        return loads(text)
    return {"resourceSpans": [{"scopeSpans": scopes}]}


def _matters(span: msgspec.Raw | bytes) -> bool:
    """Every vocabulary and message format has this word in a key or a value."""
    data = bytes(span)
    return b"tool" in data or (b"L" in data and b"TOOL" in data)


def is_binary(head: bytes) -> bool:
    """Whether a file starts with a protobuf request, bare or after the Collector's length."""
    # Text can start with 0x0a as well, but never holds 0x12, the tag of every second field.
    return (head[:1] == b"\n" or (head[:1] < b"\x04" and head[4:5] == b"\n")) and b"\x12" in head


def binary_requests(stream: BufferedReader, *, every_span: bool) -> Iterator[JsonObject]:
    """Each protobuf request of a file, in the form of OTLP JSON."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    while start := stream.peek(1)[:1]:
        size = MAX_BYTES + 1 if start == b"\n" else int.from_bytes(stream.read(4))
        if len(data := stream.read(min(size, MAX_BYTES + 1))) > MAX_BYTES:
            raise Unusable(TOO_LARGE)
        try:
            request = ExportTraceServiceRequest.FromString(data)
        except DecodeError:
            raise Unusable(DAMAGED) from None
        scopes = [
            {
                "scope": {"name": scope.scope.name},
                "spans": [
                    MessageToDict(span)
                    for span in scope.spans
                    if every_span or _matters(span.SerializeToString())
                ],
            }
            for resource in request.resource_spans
            for scope in resource.scope_spans
        ]
        yield {"resourceSpans": [{"scopeSpans": scopes}]}


def scoped_spans(request: JsonObject) -> list[tuple[JsonObject | None, JsonObject]]:
    """Each span of a request, after its instrumentation scope."""
    return [
        (first(scope, "scope", "instrumentationLibrary"), span)
        for resource in first(request, *RESOURCE_KEYS) or ()
        for scope in first(resource, *_SCOPE_KEYS) or ()
        for span in scope.get("spans") or ()
    ]


def read_span(scoped: tuple[JsonObject | None, JsonObject]) -> Span:
    scope, span = scoped
    attributes = _attributes(span.get("attributes"))
    if scope:
        attributes[SCOPE] = scope.get("name")
    for event in span.get("events") or ():
        attributes |= event_attributes(event.get("name"), _attributes(event.get("attributes")))
    trace = first(span, "traceId", "trace_id") or ""
    return Span(
        span.get("name", ""),
        b64decode(trace).hex() if trace.endswith("==") else trace,
        first(span, "spanId", "span_id"),
        first(span, "parentSpanId", "parent_span_id"),
        seconds(first(span, "startTimeUnixNano", "start_time_unix_nano")),
        attributes,
        error_status(span),
    )


def _attributes(pairs: list[JsonObject] | None) -> JsonObject:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(tagged: JsonObject | None) -> Json:
    for kind, value in (tagged or {}).items():
        if kind == "stringValue":
            return value
        if kind.startswith("int"):
            return int(value)
        if kind.startswith("double"):
            return float(value)
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values", ())]
        return _attributes(value.get("values")) if kind.startswith("kvlist") else value
    return None
