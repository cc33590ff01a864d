"""A server's whole list against its pins, and the recordings that each change concerns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import BREAKING, INFO
from mockdrift._core.compare.rules import pins as rules
from mockdrift._core.compare.rules.pins import PinChange
from mockdrift._core.contracts.pins import ToolList, no_longer_reads
from mockdrift._core.pins.definitions import INPUT, compare_definitions, pin_change, tool_gone
from mockdrift._core.pins.successors import find_successors
from mockdrift._core.values.json import JsonObject, shorten
from mockdrift._core.values.paths import Path, is_covered, matches, select
from mockdrift._core.values.validation import (
    NOT_ALLOWED,
    Violation,
    find_violations,
    schema_problem,
)
from mockdrift._core.values.wording import split_words


def compare_lists(
    pinned: Mapping[str, JsonObject], targets: Mapping[str, str], listed: ToolList
) -> dict[str, list[PinChange]]:
    """By the name of each pin and each new tool. `targets` has the server's name for each pin."""
    now = listed.tools
    gone = {name: old for name, old in pinned.items() if targets[name] not in now}
    new = {name: now[name] for name in sorted(now.keys() - {*targets.values()})}
    was, offered = ({name: _summary(tool) for name, tool in side.items()} for side in (gone, new))
    successors = find_successors(was, offered, lambda a, b: not no_longer_reads(gone[a], new[b]))
    added = {
        name: [pin_change(rules.TOOL_ADDED, (), evidence=shorten(words, 100))]
        for name, words in offered.items()
    }
    return added | {
        name: [tool_gone(successors.get(name))]
        if name in gone
        else compare_definitions(old, now[targets[name]])
        for name, old in pinned.items()
    }


def _summary(definition: JsonObject) -> str:
    return " ".join(split_words(definition.get("description", "")))


def with_recordings(
    changes: Sequence[PinChange], calls: Sequence[Call], listed: JsonObject, policy: Policy
) -> Iterator[PinChange]:
    """Each change with the calls that it hits. A refused call makes any narrowing breaking."""
    takes = listed.get(INPUT)
    is_narrowed = any(change.rule is rules.INPUT_NARROWED for change in changes)
    made = [call for call in calls if outcome_of(call, policy) == SUCCESS]
    refused = {
        call.key: list(find_violations(takes, [call.args]))
        for call in (made if is_narrowed and made and not schema_problem(takes) else ())
    }
    for change in changes:
        place, hit = change.path[1:], list(calls)
        if change.rule is rules.OUTPUT_CHANGED:
            if place and is_covered(policy.ignore, place):
                continue
            hit = made
        elif change.rule is rules.ARGUMENT_GONE:
            hit = [call for call in calls if _holds(call, place)]
        elif change.rule is rules.DEFAULT_CHANGED:
            hit = [call for call in calls if _holds(call, place[:-1]) and not _holds(call, place)]
        elif change.rule is rules.INPUT_NARROWED and change.path[0] == INPUT:
            hit = [c for c in made if any(_is_at(v, place) for v in refused.get(c.key, ()))]
            change = replace(change, severity=BREAKING) if hit else change
        yield change if change.severity is INFO else replace(change, calls=_keys(hit))


def _keys(calls: Sequence[Call]) -> frozenset[str]:
    return frozenset(call.key for call in calls)


def _holds(call: Call, place: Path) -> bool:
    return any(True for _ in select(call.args, place))


def _is_at(violation: Violation, place: Path) -> bool:
    """An undeclared key is the fault of its object. Alternatives fail as one, further up."""
    path = violation.path
    is_undeclared = violation.problem == NOT_ALLOWED and matches(place, path[:-1])
    return is_undeclared or matches(place[: len(path)], path)
