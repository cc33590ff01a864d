"""What became of the fields that one side lacks: removed, optional, renamed, moved or added."""

from collections import Counter
from collections.abc import Iterator

from mockdrift._core import priors
from mockdrift._core.compare.changes import Change
from mockdrift._core.compare.field_sets import (
    LostField,
    NewPlace,
    Objects,
    find_lost_fields,
    find_new_places,
)
from mockdrift._core.compare.moves import match_moves
from mockdrift._core.compare.places import describe_evidence, is_close
from mockdrift._core.compare.rules import Severity
from mockdrift._core.evidence.shapes import Record
from mockdrift._core.values.paths import last_key, render, without_tags


def field_changes(compared: list[Objects]) -> Iterator[Change]:
    """Judge the fields of all objects together, since a field may move from one to another."""
    lost = [field for objects in compared for field in find_lost_fields(objects)]
    found = [place for objects in compared for place in find_new_places(objects)]
    moves = match_moves(lost, found) if lost else {}
    taken = {
        without_tags(place.path[: len(place.objects.place.path) + 1]) for place, _ in moves.values()
    }
    added = [
        place for place in found if place.is_new_field and without_tags(place.path) not in taken
    ]
    gone = [field for field in lost if field not in moves and not field.partial]
    unexplained = Counter([field.objects for field in gone] + [place.objects for place in added])
    replaced = {o for o, n in Counter(f.objects for f in gone).items() if _is_replaced(o, n)}

    for field, (place, prior) in moves.items():
        yield from _renamed(field, place, prior)
    for field in (field for field in lost if field not in moves and field.objects not in replaced):
        size = len(field.objects.old.fields.keys() | field.objects.new.fields.keys())
        turnover = (unexplained[field.objects] - 1) / size
        yield from _sometimes_missing(field) if field.partial else _removed(field, turnover)
    for objects in (objects for objects in compared if objects in replaced):
        yield from _replaced(objects, [field for field in gone if field.objects is objects])
    for place in (place for place in added if place.objects not in replaced):
        yield from _added(place)


def _renamed(field: LostField, place: NewPlace, prior: float) -> Iterator[Change]:
    noise = field.noise_score() * prior
    if field.partial:
        noise *= field.pair_factor * priors.PARTIAL_RENAME
    yield from field.objects.place.change(
        "field-renamed",
        noise,
        path=field.path,
        after=render(place.path),
        evidence=describe_evidence(field.before, field.now, field.pair_factor),
        to=place.path,
        is_guess=prior >= priors.SHAPE_ONLY,
        remains=field.now.ratio,
    )


def _removed(field: LostField, turnover: float) -> Iterator[Change]:
    evidence = describe_evidence(field.before, field.now, field.pair_factor)
    place = field.objects.place
    yield from place.change(
        "field-removed", field.noise_score(turnover), path=field.path, evidence=evidence
    )


def _sometimes_missing(field: LostField) -> Iterator[Change]:
    close = [pair for pair in field.witnesses if is_close(pair.noise_score())]
    respelt = field.respelt
    yield from field.objects.place.change(
        "field-optional",
        priors.SURE if respelt else field.noise_score() * field.pair_factor,
        Severity.BREAKING if respelt else Severity.WARNING,
        path=field.path,
        evidence=describe_evidence(field.before, field.now, field.pair_factor),
        calls=frozenset(pair.call for pair in respelt or close) or None,
        remains=field.now.ratio,
    )


def _is_replaced(objects: Objects, gone: int) -> bool:
    return gone == len(objects.old.fields) > 1 and bool(objects.new.fields)


def _replaced(objects: Objects, gone: list[LostField]) -> Iterator[Change]:
    surest = min(gone, key=lambda field: field.noise_score(priors.REPLACED_TURNOVER))
    yield from objects.place.change(
        "shape-replaced",
        surest.noise_score(priors.REPLACED_TURNOVER),
        before=_some(objects.old),
        after=_some(objects.new),
        evidence=describe_evidence(surest.before, surest.now, what="those fields"),
        holds=bool,
    )


def _added(place: NewPlace) -> Iterator[Change]:
    objects, key = place.objects, last_key(place.path)
    if objects.new.requires(key) and not objects.is_map and not objects.place.pooled:
        before = objects.place.before(0, objects.old.seen)
        now = objects.place.now(objects.new.seen, objects.new.seen)
        yield Change(
            "field-added", place.path, Severity.INFO, evidence=describe_evidence(before, now)
        )


def _some(record: Record) -> str:
    keys = sorted(record.fields)
    return ", ".join(keys[:4]) + (f" and {len(keys) - 4} more" if keys[4:] else "")
