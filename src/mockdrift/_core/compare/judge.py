"""The judge: recordings and fresh evidence in, changes out. One pure function for every source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mockdrift._core import priors
from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.calls.meanings import Meaning
from mockdrift._core.calls.outcomes import (
    ERROR_IN_RESULT,
    OUTAGE,
    SUCCESS,
    judged_value,
    outcome_of,
)
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change, Phase, Severity
from mockdrift._core.compare.places import Comparison
from mockdrift._core.compare.rules import detect
from mockdrift._core.compare.rules.outcomes import Rerun
from mockdrift._core.compare.rules.types import TYPE_CHANGED
from mockdrift._core.compare.walk import compare
from mockdrift._core.evidence.arguments import not_always_sent, selector_among
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.counting import shape_of
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.json import canonical
from mockdrift._core.values.paths import Each, is_covered
from mockdrift._core.values.record_match import Pair, match_records


class Judgement(NamedTuple):
    changes: list[Change]
    inconclusive: str | None = None
    """Why the evidence could not show whether the recordings are right, if it could not."""
    mixtures: Sequence[Change] = ()
    """What a part of the results shows, whether or not it is among the changes."""


def judge(
    recordings: Sequence[Call], now: Evidence, policy: Policy, traced: Mapping[str, Shape] = {}
) -> Judgement:
    """What changed between one tool's recordings and now.

    `traced` is what the contract learnt from earlier traces: it shows what is optional.
    """
    distinct = {canonical(call._replace(run=None, at=None).to_json()): call for call in recordings}
    recordings = [distinct[text] for text in sorted(distinct)]
    before = collect_evidence(recordings, replace(policy, schema=None), (c.key for c in recordings))
    reruns = list(_pair_reruns(recordings, now, policy))
    changes = list(detect(Phase.OUTCOMES, reruns, before, now))
    if policy.same_args_only:
        changes += [change for rerun in reruns for change in _pair_changes(rerun, policy)]
    else:
        for outcome in sorted(before.shapes.keys() & now.shapes.keys()):
            known = tuple(filter(None, [traced.get(outcome)]))
            changes += _shape_changes(outcome, before, now, reruns, known, policy)
    changes = [change for change in changes if not is_covered(policy.ignore, change.path)]
    mixtures = [change for change in changes if 0 < change.remains < 1]
    changes = [c for c in changes if not (c.remains and c.severity is Severity.INFO)]
    return Judgement(changes, _inconclusive_reason(before, now, reruns, policy), mixtures)


def _pair_reruns(recordings: Sequence[Call], now: Evidence, policy: Policy) -> Iterator[Rerun]:
    """Each fresh call with the closest recording of its arguments: a tool may keep state."""
    options: dict[str, list[Rerun]] = {}
    for old in recordings:
        new, was = now.newest.get(old.key), outcome_of(old, policy)
        if new and was != OUTAGE:
            fit = match_records(judged_value(old), judged_value(new))
            rerun = Rerun(old, new, was, outcome_of(new, policy), fit, policy.on_another_system)
            options.setdefault(old.key, []).append(rerun)
    for reruns in options.values():
        yield min(reruns, key=_distance)


def _distance(rerun: Rerun) -> tuple[bool, bool, float, int]:
    differs = canonical(judged_value(rerun.old)) != canonical(judged_value(rerun.new))
    return rerun.was != rerun.now, differs, rerun.match.differing(), -len(rerun.match.places)


def _pair(rerun: Rerun, trusted: bool) -> Pair:
    within = () if trusted else (rerun.match,)
    return Pair(judged_value(rerun.old), judged_value(rerun.new), rerun.old.key, within)


def _shape_changes(
    outcome: str,
    before: Evidence,
    now: Evidence,
    reruns: list[Rerun],
    known: tuple[Shape, ...],
    policy: Policy,
) -> Iterator[Change]:
    reruns = [rerun for rerun in reruns if rerun.was == rerun.now == outcome]
    old, new = before.shapes[outcome], now.shapes[outcome]
    root = Comparison((), old, new, (old.seen, new.seen), known=known, lacks_nulls=now.lacks_nulls)
    if outcome == SUCCESS:
        pairs = tuple(_pair(rerun, trusted=False) for rerun in reruns)
        root = root._replace(pairs=pairs, answers=len(now.answers or ()) or new.seen)
        yield from compare(root, policy) if pairs else _unpaired(root, before, now, policy)
    elif reruns:  # What an error holds depends on what was wrong: only the same mistake will do.
        yield from (change for rerun in reruns for change in _pair_changes(rerun, policy))
    else:
        for change in compare(root._replace(noise_factor=priors.OTHER_MISTAKE), policy):
            if not change.rule.is_about_wording and change.path[-1:] not in ((), ("body",)):
                yield replace(change, outcome=outcome)


def _unpaired(root: Comparison, old: Evidence, now: Evidence, policy: Policy) -> Iterator[Change]:
    """A result may echo what it was sent, and an argument may select its kind or its format."""
    terms = old.arguments, now.arguments, root.new.seen
    echoes = [(Each.DESCENDANT, name) for name in not_always_sent(*terms)]
    selector = selector_among(*terms)
    for change in compare(root, replace(policy, optional=(*policy.optional, *echoes))):
        is_retyped = change.rule is TYPE_CHANGED and change.path
        if selector and change.severity is Severity.BREAKING and not is_retyped:
            evidence = f"{change.evidence}; the calls differ in `{selector}`"
            change = replace(change, severity=Severity.WARNING, evidence=evidence)
        yield change


def _pair_changes(rerun: Rerun, policy: Policy) -> Iterator[Change]:
    """Compare one recording with its own fresh result, and with nothing else."""
    lossy = rerun.new.error and (
        NotCaptured.ERROR_DETAIL in rerun.new.omitted or rerun.new.error.body is None
    )
    if rerun.was != rerun.now or lossy:
        return
    pair = _pair(rerun, trusted=rerun.was != ERROR_IN_RESULT)
    root = Comparison((), shape_of([pair.old]), shape_of([pair.new]), (1, 1), (pair,))
    root = root._replace(lacks_nulls=NotCaptured.NULLS in rerun.new.omitted)
    for change in compare(root, policy):
        if rerun.was != SUCCESS and change.rule.is_about_wording:
            continue
        other_rows = rerun.was == SUCCESS and rerun.match.differing() > priors.OTHER_ROWS_SHARE
        if other_rows and change.rule.needs_same_rows:
            continue
        yield replace(change, outcome=rerun.was, calls=frozenset([pair.call]))


def _inconclusive_reason(
    before: Evidence, now: Evidence, reruns: list[Rerun], policy: Policy
) -> str | None:
    probe = "so nothing was inspected; add `probes` with arguments that find something"
    if not before.calls:
        return "every recording is of an outage, so there is nothing to compare"
    if not now.calls:
        return "every call met an outage"
    if policy.same_args_only and not reruns:
        return 'no call had recorded arguments, which compare = "same-args" needs'
    needs_pairs = policy.same_args_only or not before.count(SUCCESS)
    if needs_pairs and reruns and all(rerun.may_be_outage for rerun in reruns):
        errors = ", ".join(sorted({rerun.now for rerun in reruns}))
        return f"the recorded calls met only errors which may be outages: {errors}"
    if not before.count(SUCCESS):
        return None if reruns else "only errors are recorded, and no call had their arguments"
    if now.meanings[Meaning.UNEXPLAINED] and not now.count(SUCCESS):
        return f"only errors came back, which may be outages: {', '.join(sorted(now.shapes))}"
    if not now.count(SUCCESS):
        return f"only errors and missing records came back, {probe}"
    seen, unseen = _count_inspected(before.shapes[SUCCESS], now.shapes[SUCCESS])
    return f"only empty lists or texts came back, {probe}" if unseen and unseen >= seen else None


def _count_inspected(old: Shape, new: Shape | None, depth: int = 0) -> tuple[int, int]:
    """How many recorded places near the top were looked at, and how many lie in lists now empty."""
    if new and new.kinds and not new.kinds & old.kinds:
        return 1, 0
    if not depth and old.formats and new and new.counts["string:empty"] == new.seen:
        return 0, 1
    if old.items and not (new and new.items):
        return 0, len(old.items.record.fields) or 1
    if old.items and new and new.items:
        return max(len(old.items.record.fields), 1), 0
    if old.inner and new and new.inner:
        return _count_inspected(old.inner, new.inner, depth)
    if not old.variants or depth > 2:
        return int(new is not None), 0
    fields = new.record.fields if new else {}
    parts = [
        _count_inspected(own, fields.get(key), depth + 1) for key, own in old.record.fields.items()
    ]
    return sum(seen for seen, _ in parts), sum(unseen for _, unseen in parts)
