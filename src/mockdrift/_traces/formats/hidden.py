"""Calls that hold a tracer's placeholder: what is usable of them, and what is skipped."""

from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.calls.placeholders import find_placeholders
from mockdrift._core.protocols.normalizing import bare_content
from mockdrift._core.values.json import parse_nested_json
from mockdrift._core.values.paths import render
from mockdrift._traces.skipped import Position, Skipped, Unusable

KIND_HIDDEN = "results whose hidden type or state may explain their other fields"


def mark_hidden(call: Call, place: Position, skipped: Skipped) -> Call:
    """The call with flags for what is hidden. Raises `Unusable` if that is its answer."""
    # Only its words tell an error from an outage.
    for _, row in find_placeholders(list(call.error or ())):
        raise Unusable(f"errors of {call.tool} that {row.how}", row.hint)
    content = bare_content(parse_nested_json(call.result))
    in_result = dict(find_placeholders(content)) or dict(find_placeholders(call.result))
    is_blank = isinstance(content, dict) and all((key,) in in_result for key in content)
    for path, row in in_result.items():
        if is_blank or not path:
            raise Unusable(f"results of {call.tool} that {row.how}", row.hint)
        skipped.add(f"values of {call.tool} at {render(path)} that {row.how}", place, row.hint)
        call = call._replace(omitted=call.omitted | NotCaptured.VALUES)
    for _, row in find_placeholders([call.args, call.context]):
        skipped.add(f"arguments of {call.tool} that {row.how}", place, row.hint)
        return call._replace(omitted=call.omitted | NotCaptured.ARGS)
    return call
