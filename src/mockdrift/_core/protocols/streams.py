"""HTTP bodies as results. A streamed body is a list of events."""

import json
import re
from collections.abc import Iterator
from xml.parsers import expat

from mockdrift._core.values.json import Json, try_parse
from mockdrift._core.values.regex import regex

_SERVER_SENT = "text/event-stream"
_JSON_LINES = regex(r"nd-?json|jsonl|json-?lines|json-seq|stream\+json")
_KEEP_ALIVE = regex(r"ping|keep[-_]?alive|heartbeat", re.IGNORECASE)
_HALF_A_TOKEN = regex(r"[\w.+\\-]{0,11}")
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
    return [event for event in events if not _KEEP_ALIVE.fullmatch(_event_kind(event))]


def stream_type(events: list[Json], accept: str) -> str | None:
    """The kind of stream that a client asks for first, or else that a recorded list plainly was."""
    wanted = re.split("[,;]", accept)[0].strip()
    if is_stream(wanted):
        return wanted
    has_marks = any(is_named_event(event) or event == "[DONE]" for event in events)
    return _SERVER_SENT if has_marks and accept != "application/json" else None


def encode_stream(events: list[Json], content_type: str) -> str:
    """The inverse of `decode_body`."""
    if _SERVER_SENT in content_type.lower():
        return "".join(map(_as_server_sent, events))
    separator = "\x1e" if "json-seq" in content_type.lower() else ""
    return "".join(f"{separator}{json.dumps(event)}\n" for event in events)


def is_cut_off(text: str, content_type: str) -> bool:
    """Whether a body stops in the middle of its JSON, its XML or an event."""
    text, kind = text.removeprefix("\ufeff"), content_type.lower()
    if _SERVER_SENT in kind:
        return _stops_in_an_event(_blocks(text)[-1])
    if is_stream(kind):
        return _stops_in_json(text.rstrip().rpartition("\n")[2].lstrip("\x1e"))
    return _stops_in_json(text) if "json" in kind else "xml" in kind and _stops_in_xml(text)


def ends_early(events: Json, recorded: Json) -> bool:
    """Whether a stream goes as the recorded one did, and stops before its last kind of event."""
    if not isinstance(recorded, list):
        return False
    fresh, known = event_kinds(events_like(events, recorded)), event_kinds(recorded)
    return fresh != known and fresh == known[: len(fresh)]


def events_like(events: Json, recorded: list[Json]) -> Json:
    """The events without their names, if the recording kept none."""
    if any(map(is_named_event, recorded)):
        return events
    return [event["data"] if is_named_event(event) else event for event in events]


def event_kinds(events: Json) -> list[str]:
    """The kinds of event, in the order in which each first comes."""
    return list(dict.fromkeys(map(_event_kind, events))) if isinstance(events, list) else []


def _event_kind(event: Json) -> str:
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
    for block in _blocks(text):
        fields = [line.partition(":")[::2] for line in block.split("\n")]
        names = [value.strip() for field, value in fields if field == "event"]
        data = "\n".join(value.removeprefix(" ") for field, value in fields if field == "data")
        if names:
            yield {"event": names[-1], "data": try_parse(data)}
        elif data:
            yield try_parse(data)


def _as_server_sent(event: Json) -> str:
    name, data = (event["event"], event["data"]) if is_named_event(event) else (None, event)
    text = data if isinstance(data, str) and try_parse(data) is data else json.dumps(data)
    lines = [f"event: {name}"] if name else []
    return "\n".join([*lines, *(f"data: {line}" for line in text.split("\n"))]) + "\n\n"


def _blocks(text: str) -> list[str]:
    return re.sub(r"\r\n?", "\n", text).split("\n\n")


def _stops_in_an_event(rest: str) -> bool:
    """Some servers leave out the last blank line, so an event that is plainly whole will do."""
    if all(line.startswith(":") for line in rest.splitlines() if line):
        return False
    event: Json = next(_server_sent(rest), "")
    data = event["data"] if is_named_event(event) else event
    if isinstance(data, dict | list) or _event_kind(data) != "message":
        return False
    return not rest.endswith("\n") or data == "" or _stops_in_json(str(data))


def _stops_in_json(text: str) -> bool:
    if not (text := text.strip()).startswith(("{", "[", '"')):
        return False
    try:
        json.JSONDecoder().raw_decode(text)
    except json.JSONDecodeError as error:
        is_at_the_end = _HALF_A_TOKEN.fullmatch(text, error.pos)
        return bool(is_at_the_end) or error.msg.startswith("Unterminated string")
    except (ValueError, RecursionError):
        pass
    return False


def _stops_in_xml(text: str) -> bool:
    """Whether it is sound as far as it goes, and yet no document."""
    if not text.lstrip().startswith("<"):
        return False
    parser, is_sound = expat.ParserCreate(), False
    try:
        is_sound = bool(parser.Parse(text, False))
        parser.Parse("", True)
    except expat.ExpatError:
        return is_sound
    return False
