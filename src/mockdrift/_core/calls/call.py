"""A call to a tool and what came back: the unit that scenarios, traces and transports share."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Flag, auto
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from mockdrift._core.values.json import Json, JsonObject, canonical

UNKNOWN_ERROR = "error"
"""The type of a failure whose source did not keep its type."""

NOT_FOUND = "not_found"
"""The cause of a result that is null, or says that nothing was found."""

EXTRAS_KEY = "drift_replay"
"""No key that a user has put in a call is likely to be this."""

_encode = msgspec.json.Encoder(order="sorted").encode

Effect: TypeAlias = Literal["read", "write"]
EFFECT_OF_HINT: dict[bool | None, Effect] = {True: "read", False: "write"}
"""By MCP's `readOnlyHint`."""


class NotCaptured(Flag):
    """What the source of a call did not keep, so that its absence is never taken for drift."""

    NOTHING = 0
    ARGS = auto()
    """The arguments are unknown, which is not the same as none."""
    ARG_TYPES = auto()
    """Arguments came from a URL, where 7 and "7" look alike."""
    RESULT_TYPE = auto()
    """The result was kept as bare text, where 42 and "42" look alike."""
    NESTING = auto()
    """A list of one, or `{"result": ...}`, may have been taken off the result."""
    ERROR_MARK = auto()
    """A failure looks like any other result."""
    ERROR_DETAIL = auto()
    """A failure's type and body are the tracer's account of it, not the tool's own."""
    CONTEXT = auto()
    """The context is that of a like recording; the result may be another customer's."""
    NULLS = auto()
    """The answer came from a struct column, so a key that it lacks may have been null."""
    ARG_NULLS = auto()
    """The same, of the arguments."""
    VALUES = auto()
    """The tracer hid some values in the result. It can be judged, but not recorded."""


_NOTHING = NotCaptured.NOTHING


class Failure(NamedTuple):
    """An error that a tool answered with."""

    type: str
    message: str = ""
    body: Json = None

    def to_json(self) -> JsonObject:
        body = {} if self.body is None else {"body": self.body}
        return {"type": self.type, "message": self.message, **body}


class Call(NamedTuple):
    """One call. It failed if `error` is set; otherwise `result` is its answer, even if null."""

    tool: str
    args: JsonObject
    result: Json = None
    error: Failure | None = None
    run: str | None = None
    at: float | None = None
    """Seconds since the epoch."""
    omitted: NotCaptured = NotCaptured.NOTHING
    streamed: bool = False
    """The result is a list of events."""
    context: JsonObject | None = None
    """What the tool got besides its arguments, such as the signed-in customer."""
    cause: str = ""
    """The failure behind a fresh answer, which outranks its words: `http_404`, or `NOT_FOUND`."""
    extras: JsonObject | None = None
    """What a replay does besides answering: changes to the `context`, the items `yielded` before
    an error, an `artifact`. No check judges them."""

    @property
    def key(self) -> str:
        """Equal for calls of one tool that ask the same thing in the same context."""
        return self.args_key + canonical(self.context) if self.context else self.args_key

    @property
    def args_key(self) -> str:
        """Equal for equal arguments."""
        if self.omitted is not _NOTHING and NotCaptured.ARGS in self.omitted:
            return "?"
        return value_key(self.args)

    def to_json(self) -> JsonObject:
        """The call as scenarios and JSON Lines traces spell it."""
        answer = {"error": self.error.to_json()} if self.error else {"result": self.result}
        call = {"tool": self.tool, "args": self.args, **answer}
        if self.extras:
            call[EXTRAS_KEY] = self.extras
        if self.context:
            call["context"] = self.context
        if self.run is not None:
            call["run"] = self.run
        if self.at is not None:
            call["at"] = datetime.fromtimestamp(self.at, UTC).isoformat().replace("+00:00", "Z")
        return call


def value_key(value: Json) -> str:
    """Equal for equal values. JavaScript writes 12.0 as 12, so those two are equal."""
    key = _sorted_text(value)
    return _sorted_text(json.loads(key, parse_float=_parse_number)) if ".0" in key else key


def _sorted_text(value: Json) -> str:
    """Does the job of `canonical` five times as fast, in a spelling that no file depends on."""
    try:
        return _encode(value).decode()
    except UnicodeEncodeError:
        return canonical(value)


def _parse_number(text: str) -> float:
    return int(text[:-2]) if text.endswith(".0") else float(text)


def failure_from_json(error: JsonObject) -> Failure:
    """The inverse of `Failure.to_json`."""
    return Failure(
        str(error.get("type") or UNKNOWN_ERROR), str(error.get("message") or ""), error.get("body")
    )


@dataclass(frozen=True)
class Description:
    """What a service says of a tool without running it."""

    effect: Effect | None = None
    exists: bool = True
    input_schema: Json = None
    output_model: Json = None
    """A schema that every possible result satisfies, and that names all their fields."""


def is_same(ours: Call, theirs: Call) -> bool:
    """Whether they ask and answer the same."""
    if ours is theirs:
        return True
    return len({canonical(call._replace(extras=None).to_json()) for call in (ours, theirs)}) == 1
