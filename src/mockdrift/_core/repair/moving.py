"""Moving a recording to the new shape, with its own values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS, judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change, Fresh
from mockdrift._core.repair.data_loss import Loss, loss_of
from mockdrift._core.values.conversions import CannotRepair, WouldGuess
from mockdrift._core.values.paths import render


class Moved(NamedTuple):
    call: Call
    made: Sequence[Change] = ()
    refusal: str | None = None
    """Why it would take `--accept` to go further."""


def move(call: Call, changes: Sequence[Change], fresh_for: Callable[[Change], Fresh]) -> Moved:
    """The recording with those of the changes that can be derived."""
    made, refusal = [], None
    for change in changes:
        try:
            call = _apply(change, call, fresh_for(change))
            made.append(change)
        except WouldGuess:
            refusal = f"that {render(change.path)} {change.message} is a guess"
        except CannotRepair:
            pass
    return Moved(call, made, refusal)


def loses_too_much(original: Call, moved: Call, policy: Policy) -> bool:
    """Whether the move left an error or little data, as when failures were taken for results."""
    if outcome_of(original, policy) != SUCCESS:
        return False
    return (
        outcome_of(moved, policy) != SUCCESS or loss_of(original.result, moved.result) > Loss.TEXT
    )


def _apply(change: Change, call: Call, fresh: Fresh) -> Call:
    """The recording with one change made. Raise CannotRepair if that would take an invention."""
    if not change.rule.repair:
        raise CannotRepair
    value = change.rule.repair(judged_value(call), change, fresh)
    if call.error:
        return call._replace(error=call.error._replace(body=value["error"].get("body")))
    return call._replace(result=value)
