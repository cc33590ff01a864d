"""From spans, in any order, to calls, each one once.

A tool's own span is the best account of a call. What it lacks may be on another record, before or
after it: the names of its arguments, or all of its content. A trace with no tool spans still has
calls in the history that its model was sent.
"""

from collections.abc import Container, Hashable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.values.json import Json, canonical, parse_nested_json
from mockdrift._traces.formats import outcomes
from mockdrift._traces.formats.conversations import call_between, identity
from mockdrift._traces.formats.fields import first
from mockdrift._traces.formats.messages import pair_replies
from mockdrift._traces.formats.outcomes import HIDDEN, Outcome
from mockdrift._traces.formats.spans import model_spans
from mockdrift._traces.formats.spans.exports import (
    ERROR_TYPE,
    INPUT,
    KIND,
    MOVED_INPUT,
    MOVED_OUTPUT,
    OUTPUT,
    TABLE,
    Span,
)
from mockdrift._traces.formats.spans.vocabularies import Vocabulary, tool_name, vocabulary_of
from mockdrift._traces.runs import Dialogue
from mockdrift._traces.shard_boundaries import Boundary, hash_set, stable_hash
from mockdrift._traces.skipped import NO_CONTENT, TRUNCATED, UNREADABLE, Position, Skipped, Unusable
from mockdrift._traces.window import Window

_REQUESTED = "request/args"
_NOT_TOOLS = ("(merged tools)", "(merged)")
_MAY_LOSE_NAMES = (
    "openinference.span.kind",
    "langfuse.observation.type",
    "traceloop.span.kind",
    TABLE,
)
_FAILED = (("gen_ai.tool.status", "error"), ("langfuse.observation.level", "ERROR"))
_SERVER = (2, "SERVER", "SPAN_KIND_SERVER", "SpanKind.SERVER")
_CONTENT_ID = "_MS.GenAIContentId"
_POINTER_HINT = "Application Insights: also pass the table AppGenAIContent, which has the content."
_KNOWN_LIMITS = (2048, 8192, 262_144)  # Of Tempo and Application Insights.
_LIMIT_HINT = (
    "Results are cut short: raise OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT, "
    "and the limit on attributes where the traces are stored."
)


_Placed: TypeAlias = tuple[Position, Call]


class _ToolSpan(Struct, frozen=True, gc=False):
    span: Span
    vocabulary: Vocabulary
    place: Position


class _Lacks(Exception):
    """A tool's span needs the attributes that another record may supply under `key`."""

    def __init__(self, *key: Hashable) -> None:
        self.key = key


class _History(NamedTuple):
    """The calls that a trace's model was told of, held in case the trace has tool spans too."""

    trace: str | None
    calls: dict[int, _Placed | None]
    skipped: Skipped


class SpanLog:
    """Takes the spans of any number of files. Its memory is bounded by its windows."""

    def __init__(self, skipped: Skipped, *, with_dialogue: bool) -> None:
        self._skipped = skipped
        self._with_dialogue = with_dialogue
        self._seen: Window[int, None] = Window()
        self._traces_with_tools: Window[str | None, None] = Window()
        self._supplied: Window[Hashable, dict[str, Json]] = Window()
        self._waiting: Window[Hashable, list[_ToolSpan]] = Window()
        self._histories: Window[str | None, _History] = Window()
        self._released: Window[str | None, None] = Window()
        self._cuts: set[int] = set()
        self._whole_lengths: set[int] = set()

    def add(self, span: Span, place: Position) -> Iterable[tuple[Position, Call | Dialogue]]:
        """What is known for sure now that this span is."""
        if vocabulary := vocabulary_of(span):
            self._traces_with_tools.put(span.trace, None)
            self._histories.pop(span.trace, None)
            return self._tool_span(_ToolSpan(span, vocabulary, place))
        return self._other_span(span, place)

    def boundary(self, files: Iterable[int]) -> Boundary:
        """What reaches past the spans so far. `files` are hashes that tie shards both ways."""
        halves, ties = (self._supplied, self._waiting), [*files]
        with_tools = self._traces_with_tools
        early = chain(self._released.earliest, *(window.earliest for window in halves))
        return Boundary(
            hash_set([*self._seen.earliest, *map(stable_hash, early), *ties]),
            hash_set([*self._seen, *map(stable_hash, chain(self._released, *halves)), *ties]),
            hash_set(map(stable_hash, {*with_tools.earliest, *with_tools})),
            hash_set(map(stable_hash, self._histories)),
            hash_set(
                stable_hash(tool.span.trace) for tools in self._waiting.values() for tool in tools
            ),
            frozenset(self._cuts),
            frozenset(self._whole_lengths),
            with_tools.is_full,
        )

    def finish(self, covered: Container[int] = ()) -> Iterator[_Placed]:
        """The calls that were waiting for a record that never came.

        `covered` has the hashes of the traces whose tool spans another reader found.
        """
        for waiting in self._waiting.values():
            yield from self._give_up(waiting)
        for history in self._histories.values():
            if stable_hash(history.trace) not in covered:
                yield from self._release(history)

    def _tool_span(self, tool: _ToolSpan, *, may_wait: bool = True) -> list[_Placed]:
        span = tool.span
        try:
            call = self._call(span, tool.vocabulary, may_wait=may_wait)
            return [(tool.place, call)] if call and self._is_new(call, span) else []
        except _Lacks as lack:
            if supplied := self._supplied.get(lack.key):
                return self._tool_span(_complete(tool, supplied))
            waiting = self._waiting.get(lack.key, [])
            waiting.append(tool)
            return self._give_up(self._waiting.put(lack.key, waiting) or [])
        except UNREADABLE as error:
            if isinstance(error, Unusable) and not error.hint:
                hints = {NO_CONTENT: tool.vocabulary.hint, HIDDEN: tool.vocabulary.hint}
                error.hint = (hints | {TRUNCATED: _LIMIT_HINT}).get(error.cause)
            self._skipped.add_error(error, tool.place)
            return []

    def _give_up(self, waiting: list[_ToolSpan]) -> list[_Placed]:
        return [call for tool in waiting for call in self._tool_span(tool, may_wait=False)]

    def _call(self, span: Span, vocabulary: Vocabulary, *, may_wait: bool) -> Call | None:
        attributes = span.attributes
        if (name := tool_name(span)) in _NOT_TOOLS:
            return None
        given = first(attributes, _REQUESTED, *vocabulary.args, INPUT, MOVED_INPUT)
        returned = first(attributes, *vocabulary.result, OUTPUT, MOVED_OUTPUT)
        if has_pointers := _has_pointers(attributes):
            given, returned = attributes.get(MOVED_INPUT), attributes.get(MOVED_OUTPUT)
        if given == returned and given in (None, vocabulary.blank):
            if may_wait and span.id and MOVED_INPUT not in attributes:
                raise _Lacks(span.trace, span.id)
            if has_pointers:
                raise Unusable(NO_CONTENT, _POINTER_HINT)
            if vocabulary.absent_args is None or not _failure(span):
                raise Unusable(NO_CONTENT)
        result, omitted, error = _failure(span) or self._outcome(span, vocabulary, returned)
        read_args, absent = vocabulary.read_args, vocabulary.absent_args
        args = absent if given is None else read_args(outcomes.read_args(given))
        if not isinstance(args, dict):
            if may_wait and args is not None and span.trace and _REQUESTED not in attributes:
                raise _Lacks(span.trace, name, _unnamed(args))
            args, omitted = {}, omitted | NotCaptured.ARGS
        return Call(name, args, result, error, span.trace or None, span.at, omitted)

    def _outcome(self, span: Span, vocabulary: Vocabulary, returned: Json) -> Outcome:
        if returned is None:
            if vocabulary.absent_result is None:
                raise Unusable(NO_CONTENT)
            return vocabulary.absent_result
        if not isinstance(returned, str):
            return vocabulary.read_result(returned)
        try:
            if not returned.endswith(("}", "]")) and self._is_limit(len(returned), span):
                raise Unusable(TRUNCATED)
            return vocabulary.read_result(returned)
        except Unusable as problem:
            if problem.cause == TRUNCATED:
                self._cuts.add(len(returned))
            raise

    def _is_limit(self, length: int, span: Span) -> bool:
        """Prose shows no sign of a cut, except for being as long as some JSON that was cut."""
        peers = (v for v in span.attributes.values() if isinstance(v, str) and len(v) == length)
        if length in _KNOWN_LIMITS or length in self._cuts or any(map(outcomes.is_cut_off, peers)):
            return True
        self._whole_lengths.add(length)
        return False

    def _is_new(self, call: Call, span: Span) -> bool:
        """False for a span that was exported twice, or a call that two tracers recorded."""
        if "mcp.method.name" in span.attributes:  # Client and server have a span each.
            client = span.parent if span.attributes.get(KIND) in _SERVER else span.id
            key = stable_hash((span.trace, client or span.id, call.tool, call.key))
        elif call_id := span.attributes.get("gen_ai.tool.call.id"):
            key = stable_hash((span.trace, call_id, call.tool, call.key, call.error is None))
        elif span.id:
            key = stable_hash((span.trace, span.id))
        else:
            return True
        if key in self._seen:
            return False
        self._seen.put(key, None)
        return True

    def _other_span(
        self, span: Span, place: Position
    ) -> Iterator[tuple[Position, Call | Dialogue]]:
        if MOVED_INPUT in span.attributes:
            yield from self._supply((span.trace, span.id), span.attributes)
            return
        if self._with_dialogue:
            yield place, model_spans.dialogue_of(span)
        if not span.attributes.keys().isdisjoint(_MAY_LOSE_NAMES):
            for asked in model_spans.requests_of(span):
                if isinstance(args := parse_nested_json(asked.args), dict):
                    key = (span.trace, asked.tool, _unnamed(list(args.values())))
                    yield from self._supply(key, {_REQUESTED: args})
        if span.trace not in self._traces_with_tools:
            yield from self._hold_history(span, place)

    def _supply(self, key: Hashable, attributes: dict[str, Json]) -> Iterator[_Placed]:
        self._supplied.put(key, attributes)
        for tool in self._waiting.pop(key, ()):
            yield from self._tool_span(_complete(tool, attributes))

    def _hold_history(self, span: Span, place: Position) -> Iterator[_Placed]:
        history = self._histories.get(span.trace) or _History(span.trace, {}, Skipped())
        parts = model_spans.history_of(span) + model_spans.hosted_calls_of(span)
        for position, (asked, reply) in enumerate(pair_replies(parts)):
            if asked and (key := identity(asked, reply, position)) not in history.calls:
                history.calls[key] = None
                try:
                    history.calls[key] = place, call_between(asked, reply, span.trace, span.at)
                except UNREADABLE as error:
                    history.skipped.add_error(error, place)
        if history.calls and (oldest := self._histories.put(span.trace, history)):
            self._released.put(oldest.trace, None)
            yield from self._release(oldest)

    def _release(self, history: _History) -> Iterator[_Placed]:
        self._skipped.merge(history.skipped)
        return filter(None, history.calls.values())


def _has_pointers(attributes: dict[str, Json]) -> bool:
    """Application Insights moves content to another table, and leaves text that is no JSON."""
    is_theirs = attributes.get(TABLE) == "Application Insights" or _CONTENT_ID in attributes
    given = is_theirs and attributes.get("gen_ai.tool.call.arguments")
    return bool(given) and not isinstance(outcomes.read_args(given), dict | list)


def _complete(tool: _ToolSpan, attributes: dict[str, Json]) -> _ToolSpan:
    return replace(tool, span=replace(tool.span, attributes=tool.span.attributes | attributes))


def _unnamed(values: Json) -> tuple[str, ...]:
    """Equal for equal arguments, without their names or order."""
    return tuple(sorted(map(canonical, values if isinstance(values, list) else [values])))


def _failure(span: Span) -> Outcome | None:
    """The status decides: a failed span may carry a result, and a sound one a caught exception."""
    attributes = span.attributes
    is_marked = "error.type" in attributes or not attributes.items().isdisjoint(_FAILED)
    if span.error is None and not is_marked:
        return None
    told = first(attributes, "exception/exception.message", "langfuse.observation.status_message")
    kind = first(attributes, ERROR_TYPE, "error.type")
    return outcomes.failure(told or span.error or "", kind)
