"""An API's fresh answers against its saved ones, and the saved ones moved to the new shape."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.outcomes import judged_value
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import BREAKING, INFO, WARNING, Change, Fresh
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.rules.fields import FIELD_ADDED, SHAPE_REPLACED
from mockdrift._core.compare.rules.rewritten import SWAPPED
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.protocols.routes import http_failure
from mockdrift._core.repair.moving import move
from mockdrift._core.upstream import requests
from mockdrift._core.upstream.requests import Exchange
from mockdrift._core.values.editing import edit_at
from mockdrift._core.values.json import Json, JsonObject, to_text
from mockdrift._core.values.key_names import is_state_key, is_tag_key
from mockdrift._core.values.layouts import words_of
from mockdrift._core.values.paths import Each, Path, last_key, select, untag
from mockdrift._core.verdict.findings import concerns

_ROUNDS = 4
"""A renamed list hides a renaming within its items; each round peels one."""


@dataclass(frozen=True, eq=False)
class Answer:
    """The saved and the fresh response to one request of one call. Either may be missing."""

    call: str
    position: int
    """Among the call's saved exchanges; negative if it is not there."""
    operation: str
    route: str
    saved: JsonObject | None
    fresh: JsonObject | None
    is_of_another_id: bool = False

    def as_call(self, response: JsonObject) -> Call:
        status, body = response.get("status", 200), requests.body_of(response)
        call = Call(self.route, {"call": self.call, "request": self.position})
        if status < 400:
            return call._replace(result=body)
        if "parsed" in response:
            error = body.get("Error", {})
            failure = Failure(str(error.get("Code")), error.get("Message") or "", body)
            return call._replace(error=failure)
        return call._replace(error=http_failure(status, body))


class AnswerChange(NamedTuple):
    change: Change
    round: int
    """Its path is in the answers as the earlier rounds leave them."""
    answers: Sequence[Answer]
    fresh: Fresh

    def within(self, call: str) -> "AnswerChange":
        return self._replace(answers=[answer for answer in self.answers if answer.call == call])

    @property
    def positions(self) -> set[int]:
        return {answer.position for answer in self.answers}

    @property
    def loses_keys(self) -> bool:
        change = self.change
        is_moved = bool(change.to or change.source)
        return is_moved or change.rule.is_absence or change.rule is SHAPE_REPLACED

    @property
    def successors(self) -> list[Path]:
        """Where a lost key is now, or else the new keys that came beside it."""
        path = untag(self.change.path)
        if self.change.rule is SHAPE_REPLACED:
            return [
                (*path, key)
                for record in self.fresh.at(path)
                if isinstance(record, dict)
                for key in record
            ]
        added = (untag(c.path) for c in self.fresh.changes if c.rule is FIELD_ADDED)
        beside = [new for new in added if new[:-1] == path[:-1] and self.change.rule.is_absence]
        return [untag(self.change.to)] if self.change.to else beside

    @property
    def words(self) -> set[str]:
        """The words in the saved values at its path."""
        return words_of(
            to_text(list(select(self._bodies("saved"), (Each.ITEM, *self.change.path))))
        )

    @property
    def has_key_elsewhere(self) -> bool:
        """Whether the saved answers have its key in another place too."""
        paths = (Each.DESCENDANT, last_key(self.change.path)), (Each.ITEM, *self.change.path)
        anywhere, here = (len(list(select(self._bodies("saved"), path))) for path in paths)
        return anywhere > here

    @property
    def has_moved_on(self) -> bool:
        """Whether the fresh answers hold a state or a tag that the saved ones do not."""
        old, new = (
            {
                (key, value)
                for record in select(self._bodies(side), (Each.DESCENDANT, Each.VALUE))
                if isinstance(record, dict)
                for key, value in record.items()
                if isinstance(value, str) and (is_state_key(key) or is_tag_key(key))
            }
            for side in ("saved", "fresh")
        )
        return any(key in dict(old) for key, _ in new - old)

    def _bodies(self, side: str) -> list[Json]:
        return [requests.body_of(getattr(answer, side) or {}) for answer in self.answers]


def pair_answers(
    call: str, args: JsonObject, saved: Sequence[Exchange], fresh: Sequence[Exchange]
) -> Iterator[Answer]:
    """Requests that differ in an id, a time or a token are one."""
    positions = [n for n, exchange in enumerate(saved) if requests.is_judged(exchange)]
    old, new = [saved[n] for n in positions], list(filter(requests.is_judged, fresh))
    ids = requests.ids_in([*old[:-1], *new[:-1]])
    ours, theirs = (
        [(requests.operation_of(each["request"], ids), each["request"]) for each in side]
        for side in (old, new)
    )
    pairs, named = requests.pair_requests(ours, theirs), ids | set(map(to_text, args.values()))
    for n, (operation, request) in enumerate(ours):
        other = new[pairs[n]] if n in pairs else None
        differs = bool(other and other["request"].get("http") != request.get("http"))
        sides = old[n]["response"], other["response"] if other else None
        yield Answer(
            call, positions[n], operation, requests.route_of(request, named), *sides, differs
        )
    for n in sorted(set(range(len(new))) - set(pairs.values())):
        yield Answer(
            call,
            -1 - n,
            theirs[n][0],
            requests.route_of(theirs[n][1], named),
            None,
            new[n]["response"],
        )


def policy_for_answers(tool: Policy) -> Policy:
    """The paths that a tool's table names hold in its API's answers too."""
    return replace(tool, ok_when=(), same_args_only=False, schema=None)


def answer_changes(answers: Iterable[Answer], policy: Policy) -> Iterator[AnswerChange]:
    operations = defaultdict(list)
    for answer in answers:
        operations[answer.operation].append(answer)
    for own in operations.values():
        if any(a.saved and a.fresh and a.as_call(a.saved) != a.as_call(a.fresh) for a in own):
            elsewhere = policy.on_another_system or any(a.is_of_another_id for a in own)
            yield from _changes_of_one(own, replace(policy, on_another_system=elsewhere))


def _changes_of_one(answers: list[Answer], policy: Policy) -> Iterator[AnswerChange]:
    saved = {answer: answer.saved for answer in answers if answer.saved}
    calls = [answer.as_call(answer.fresh) for answer in answers if answer.fresh]
    now = collect_evidence(calls, policy, (a.as_call(old).key for a, old in saved.items()))
    known = set()
    for number in range(_ROUNDS):
        recordings = {answer: answer.as_call(response) for answer, response in saved.items()}
        changes = _judge(recordings, now, policy)
        found = []
        for change in changes:
            holders = [a for a, call in recordings.items() if concerns(change, call, policy)]
            if holders and change.severity is not INFO and (change.rule, change.path) not in known:
                fresh = Fresh([*map(judged_value, calls)], changes, may_guess=True)
                found.append(AnswerChange(change, number, holders, fresh))
        if not found:
            return
        yield from (each._replace(answers=[a for a in each.answers if a.fresh]) for each in found)
        known |= {(change.rule, change.path) for change in changes}
        saved = {answer: _moved(answer, response, found) for answer, response in saved.items()}


def _judge(recordings: dict[Answer, Call], now: Evidence, policy: Policy) -> list[Change]:
    """Beside answers that were saved after a renaming, the old key would pass for optional."""
    changes = judge([*recordings.values()], now, policy).changes
    doubted = {c.path for c in changes if c.rule.is_absence and c.severity is WARNING}
    older = [
        call
        for call in recordings.values()
        if any(concerns(c, call, policy) for c in changes if c.path in doubted)
    ]
    again = judge(older, now, policy).changes if 0 < len(older) < len(recordings) else []
    surer = [c for c in again if c.path in doubted and c.after and c.severity is BREAKING]
    return [c for c in changes if c.path not in {each.path for each in surer}] + surer


def move_answers(saved: Sequence[Exchange], changes: Sequence[AnswerChange]) -> list[Exchange]:
    """One call's exchanges in the new shape."""
    moved = list(saved)
    for answer in {answer for each in changes for answer in each.answers}:
        exchange = saved[answer.position]
        moved[answer.position] = {
            **exchange,
            "response": _moved(answer, exchange["response"], changes),
        }
    return moved


def brings_other_values(each: AnswerChange) -> bool:
    """Whether the moved answers have other values too, since their new shape cannot be derived."""
    change = each.change
    if change.rule.repair or untag(change.path) or not change.holds:
        return False
    for answer in each.answers:
        assert answer.saved
        sides = answer.saved, _moved(answer, answer.saved, [each])
        old, new = (words_of(to_text(requests.body_of(side))) for side in sides)
        if new - old - words_of(change.after):
            return True
    return False


def _moved(answer: Answer, response: JsonObject, changes: Sequence[AnswerChange]) -> JsonObject:
    order = sorted(changes, key=lambda each: (each.round, each.change.repair_order))
    for each in (each for each in order if answer in each.answers):
        if not each.change.holds:  # It ends in another way.
            return answer.fresh or response
        call, made, _ = move(answer.as_call(response), [each.change], lambda _: each.fresh)  # noqa: B023
        value = judged_value(call) if made else _with_fresh_values(answer, call, each)
        body = value["error"].get("body") if call.error else value
        form = requests.form_of(response)
        rest = {key: part for key, part in response.items() if key != form}
        response = rest | {
            form if form == "parsed" else "text" if type(body) is str else "json": body
        }
    return response


def _with_fresh_values(answer: Answer, call: Call, each: AnswerChange) -> Json:
    """Where the new form cannot be derived. A swap takes in the neighbours."""
    change = each.change
    path = change.path[:-1] if change.after.startswith(SWAPPED) else change.path
    own = list(select(judged_value(answer.as_call(answer.fresh)), path)) if answer.fresh else []
    values = cycle(own or each.fresh.at(path) or [None])
    return edit_at(judged_value(call), path, lambda _: next(values))
