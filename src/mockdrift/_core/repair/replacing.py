"""Whether a fresh call can stand in a scenario for the recording with its arguments."""

from collections.abc import Sequence
from typing import NamedTuple

from mockdrift._core.calls.call import Call, NotCaptured, is_same
from mockdrift._core.calls.meanings import Meaning, meaning_of
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.repair.data_loss import Loss, loss_of
from mockdrift._core.values.json import parse_nested_json, to_text
from mockdrift._core.values.record_match import match_records
from mockdrift._core.values.string_formats import format_of

_LARGE = 4 * 2**20
"""In characters. Laid out in a scenario, a few such results would pass the limit of a file."""


class Objection(NamedTuple):
    reason: str
    may_move: bool = True
    """Whether its shape can still be trusted, so that the recording may move to it."""


_OF_LOSS = {
    Loss.TEXT: Objection("the fresh result says something else, and may be a failure"),
    Loss.ITEMS: Objection("the fresh result is empty"),
    Loss.FIELDS: Objection("the fresh result lacks too much of it, and may be a failure", False),
    Loss.ALL: Objection("the fresh result is empty", False),
}


def is_usable(fresh: Call, recorded: Call, policy: Policy) -> bool:
    """Whether it is known to be the tool's whole answer. Not even `--accept` takes another."""
    lacks_detail = fresh.error and recorded.error and NotCaptured.ERROR_DETAIL in fresh.omitted
    if lacks_detail or fresh.omitted & (NotCaptured.CONTEXT | NotCaptured.VALUES):
        return False
    is_known = outcome_of(fresh, policy) in (SUCCESS, outcome_of(recorded, policy))
    return is_known or meaning_of(fresh) is not Meaning.UNEXPLAINED


def objection_to(
    fresh: Call,
    recorded: Recording,
    others: Sequence[Recording],
    taken: Call | None,
    policy: Policy,
) -> Objection | None:
    """Why it takes `--accept` to record a fresh call.

    `others` are all the tool's recordings. `taken` is a fresh success that met no objection, and so
    shows what the tool's results are like now.
    """
    old, was, now = recorded.call, outcome_of(recorded.call, policy), outcome_of(fresh, policy)
    if now != SUCCESS:
        return Objection("the fresh answer is a failure") if was == SUCCESS else None
    if _is_page(fresh) and not _is_page(old):
        return Objection("the fresh result is a web page", False)
    if was != SUCCESS:
        return _objection_to_a_success(fresh, others, policy)
    loss = loss_of(old.result, fresh.result)
    if loss is Loss.FIELDS and taken:
        loss = loss_of(taken.result, fresh.result)
    if loss:
        return _OF_LOSS[loss]
    repeats = (r.call for r in others if r.scenario == recorded.scenario and r.call.key == old.key)
    if not all(is_same(old, other) for other in repeats):
        return Objection("the scenario repeats the call, and gets different answers")
    if not policy.same_args_only and match_records(old.result, fresh.result).is_of_another_record():
        return Objection("the fresh result is of another record")
    if (size := len(to_text(fresh.result))) > _LARGE and size > 2 * len(to_text(old.result)):
        return Objection(f"the fresh result has grown to {size >> 20} MiB")
    return None


def _objection_to_a_success(
    fresh: Call, others: Sequence[Recording], policy: Policy
) -> Objection | None:
    """In the place of an error, where only the tool's other recordings show what one is like."""
    successes = [r.call.result for r in others if outcome_of(r.call, policy) == SUCCESS]
    if successes and all(loss_of(result, fresh.result) >= Loss.FIELDS for result in successes):
        return Objection("the fresh result is unlike the recorded successes", False)
    return None if successes or parse_nested_json(fresh.result) else _OF_LOSS[Loss.ALL]


def _is_page(call: Call) -> bool:
    return isinstance(call.result, str) and format_of(call.result) == "html"
