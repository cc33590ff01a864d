"""What is kept of a tool's calls: counts per outcome, and the calls that pair with recordings."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import Self

from mockdrift._core.calls import outcomes
from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.calls.meanings import Meaning, meaning_of
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS
from mockdrift._core.calls.policy import Policy
from mockdrift._core.evidence.arguments import count_terms
from mockdrift._core.evidence.counting import shape_of
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.json import Json, canonical, digest, parse_nested_json
from mockdrift._core.values.regex import regex
from mockdrift._core.values.validation import MISSING, Violation, find_violations

_MOST_ANSWERS = 8
_REPEAT = regex(r"(?i)^http_409|already|conflict|duplicate|ConditionalCheckFailed")


@dataclass
class Evidence:
    """Its size follows the number of shapes and recordings, not the number of calls."""

    shapes: dict[str, Shape] = field(default_factory=dict)
    """By outcome. Outages have none."""
    newest: dict[str, Call] = field(default_factory=dict)
    """The newest call for each recorded set of arguments."""
    meanings: Counter[Meaning] = field(default_factory=Counter)
    """What the errors say."""
    outages: int = 0
    outages_in_results: int = 0
    violations: Counter[Violation] = field(default_factory=Counter)
    """Breaches of the user's own schema."""
    seen_at: dict[str, float] = field(default_factory=dict)
    """The time of the newest call, by outcome."""
    arguments: Counter[str] = field(default_factory=Counter)
    """The terms in the arguments of the successes."""
    answers: frozenset[str] | None = frozenset()
    """A digest of each distinct success, with its arguments; None once there are many."""
    lacks_nulls: bool = False
    """Some of the answers have lost the keys that were null."""

    @property
    def calls(self) -> int:
        """Calls that the tool itself answered."""
        return sum(shape.seen for shape in self.shapes.values())

    def count(self, outcome: str) -> int:
        return self.shapes[outcome].seen if outcome in self.shapes else 0

    def places(self) -> Iterator[Shape]:
        return chain.from_iterable(shape.places() for shape in self.shapes.values())

    def merge(self, other: "Evidence") -> Self:
        """Add other evidence. Order matters only among calls with no time: the later wins."""
        for outcome, shape in other.shapes.items():
            self.shapes.setdefault(outcome, Shape()).merge(shape)
        for key, call in other.newest.items():
            self._keep_if_newer(key, call)
        for outcome, at in other.seen_at.items():
            self.seen_at[outcome] = max(at, self.seen_at.get(outcome, at))
        both = self.answers is not None and other.answers is not None
        self.answers = _few({*(self.answers or ()), *(other.answers or ())}) if both else None
        self.arguments.update(other.arguments)
        self.meanings.update(other.meanings)
        self.violations.update(other.violations)
        self.lacks_nulls |= other.lacks_nulls
        self.outages += other.outages
        self.outages_in_results += other.outages_in_results
        return self

    def _keep_if_newer(self, key: str, call: Call) -> None:
        kept = self.newest.get(key, call)
        self.newest[key] = max(call, kept, key=_rank)
        if call.at is not None and kept is not call and _rank(call) == _rank(kept):
            self.newest[key] = max(call, kept, key=lambda tied: canonical(tied.to_json()))


def _few(digests: Iterable[str]) -> frozenset[str] | None:
    found = set()
    for each in digests:
        found.add(each)
        if len(found) > _MOST_ANSWERS:
            return None
    return frozenset(found)


def _rank(call: Call) -> tuple[bool, float]:
    """A call with no time is older than any with one, so that merges can be grouped freely."""
    return not _is_refused_repeat(call), -math.inf if call.at is None else call.at


def _is_refused_repeat(call: Call) -> bool:
    """Whether a call failed for having been made before, which says less than any other answer."""
    return bool(call.error and _REPEAT.search(outcomes.answer_text(call)))


def collect_evidence(
    calls: Iterable[Call], policy: Policy, recorded: Iterable[str] = (), horizon: float = math.inf
) -> Evidence:
    """Summarise one tool's calls. `recorded` has the keys of the arguments to keep a call for.

    A time past the `horizon` is a wrong clock's, and does not say when the tool was seen.
    """
    evidence, wanted = Evidence(), frozenset(recorded)
    successes, keys, omitted = [], [], NotCaptured.NOTHING
    values = defaultdict(list)
    for call in calls:
        outcome = outcomes.outcome_of(call, policy)
        if call.at is not None and evidence.seen_at.get(outcome, 0) < call.at <= horizon:
            evidence.seen_at[outcome] = call.at
        if outcome == OUTAGE:
            evidence.outages += 1
            evidence.outages_in_results += call.error is None
            continue
        if call.omitted is not omitted:
            omitted = call.omitted
            evidence.lacks_nulls |= NotCaptured.NULLS in omitted
        values[outcome].append(outcomes.judged_value(call))
        key = call.key if wanted else ""
        if outcome == SUCCESS:
            successes.append(call)
            keys.append(key)
        else:
            evidence.meanings[meaning_of(call)] += 1
        if key in wanted:
            evidence._keep_if_newer(key, call)
    evidence.shapes = {outcome: shape_of(batch) for outcome, batch in values.items()}
    evidence.arguments = count_terms(keys, wanted)
    answers = zip(keys, values.get(SUCCESS, ()), strict=True)
    # Many distinct arguments are many answers, and quicker to count.
    evidence.answers = _few(keys) and _few(map(digest, answers))
    if policy.schema is not None:
        evidence.violations.update(_violations(policy.schema, successes))
    return evidence


def _violations(schema: Json, calls: Iterable[Call]) -> Iterator[Violation]:
    """A key that may have been null is not known to be missing."""
    for lacks_nulls, alike in groupby(calls, lambda call: NotCaptured.NULLS in call.omitted):
        found = find_violations(schema, (parse_nested_json(call.result) for call in alike))
        yield from (each for each in found if not (lacks_nulls and each.problem == MISSING))
