"""Changes in the JSON type at one place, null included."""

from collections.abc import Iterator
from functools import partial
from operator import is_not

from mockdrift._core import priors
from mockdrift._core.compare.chance import Frequency, chance_new
from mockdrift._core.compare.changes import (
    BECAME,
    BREAKING,
    WARNING,
    Change,
    Fresh,
    Rule,
    convert_values,
)
from mockdrift._core.compare.places import Comparison
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.conversions import retype
from mockdrift._core.values.json import Json, canonical, kind_of, parse_nested_json
from mockdrift._core.values.record_match import Pair

_DESCRIBED = {
    "boolean": "a boolean",
    "number": "a number",
    "string": "a string",
    "array": "a list",
    "object": "an object",
}
# Pairs that are one value written two ways.
_RESTATEMENTS = (
    {"number", "string:numeric"},
    {"boolean", "string:boolean"},
    {"boolean", "number"},
    {"object", "string:json"},
    {"array", "string:json"},
    {"number:seconds", "string:datetime"},
    {"number:milliseconds", "string:datetime"},
)


def type_changes(place: Comparison) -> Iterator[Change]:
    old, new = place.old.kinds, place.new.kinds
    for kind in sorted(old) if new and not _is_a_time_or_false(place) else ():
        witnesses = [p for p in place.pairs if kind_of(p.old) == kind and _is_retyped(p)]
        ours, theirs = ((side.counts[kind], _count_values(side)) for side in (place.old, place.new))
        seen, worst = place.contrast(ours, theirs, _DESCRIBED[kind], witnesses), BREAKING
        if not old & new:
            noise = priors.SURE if len(old) == 1 else priors.UNION * seen.chance
            noise *= priors.SURE if _is_restatement(place, kind) else 1
        elif kind not in new and not place.pooled:
            noise = priors.SURE if any(map(_is_restated, witnesses)) else priors.KNOWN_TO_VARY
            noise *= seen.chance
        elif len(old) == 1 < len(new) and not any(new <= known.kinds for known in place.known):
            total, others = _count_values(place.new), sum(place.new.counts[k] for k in new - old)
            strays = Frequency(min(others, total), total).capped(place.results[1])
            prior = priors.RESTATEMENT if _is_restatement(place, kind) else priors.UNION
            noise = prior * chance_new(seen.before.total, strays)
            few = strays.ratio < priors.STRAY_SHARE or strays.hits == 1 < strays.total - 1
            worst = WARNING if few and not any(map(_is_restated, witnesses)) else worst
        else:
            continue
        was, now = describe_kinds(place.old, {kind}), describe_kinds(place.new, new - {kind})
        holds = partial(_is_of, kind)
        yield from place.change(
            TYPE_CHANGED, noise, seen, worst, before=was, after=now, holds=holds
        )


def _is_a_time_or_false(place: Comparison) -> bool:
    """Such as `edited`, which is false until it holds the time of an edit."""
    counts = {*place.old.counts, *place.new.counts}
    times = {"number:seconds", "number:milliseconds", "string:datetime"}
    kinds = place.old.kinds | place.new.kinds
    return len(kinds) == 2 and "boolean" in kinds and not times.isdisjoint(counts)


def _is_of(kind: str, value: Json) -> bool:
    return kind_of(value) == kind


def _is_empty(value: Json) -> bool:
    return value is not None and not value


def null_changes(place: Comparison) -> Iterator[Change]:
    old, new = place.old, place.new
    if not old.kinds or not new.counts["null"]:
        return
    nullable = any(shape.counts["null"] and shape.kinds for shape in (old, *place.known))
    witnesses = [pair for pair in place.pairs if pair.old is not None and pair.new is None]
    ours, theirs = ((_count_values(side), side.seen) for side in (old, new))
    seen = place.contrast(ours, theirs, "a value", witnesses)
    change = partial(place.change, BECAME_NULL, seen=seen, before=describe_kinds(old, old.kinds))
    prior = priors.KNOWN_TO_VARY if nullable else place.null_prior
    if not new.kinds:
        yield from change(prior * place.chance_lost(seen), holds=partial(is_not, None))
    elif calls := frozenset(p.call for p in witnesses if not p.old and place.is_close(p)):
        yield from change(prior * priors.EMPTY_BECAME_NULL, calls=calls, holds=_is_empty)
    elif not nullable and not place.pooled:
        nulls = Frequency(new.counts["null"], new.seen).capped(place.results[1])
        noise = chance_new(seen.before.total, nulls)
        yield from change(noise, worst=WARNING, holds=partial(is_not, None))


def describe_kinds(shape: Shape, kinds: set[str]) -> str:
    """Some of a shape's types, in words."""
    names = dict(_DESCRIBED)
    for feature, name in (("string:html", "an HTML page"), ("string:json", "JSON text")):
        if shape.counts[feature] and shape.counts[feature] == shape.counts["string"]:
            names["string"] = name
    return " or ".join(names[kind] for kind in sorted(kinds))


def _count_values(shape: Shape) -> int:
    return min(shape.seen, sum(shape.counts[kind] for kind in shape.kinds))


def _is_retyped(pair: Pair) -> bool:
    return kind_of(pair.new) not in (kind_of(pair.old), "null")


def _is_restated(pair: Pair) -> bool:
    text, other = (pair.old, pair.new) if isinstance(pair.old, str) else (pair.new, pair.old)
    return text == canonical(other) or parse_nested_json(text) == other


def _is_restatement(place: Comparison, kind: str) -> bool:
    def throughout(shape: Shape, kinds: set[str]) -> set[str]:
        counts = shape.counts
        return {t for t in counts if (k := t.split(":")[0]) in kinds and counts[t] >= counts[k]}

    old, new = throughout(place.old, {kind}), throughout(place.new, place.new.kinds - {kind})
    return any({ours, theirs} in _RESTATEMENTS for ours in old for theirs in new)


def _repair_null(result: Json, change: Change, _: Fresh) -> Json:
    return change.edit(result, lambda _: None)


# fmt: off
TYPE_CHANGED = Rule("type-changed", BREAKING, BECAME,
    "A value has another JSON type, in all results or in a part of them: 12 became \"12\".",
    "Whole and fractional numbers are one type, and null is none. A field that was recorded "
    "with several types may keep to any of them.",
    detect=type_changes, repair=partial(convert_values, retype))
BECAME_NULL = Rule("became-null", BREAKING, "was {before}, is now null",
    "A field that held values is null in every fresh result, or in the same record where it "
    "was empty or zero. If it is otherwise null in only some, this is a warning.",
    "The field was already nullable, or too few results say otherwise. A null that now "
    "holds a value is never drift.",
    detect=null_changes, repair=_repair_null, needs_same_rows=True, may_be_variety=True)
# fmt: on
