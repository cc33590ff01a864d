"""HTTP bodies as results. A streamed body is a list of events."""

import re
from collections.abc import Iterator

from mockdrift._core.values.json import Json, try_parse

_SERVER_SENT = "text/event-stream"
_JSON_LINES = re.compile(r"nd-?json|jsonl|json-?lines|json-seq|stream\+json")
_KEEP_ALIVE = re.compile(r"ping|keep[-_]?alive|heartbeat", re.IGNORECASE)
_KIND_KEYS = ("event", "type", "kind", "object")


def is_stream(content_type: str) -> bool:
    return _SERVER_SENT in content_type.lower() or bool(_JSON_LINES.search(content_type.lower()))


def decode_body(text: str, content_type: str) -> Json:
    """A body as a result: its events if it is a stream, else its JSON, else its text."""
    text = text.removeprefix("\ufeff")
    if not is_stream(content_type):
        return try_parse(text)
    if _SERVER_SENT in content_type.lower():
        events = _server_sent(text)
    else:
        events = (try_parse(line) for raw in text.split("\n") if (line := raw.strip("\x1e \t\r")))
    return [event for event in events if not _KEEP_ALIVE.fullmatch(event_kind(event))]


def event_kind(event: Json) -> str:
    """The name of an event, or its tag; a marker such as `[DONE]` is its own kind."""
    if isinstance(event, dict):
        names = (event.get(key) for key in _KIND_KEYS)
        return next((name for name in names if isinstance(name, str)), "message")
    if isinstance(event, str) and (re.fullmatch(r"\[[A-Z]+\]", event) or _KEEP_ALIVE.match(event)):
        return event
    return "message"


def is_named_event(event: Json) -> bool:
    return isinstance(event, dict) and event.keys() == {"event", "data"}


def _server_sent(text: str) -> Iterator[Json]:
    """A named event is `{"event", "data"}`; an unnamed one is just its data."""
    for block in re.sub(r"\r\n?", "\n", text).split("\n\n"):
        fields = [line.partition(":")[::2] for line in block.split("\n")]
        names = [value.strip() for field, value in fields if field == "event"]
        data = "\n".join(value.removeprefix(" ") for field, value in fields if field == "data")
        if names:
            yield {"event": names[-1], "data": try_parse(data)}
        elif data:
            yield try_parse(data)
