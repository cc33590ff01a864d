"""Whether a fresh call can stand in a scenario for the recording with its arguments."""

from collections.abc import Sequence

from mockdrift._core.calls.call import Call, NotCaptured, is_same
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.json import parse_nested_json
from mockdrift._core.values.paths import Each, select
from mockdrift._core.values.record_match import match_records
from mockdrift._core.values.string_formats import format_of


def can_replace(fresh: Call, recorded: Call, repeats: Sequence[Call], policy: Policy) -> bool:
    """`repeats` are the scenario's calls with these arguments, the recorded one among them."""
    if NotCaptured.CONTEXT in fresh.omitted:
        return False
    if _is_page(fresh) and not _is_page(recorded):
        return False  # A proxy's or a web app's, and no answer of the tool's.
    if fresh.error and recorded.error:
        return NotCaptured.ERROR_DETAIL not in fresh.omitted
    if outcome_of(fresh, policy) != outcome_of(recorded, policy):
        return True
    if _has_emptied(recorded, fresh) or not all(is_same(recorded, other) for other in repeats):
        return False  # The scenario is about its rows, or about an answer that changes.
    fit = match_records(judged_value(recorded), judged_value(fresh))
    return policy.same_args_only or not fit.is_of_another_record()


def _has_emptied(old: Call, new: Call) -> bool:
    """Whether all the lists of records at the top of a result are empty now."""
    before, now = (
        [*select(call.result, (Each.VALUE,)), parse_nested_json(call.result)] for call in (old, new)
    )
    had_rows = any(
        value and isinstance(value, list) and isinstance(value[0], dict) for value in before
    )
    lists = [value for value in now if isinstance(value, list)]
    return had_rows and bool(lists) and not any(lists)


def _is_page(call: Call) -> bool:
    return isinstance(call.result, str) and format_of(call.result) == "html"
