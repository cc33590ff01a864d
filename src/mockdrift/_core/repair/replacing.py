"""Whether a fresh call can stand in a scenario for the recording with its arguments."""

from collections.abc import Sequence

from mockdrift._core.calls.calls import Call, Lost
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.agreement import agreement
from mockdrift._core.values.paths import Each, select
from mockdrift._core.values.traits import format_of
from mockdrift._core.values.values import canonical, opened


def can_replace(fresh: Call, recorded: Call, repeats: Sequence[Call], policy: Policy) -> bool:
    """`repeats` are the scenario's calls with these arguments, the recorded one among them."""
    if Lost.CONTEXT in fresh.lost:
        return False
    if _is_page(fresh) and not _is_page(recorded):
        return False  # A proxy's or a web app's, and no answer of the tool's.
    if fresh.error and recorded.error:
        return Lost.ERROR_DETAIL not in fresh.lost
    if outcome_of(fresh, policy) != outcome_of(recorded, policy):
        return True
    if _has_emptied(recorded, fresh) or not all(is_same(recorded, other) for other in repeats):
        return False  # The scenario is about its rows, or about an answer that changes.
    fit = agreement(judged_value(recorded), judged_value(fresh))
    return policy.same_args_only or not fit.is_of_another_record()


def _has_emptied(old: Call, new: Call) -> bool:
    """Whether all the lists of records at the top of a result are empty now."""
    before, now = (
        [*select(call.result, (Each.VALUE,)), opened(call.result)] for call in (old, new)
    )
    had_rows = any(
        value and isinstance(value, list) and isinstance(value[0], dict) for value in before
    )
    lists = [value for value in now if isinstance(value, list)]
    return had_rows and bool(lists) and not any(lists)


def _is_page(call: Call) -> bool:
    return isinstance(call.result, str) and format_of(call.result) == "html"


def is_same(ours: Call, theirs: Call) -> bool:
    return ours is theirs or canonical(ours.to_json()) == canonical(theirs.to_json())
