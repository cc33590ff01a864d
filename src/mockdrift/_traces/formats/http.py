"""Recorded HTTP traffic, and the routes that say which requests are which tool's."""

import re
import zlib
from base64 import b64decode
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs, parse_qsl, unquote, urlencode, urlsplit

from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.protocols.routes import PARAMETER, Route, http_failure
from mockdrift._core.protocols.streams import decode_body, is_stream
from mockdrift._core.values.json import MAX_BYTES, Json, JsonObject, parse_nested_json
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats.fields import TraceFormat, first, seconds
from mockdrift._traces.formats.outcomes import is_cut_off
from mockdrift._traces.skipped import NO_CONTENT, TOO_LARGE, TRUNCATED, Unusable

_FORM = regex(r"[^\s=&{]+=[^\s&]*(&[^\s=&]+=[^\s&]*)*")


class RecordedExchange(NamedTuple):
    """A request and its response."""

    method: str
    url: str
    sent: str | bytes | None
    status: int
    content_type: str
    received: str | bytes | None
    """None if the recorder left the body out."""
    at: float | None

    def request(self) -> Json:
        return parse_nested_json(_text(self.sent or ""))

    def response(self) -> Json:
        if self.received is None:
            raise Unusable(NO_CONTENT, "HAR: export the requests with their content.")
        body = decode_body(_text(self.received), self.content_type)
        if isinstance(body, str) and "json" in self.content_type and is_cut_off(body):
            raise Unusable(TRUNCATED)
        return body


def har_entry(entry: JsonObject) -> RecordedExchange:
    request, response = entry["request"], entry["response"]
    posted, content = request.get("postData") or {}, response.get("content") or {}
    form = [(field["name"], field.get("value", "")) for field in posted.get("params") or ()]
    body = content.get("text") or (None if content.get("size") else "")
    return RecordedExchange(
        request["method"].upper(),
        request["url"],
        posted.get("text") or urlencode(form),
        int(response["status"]),
        content.get("mimeType") or "",
        b64decode(body) if body and content.get("encoding") == "base64" else body,
        seconds(entry.get("startedDateTime")),
    )


def cassette_interaction(interaction: JsonObject) -> RecordedExchange:
    request, response = interaction["request"], interaction["response"]
    headers = {
        name.lower(): value[0] if isinstance(value, list) else value
        for name, value in (response.get("headers") or {}).items()
    }
    status = first(response, "status", "status_code")
    return RecordedExchange(
        request["method"].upper(),
        first(request, "uri", "url"),
        _stored(request.get("body")),
        int(status["code"] if isinstance(status, dict) else status),
        headers.get("content-type", ""),
        _stored(first(response, "body", "content")) or "",
        seconds(headers.get("date") or interaction.get("recorded_at")),
    )


def _stored(body: Json) -> Json:
    if not isinstance(body, dict):
        return body
    return b64decode(body["base64_string"]) if "base64_string" in body else body["string"]


def _text(body: str | bytes) -> str:
    """Recorders keep `Content-Encoding` whether or not they decoded the body, so bytes decide."""
    if isinstance(body, str):
        return body
    try:
        if body.startswith((b"\x1f\x8b", b"\x78\x9c", b"\x78\x01", b"\x78\xda")):
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_BYTES + 1)
        if len(body) > MAX_BYTES:
            raise Unusable(TOO_LARGE)
        return body.decode()
    except (zlib.error, UnicodeDecodeError):
        hint = "VCR: if bodies are compressed, record with decode_compressed_response=True."
        raise Unusable("HTTP bodies that are not text", hint) from None


class _Pattern(NamedTuple):
    tool: str
    method: str
    path: re.Pattern[str]
    names: list[str]
    query: list[tuple[str, str]]
    specificity: tuple[int, int, int]
    """Of the path: its literal segments, all its segments, and its literal characters."""

    def fit(self, query: JsonObject) -> tuple[int, ...]:
        """Among routes of one path, that whose query names most of what was sent, and no more."""
        sent = sum(name in query for name, _ in self.query)
        fixed = sum(not PARAMETER.fullmatch(wanted) for _, wanted in self.query)
        return *self.specificity, fixed, sent, -len(self.query)


class Router:
    """Turns the exchanges that match a route into calls of its tool."""

    def __init__(self, routes: Mapping[str, Route]) -> None:
        self._patterns = [_pattern(tool, route) for tool, route in routes.items()]

    def call(self, exchange: RecordedExchange) -> Call | None:
        """The call of the most specific route that ends the request's path, if any does."""
        url = urlsplit(exchange.url)
        query = _fields(url.query)
        by_fit = defaultdict(list)
        for pattern in self._patterns:
            match = pattern.method == exchange.method and pattern.path.search(url.path)
            if match and (args := _query_args(pattern, dict(query))) is not None:
                path = dict(zip(pattern.names, map(unquote, match.groups()), strict=True))
                by_fit[pattern.fit(query)].append((pattern.tool, path | args))
        if not by_fit:
            return None
        (tool, args), *rivals = by_fit[max(by_fit)]
        if rivals:
            raise Unusable("HTTP requests that fit the routes of several tools alike")
        return _call(tool, args, exchange)


def _pattern(tool: str, route: Route) -> _Pattern:
    path, _, query = route.path.partition("?")
    pieces = PARAMETER.split(path.rstrip("/"))
    groups = ["(.+?)" if "+" in found[0] else "([^/]+)" for found in PARAMETER.finditer(path)]
    parts = zip(pieces[::2], [*groups, ""], strict=True)
    # A route that is only "/" would end every path.
    regex = re.compile(("".join(re.escape(text) + group for text, group in parts) or "^") + "/?$")
    segments = path.strip("/").split("/")
    literal = sum(not PARAMETER.search(segment) for segment in segments)
    specificity = literal, len(segments), sum(map(len, pieces[::2]))
    fields = parse_qsl(query, keep_blank_values=True)
    return _Pattern(tool, route.method, regex, pieces[1::2], fields, specificity)


def _fields(query: str) -> JsonObject:
    fields = parse_qs(query, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def _query_args(pattern: _Pattern, query: JsonObject) -> JsonObject | None:
    """The arguments in a query, or None if it lacks a field that the route fixes."""
    args = {}
    for name, wanted in pattern.query:
        value = query.pop(name, None)
        placeholder = PARAMETER.fullmatch(wanted)
        if not placeholder and value != wanted:
            return None
        if placeholder and value is not None:
            args[placeholder[1]] = value
    return args | query


def _call(tool: str, args: JsonObject, exchange: RecordedExchange) -> Call:
    if exchange.status < 200 or 300 <= exchange.status < 400:
        raise Unusable("HTTP requests that were redirected, cached or never answered")
    sent, body = exchange.request(), exchange.response()
    if isinstance(sent, str) and _FORM.fullmatch(sent):
        args, sent = args | _fields(sent), ""
    omitted = NotCaptured.ARG_TYPES if args else NotCaptured.NOTHING
    if isinstance(sent, dict):
        args = args | sent
    elif sent:
        omitted |= NotCaptured.ARGS
    if exchange.status >= 400:
        error = http_failure(exchange.status, body)
        return Call(tool, args, error=error, at=exchange.at, omitted=omitted)
    streamed = is_stream(exchange.content_type)
    if not streamed and "json" not in exchange.content_type:
        omitted |= NotCaptured.RESULT_TYPE
    result = body if exchange.received else None
    return Call(tool, args, result, at=exchange.at, omitted=omitted, streamed=streamed)


_VCR_KEYS = ("interactions", "http_interactions")
FORMATS = (
    TraceFormat("HAR", ("startedDateTime request response",), har_entry, stands_alone=False),
    TraceFormat(
        "VCR cassettes",
        _VCR_KEYS,
        cassette_interaction,
        lambda c: first(c, *_VCR_KEYS) or (),
        False,
    ),
)
