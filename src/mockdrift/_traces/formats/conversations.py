"""Logs of messages: whole conversations, or model requests that each repeat the ones before."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.values.json import Json, canonical
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats import messages
from mockdrift._traces.formats.fields import TraceFormat, first, seconds
from mockdrift._traces.formats.messages import Part, Said, ToolReply, ToolUse
from mockdrift._traces.formats.outcomes import read_args
from mockdrift._traces.runs import Dialogue
from mockdrift._traces.skipped import UNREADABLE, Position, Skipped
from mockdrift._traces.window import Window

# Some models number their calls afresh in each conversation: `call_0`, `functions.search:1`.
_RANDOM_ID = regex(r"(?=[A-Za-z]*\d)[A-Za-z\d]{9}")
_TIMES = ("created", "created_at", "createTime", "timestamp", "at")


class Conversation(NamedTuple):
    parts: list[Part]
    at: float | None = None
    is_whole: bool = True
    """False for a record that is a single message."""


def read_conversation(record: Json) -> Conversation:
    parts = messages.find_parts(record)
    if isinstance(record, list):
        return Conversation(parts)
    match record:
        case {"input": str(question)} | {"request": {"input": str(question)}}:
            parts.insert(0, Said(True, question))
    response = record.get("response")
    time = first(response, *_TIMES) if isinstance(response, dict) else None
    is_message = not record.keys().isdisjoint(("role", "call_id", "message"))
    return Conversation(parts, seconds(time or first(record, *_TIMES)), not is_message)


def call_between(asked: ToolUse, reply: ToolReply, run: str | None, at: float | None) -> Call:
    """The call that a request and its reply stand for."""
    result, omitted, error = reply.read(reply.fields)
    if not isinstance(args := read_args(asked.args), dict):
        args, omitted = {}, omitted | NotCaptured.ARGS
    return Call(asked.tool, args, result, error, run, at, omitted)


def identity(asked: ToolUse, reply: ToolReply, position: int) -> int:
    """Equal wherever a history repeats this call."""
    if _has_own_id(asked):
        return hash((asked.id, asked.tool))
    return hash(canonical([position, asked, reply.fields]))


def _has_own_id(asked: ToolUse) -> bool:
    return bool(asked.id and _RANDOM_ID.search(asked.id))


class _LastSeen(NamedTuple):
    run: str | None
    length: int
    """The number of parts in the conversation that last held the call."""


class MessageLog:
    """Finds each call of a file's conversations once, and keeps those of one run together."""

    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._numbers = count(1)
        self._seen: Window[int, _LastSeen] = Window()
        self._open: Window[str, tuple[ToolUse, str | None]] = Window()

    def add(self, conversation: Conversation, place: Position) -> Iterator[Call | Dialogue]:
        parts = conversation.parts
        run = f"{place}#{next(self._numbers)}" if conversation.is_whole else None
        fresh = []
        for position, (asked, reply) in enumerate(messages.pair_replies(parts)):
            if reply.id and reply.id in self._open:
                # An API that keeps the history itself is sent the reply alone.
                earlier, its_run = self._open.pop(reply.id)
                if asked is None or _has_own_id(asked):
                    asked, run = asked or earlier, its_run
            if asked is None:
                self._skipped.add("results whose request is not in the trace", place)
                continue
            key = identity(asked, reply, position)
            seen = self._seen.get(key)
            if seen and (_has_own_id(asked) or seen.length < len(parts)):
                run = seen.run
            else:
                fresh.append((asked, reply))
            self._seen.put(key, _LastSeen(run, len(parts)))
        self._remember_open(parts, run)
        for asked, reply in fresh:
            try:
                yield call_between(asked, reply, run, conversation.at)
            except UNREADABLE as error:
                self._skipped.add_error(error, place)
        yield dialogue_in(parts, run)

    def _remember_open(self, parts: list[Part], run: str | None) -> None:
        answered = {part.id for part in parts if isinstance(part, ToolReply)}
        for part in parts:
            if isinstance(part, ToolUse) and part.id and part.id not in answered:
                self._open.put(part.id, (part, run))


def dialogue_in(parts: list[Part], run: str | None) -> Dialogue:
    """The user's first message, and the answer that the conversation ends with, if it does."""
    question = next((part.text for part in parts if isinstance(part, Said) and part.by_user), None)
    match parts:
        case [*_, Said(by_user=False, text=answer)]:
            return Dialogue(run, question, answer)
    return Dialogue(run, question, None)


_VENDORS = "OpenAI, Anthropic, Bedrock and Gemini"
MESSAGES = TraceFormat(f"{_VENDORS} messages", (), read_conversation, stands_alone=False)
