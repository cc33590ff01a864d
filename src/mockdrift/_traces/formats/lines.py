"""JSON Lines of calls, and the checks that every traced call must pass.

A result is most of a line, so it stays as bytes until it is needed. Bytes take a fifth of the
memory, and a tool's results can then be decoded and counted together, while they are in cache.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, TypeAlias

import msgspec

from mockdrift._core.calls.call import Call, failure_from_json
from mockdrift._core.calls.placeholders import KindHidden, may_hold_placeholder
from mockdrift._core.values.json import Json, JsonObject, is_too_deep, loads, parse_nested_json
from mockdrift._traces.formats.fields import TraceFormat, seconds
from mockdrift._traces.formats.hidden import KIND_HIDDEN, mark_hidden
from mockdrift._traces.formats.structs import is_marked, unmarked
from mockdrift._traces.skipped import NO_CONTENT, TOO_DEEP, UNREADABLE, Position, Skipped, Unusable


class Line(msgspec.Struct, gc=False):
    """A line that names a tool and has a result."""

    tool: Annotated[str, msgspec.Meta(min_length=1)]
    result: msgspec.Raw
    args: Json = None
    error: Json = None
    run: Json = None
    at: Json = None
    context: Json = None


Found: TypeAlias = tuple[Position, Call | Line]
"""A call as a reader found it. Only its tool's name is sure to be sound."""

_SIZED = (str, msgspec.Raw)

decode_line = msgspec.json.Decoder(Line).decode


def read_call(record: JsonObject) -> Call:
    """The inverse of `Call.to_json`."""
    if not record.get("error") and "result" not in record:
        raise Unusable(NO_CONTENT)
    fields: list[Json] = [record.get(name) for name in Line.__struct_fields__]
    line = Line(*fields)
    return _call(line, line.result)


def _call(line: Line, result: Json) -> Call:
    error = line.error
    if error:
        error = failure_from_json(error if isinstance(error, dict) else {"message": error})
    return Call(
        line.tool,
        {} if line.args is None else line.args,
        None if error else result,
        error or None,
        None if line.run is None else str(line.run),
        None if line.at is None else seconds(line.at),
        context=line.context if isinstance(line.context, dict) else None,
    )


def admit(
    found: Sequence[Found],
    since: float | None,
    skipped: Skipped,
    normalize: Callable[[Call], Call] = lambda call: call,
) -> dict[int, Call]:
    """The calls that are sound and recent enough, decoded, by their position in `found`."""
    calls = {}
    has_structs = is_marked([_values(item) for _, item in found if isinstance(item, Call)])
    may_hide = _may_hide([item for _, item in found])
    for position, (place, item) in enumerate(found):
        try:
            call = _call(item, loads(item.result)) if isinstance(item, Line) else item
            call = unmarked(call) if has_structs else call
            if type(call.args) is not dict or not (call.run is None or type(call.run) is str):
                raise TypeError
            if since is not None and call.at is not None and call.at < since:
                continue
            if may_hide and _may_hide([item]):
                call = mark_hidden(call, place, skipped)
        except UNREADABLE as error:
            skipped.add_error(error, place)
            continue
        try:
            calls[position] = normalize(call)
        except (RecursionError, KindHidden) as error:
            skipped.add(KIND_HIDDEN if isinstance(error, KindHidden) else TOO_DEEP, place)
    if is_too_deep(list(map(_nested, calls.values())), 2):
        for position in [n for n, call in calls.items() if is_too_deep(_nested(call), 1)]:
            skipped.add(TOO_DEEP, found[position][0])
            del calls[position]
    return calls


def _may_hide(items: Sequence[Call | Line]) -> bool:
    values = [(item.args, item.result, item.error, item.context) for item in items]
    try:
        return may_hold_placeholder(msgspec.json.encode(values))
    except (ValueError, RecursionError):
        return True


def _values(call: Call) -> tuple[Json, ...]:
    return call.args, call.error.body if call.error else call.result, call.context


def _nested(call: Call) -> tuple[Json, ...]:
    answer = call.error.body if call.error else parse_nested_json(call.result)
    return call.args, answer, call.context


def weigh(item: Call | Line) -> int:
    """About how many bytes a call's answer takes."""
    answer = item.error or item.result
    if isinstance(answer, _SIZED):
        return len(answer)
    with suppress(ValueError, RecursionError):
        return len(msgspec.json.encode(answer))
    return 0


CALLS = TraceFormat("JSON Lines of calls", ("tool result", "tool error", "tool args"), read_call)
