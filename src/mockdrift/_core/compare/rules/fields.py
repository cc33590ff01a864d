"""What became of the fields that one side lacks: removed, optional, renamed, moved or added."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.changes import (
    BREAKING,
    INFO,
    REFRESH,
    WARNING,
    Change,
    Fresh,
    Phase,
    Rule,
)
from mockdrift._core.compare.field_sets import LostField, NewPlace, Objects, find_lost, find_new
from mockdrift._core.compare.moves import match_moves, require_same_meaning
from mockdrift._core.compare.shape_similarity import key_words
from mockdrift._core.values.conversions import WouldGuess
from mockdrift._core.values.editing import drop_key, edit_at, move_within
from mockdrift._core.values.json import Json, kind_of
from mockdrift._core.values.paths import last_key, render, select, untag


def field_changes(compared: list[Objects]) -> Iterator[Change]:
    """Judge the fields of all objects together, since a field may move from one to another."""
    lost = [field for objects in compared for field in find_lost(objects)]
    found = [place for objects in compared for place in find_new(objects)]
    moves = match_moves(lost, found) if lost else {}
    taken = {untag(place.path[: len(place.objects.place.path) + 1]) for place, _ in moves.values()}
    added = [place for place in found if place.is_new_field and untag(place.path) not in taken]
    lost = [f for f in lost if f in moves or not f.objects.is_declared_optional(f.key)]
    gone = [field for field in lost if field not in moves and not field.partial]
    unexplained = Counter([field.objects for field in gone] + [place.objects for place in added])
    replaced = {o for o, n in Counter(f.objects for f in gone).items() if _is_replaced(o, n)}

    for field, (place, prior) in moves.items():
        yield from _renamed(field, place, prior)
    for field in (field for field in lost if field not in moves and field.objects not in replaced):
        size = len(field.objects.old.fields.keys() | field.objects.new.fields.keys())
        others = 0 if field.objects.turnover == (1, 1) else unexplained[field.objects] - 1
        turnover = others / size
        yield from _sometimes_missing(field) if field.partial else _removed(field, turnover, added)
    for objects in (objects for objects in compared if objects in replaced):
        yield from _replaced(objects, [field for field in gone if field.objects is objects])
    for place in (place for place in added if place.objects not in replaced):
        yield from _added(place)


def _renamed(field: LostField, successor: NewPlace, prior: float) -> Iterator[Change]:
    is_unpaired = field.partial and not field.same_records
    noise = field.noise_score() * prior * (priors.PARTIAL_RENAME if is_unpaired else 1)
    place, to = field.objects.place, successor.path
    return place.change(FIELD_RENAMED, noise, field.seen, path=field.path, after=render(to), to=to)


def _removed(field: LostField, turnover: float, added: list[NewPlace]) -> Iterator[Change]:
    new = [last_key(place.path) for place in added if place.objects is field.objects]
    after = f", and {_some(new)} {'are' if new[1:] else 'is'} new beside it" if new else ""
    noise, place = field.noise_score(turnover), field.objects.place
    return place.change(FIELD_REMOVED, noise, field.seen, path=field.path, after=after)


def _sometimes_missing(field: LostField) -> Iterator[Change]:
    place, worst = field.objects.place, BREAKING if field.respelt else WARNING
    calls = frozenset(pair.call for pair in field.respelt or field.same_records) or None
    noise = field.noise_score()
    return place.change(FIELD_OPTIONAL, noise, field.seen, worst, path=field.path, calls=calls)


def _is_replaced(objects: Objects, gone: int) -> bool:
    return gone == len(objects.old.fields) > 1 and bool(objects.new.fields)


def _replaced(objects: Objects, gone: list[LostField]) -> Iterator[Change]:
    field = min(gone, key=lambda f: f.noise_score(priors.REPLACED_TURNOVER) * f.seen.pair_factor)
    noise = field.noise_score(priors.REPLACED_TURNOVER)
    seen = field.seen._replace(what="those fields")
    old, new = _some(objects.old.fields), _some(objects.new.fields)
    return objects.place.change(SHAPE_REPLACED, noise, seen, before=old, after=new, holds=bool)


def _added(place: NewPlace) -> Iterator[Change]:
    objects, key = place.objects, last_key(place.path)
    if objects.new.requires(key) and not objects.is_map and not objects.place.pooled:
        seen = objects.place.contrast((0, objects.old.seen), (objects.new.seen, objects.new.seen))
        yield Change(FIELD_ADDED, place.path, INFO, evidence=str(seen))


def _some(names: Iterable[str]) -> str:
    keys = sorted(names)
    return ", ".join(keys[:4]) + (f" and {len(keys) - 4} more" if keys[4:] else "")


def _repair_rename(result: Json, change: Change, fresh: Fresh) -> Json:
    path, to = change.path, change.to
    old, new = key_words(last_key(path)), key_words(last_key(to))
    require_same_meaning(result, change, fresh, old ^ new)
    shared = next(n for n, step in enumerate(path) if step != to[n] or n == len(path) - 1)
    return edit_at(result, path[:shared], partial(move_within, path[shared:], to[shared:]))


def _repair_removal(result: Json, change: Change, fresh: Fresh) -> Json:
    holder, key = change.path[:-1], change.path[-1]
    added = (c.path for c in fresh.changes if c.rule is FIELD_ADDED and c.path[:-1] == holder)
    new_kinds = {kind for path in added for new in fresh.at(path) for kind in _kinds_within(new)}
    # A new field may hold what this one did, or say why it is missing.
    kinds = {kind for old in select(result, change.path) for kind in _kinds_within(old)}
    gone = {c.path for c in fresh.changes if c.rule is FIELD_REMOVED and c.path[:-1] == holder}
    if new_kinds and not fresh.may_guess and (len(gone) > 1 or new_kinds & {"string", *kinds}):
        raise WouldGuess
    return edit_at(result, holder, partial(drop_key, key))


def _kinds_within(value: Json) -> set[str]:
    children = value.values() if isinstance(value, dict) else ()
    return {kind_of(value), *map(kind_of, children)} - {"null"}


# fmt: off
FIELD_REMOVED = Rule("field-removed", BREAKING, "is gone{after}",
    "A field that every recording holds is in no fresh result: the same call came back without "
    "it, or there are too many results for chance.",
    "The field is optional, its record's state moved on, it belongs to a variant that did not "
    "come up, or it is a key of a map.",
    f"{REFRESH} If it comes and goes, name it in `optional`; if the keys are data, in `maps`.",
    detect=field_changes, phase=Phase.FIELDS, repair=_repair_removal, is_absence=True,
    may_be_variety=True)
FIELD_OPTIONAL = Rule("field-optional", BREAKING, "was always there, is now sometimes missing",
    "A field that every recording holds is missing from some fresh results. It is breaking "
    "only where the same record had it null or empty, and came back without it; then only "
    "that recording is stale.",
    "There are too few recordings to have shown that the field is optional.",
    "Make sure that the agent copes without it, and record a scenario that lacks it.",
    detect=field_changes, phase=Phase.FIELDS, is_absence=True, may_be_variety=True)
FIELD_RENAMED = Rule("field-renamed", BREAKING, "is now {after}",
    "A field is gone, and a new one holds its value, has a like name and shape, or is the only "
    "new one and has like values.",
    "The old field is still there, or nothing shows which new field replaced it.",
    detect=field_changes, phase=Phase.FIELDS, repair=_repair_rename)
FIELD_ADDED = Rule("field-added", INFO, "is new",
    "Every fresh result holds a field that no recording has.",
    "Only some fresh results hold it, or it is a key of a map.",
    "Nothing needs doing: contracts never forbid new fields.",
    detect=field_changes, phase=Phase.FIELDS, may_be_variety=True, refreshable=False)
SHAPE_REPLACED = Rule("shape-replaced", BREAKING, "had {before}, now has {after}",
    "An object has none of the fields that it had.",
    "Its keys are data, or its tag says that it is another variant.",
    f"{REFRESH} If the shape depends on the arguments, set `compare = \"same-args\"`.",
    detect=field_changes, phase=Phase.FIELDS)
# fmt: on
