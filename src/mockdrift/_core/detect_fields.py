"""What became of the fields that one side lacks: removed, optional, renamed, moved or added."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mockdrift._core.agreement import Pair
from mockdrift._core.chance import (
    KNOWN_TO_VARY,
    SURE,
    Share,
    appeared,
    prior_of_absence,
    vanished,
)
from mockdrift._core.changes import Change
from mockdrift._core.likeness import ALIKE, inside, likeness, similar_names
from mockdrift._core.paths import Path, last_key, plain, render, select
from mockdrift._core.places import Place, grounds, is_close
from mockdrift._core.rules import Severity
from mockdrift._core.shapes import Record, Shape
from mockdrift._core.traits import folded, is_paging_key, is_volatile
from mockdrift._core.values import Json, canonical

_SAME_RECORD_PRIOR = 0.1
"""How often a record loses a field while the tool stays the same."""
_OTHER_MEMBER_PRIOR = 0.07
"""An object whose only key differs may be another member of a union that its key tags."""


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects of one variant at one place, on both sides."""

    place: Place
    old: Record
    new: Record
    is_map: bool = False

    @cached_property
    def looseness(self) -> float:
        """The share of the fields that come and go within a side."""
        sides = (self.old, self.new)
        varying = {key for side in sides for key in side.fields if not side.requires(key)}
        return len(varying) / max(len(self.old.fields.keys() | self.new.fields.keys()), 1)

    def is_optional(self, key: str) -> bool:
        known = (shape.record for shape in self.place.known if shape.variants)
        return any(key in r.fields and not r.requires(key) for r in (self.old, *known))


@dataclass(frozen=True, eq=False)
class Lost:
    """A recorded field that some or all of the fresh objects lack."""

    objects: Objects
    key: str

    @property
    def path(self) -> Path:
        return (*self.objects.place.path, self.key)

    @property
    def shape(self) -> Shape:
        return self.objects.old.fields[self.key]

    @property
    def partial(self) -> bool:
        return self.key in self.objects.new.fields

    @property
    def before(self) -> Share:
        return self.objects.place.before(self.shape.seen, self.objects.old.seen)

    @property
    def now(self) -> Share:
        new = self.objects.new
        return self.objects.place.now(new.fields[self.key].always if self.partial else 0, new.seen)

    @cached_property
    def witnesses(self) -> list[Pair]:
        pairs = self.objects.place.pairs
        return [pair for pair in pairs if self.key in pair.old and self.key not in pair.new]

    @cached_property
    def vouched(self) -> float:
        return min((pair.doubt() for pair in self.witnesses), default=1.0)

    @property
    def respelt(self) -> list[Pair]:
        """Records where it was null or empty before: the data is the same, its spelling is not."""
        # Null that is now always left out is the serialiser's doing, whatever the record.
        omits_null = self.objects.old.requires(self.key) and not any(
            shape.traits["null"] for shape in self.objects.new.fields.values()
        )
        return [
            pair
            for pair in self.witnesses
            if not pair.old[self.key]
            if pair.doubt() < 0.01
            or (omits_null and pair.old[self.key] is None and pair.doubt() < 1)
        ]

    def doubt(self, turnover: float = 0.0) -> float:
        """`turnover` is the share of its siblings that only one side has."""
        if self.partial:
            return appeared(
                self.before.total, Share(self.now.total - self.now.hits, self.now.total)
            )
        prior = prior_of_absence(self.key, self.objects.looseness, turnover)
        if len(self.objects.old.fields) == 1 and self.objects.new.fields:
            prior += _OTHER_MEMBER_PRIOR
        if self.objects.is_map or self.objects.is_optional(self.key):
            prior = KNOWN_TO_VARY
        doubt = prior * vanished(self.before, self.now.total)
        if self.witnesses and not self.objects.is_map and not is_paging_key(self.key):
            return min(doubt, _SAME_RECORD_PRIOR) * self.vouched
        return doubt


@dataclass(frozen=True, eq=False)
class Found:
    """A place that no recording has: a new field, or something inside one."""

    objects: Objects
    steps: Path
    shape: Shape

    @property
    def path(self) -> Path:
        return (*self.objects.place.path, *self.steps)

    @property
    def is_new_field(self) -> bool:
        return len(self.steps) == 1 and self.steps[0] not in self.objects.old.fields

    def values(self, call: str) -> list[Json]:
        pairs = (pair for pair in self.objects.place.pairs if pair.call == call)
        return [value for pair in pairs for value in select(pair.new, self.steps)]


def field_changes(compared: list[Objects]) -> Iterator[Change]:
    """Judge the fields of all objects together, since a field may move from one to another."""
    lost = [field for objects in compared for field in _lost(objects)]
    found = [place for objects in compared for place in _found(objects)]
    moves = _moves(lost, found) if lost else {}
    taken = {plain(place.path[: len(place.objects.place.path) + 1]) for place, _ in moves.values()}
    added = [place for place in found if place.is_new_field and plain(place.path) not in taken]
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


def _lost(objects: Objects) -> Iterator[Lost]:
    old, new, pooled = objects.old, objects.new, objects.place.pooled
    for key in sorted(old.fields):
        if key not in new.fields and (old.requires(key) or not pooled):
            field = Lost(objects, key)
            if not (field.witnesses and all(_emptied(pair, key) for pair in field.witnesses)):
                yield field
        elif not (new.requires(key) or pooled or objects.is_map):
            field = Lost(objects, key)
            if field.respelt or not (objects.is_optional(key) or is_paging_key(key)):
                yield field


def _emptied(pair: Pair, key: str) -> bool:
    """Whether a list is left out for being empty, as a count beside it shows."""
    size = len(pair.old[key]) if isinstance(pair.old[key], list) else 0
    return size > 0 and any(value == size and pair.new.get(k) == 0 for k, value in pair.old.items())


def _found(objects: Objects) -> Iterator[Found]:
    old, new = objects.old, objects.new
    gone = {shape.seen for key, shape in old.fields.items() if key not in new.fields}
    for key, shape in sorted(new.fields.items()):
        # Some recordings may have the new name already: then each has one name or the other.
        if key in old.fields and not (
            new.requires(key) and old.seen - old.fields[key].seen in gone
        ):
            continue
        yield Found(objects, (key,), shape)
        for steps, inner in inside(shape, 2):
            if isinstance(steps[-1], str):
                yield Found(objects, (key, *steps), inner)


def _moves(lost: list[Lost], found: list[Found]) -> dict[Lost, tuple[Found, float]]:
    """Match lost fields with new places, the surest first; a tie matches nothing."""
    options = [
        (prior, field, place)
        for field in lost
        for place in found
        if (prior := _move_prior(field, place)) < 1
    ]
    moves: dict[Lost, tuple[Found, float]] = {}
    taken: set[Found] = set()
    for prior in sorted({option[0] for option in options}):
        level = [(f, p) for odds, f, p in options if odds == prior and f not in moves]
        level = [(field, place) for field, place in level if place not in taken]
        claims = Counter(side for option in level for side in option)
        for field, place in level:
            if claims[field] == claims[place] == 1:
                moves[field] = place, prior
                taken.add(place)
    return moves


def _move_prior(field: Lost, place: Found) -> float:
    """The factor by which this new place lessens the doubt about the loss; 1 if it is unrelated."""
    beside = place.objects is field.objects and len(place.steps) == 1
    key = last_key(place.path)
    if field.objects.place.pooled != place.objects.place.pooled:
        return 1.0
    if field.partial and not (beside and _fills_the_gaps(field, place.shape)):
        return 1.0
    named = key == field.key or (place.objects is field.objects and similar_names(field.key, key))
    if not (named or place.objects is field.objects):
        return 1.0
    alike = likeness(field.shape, place.shape) >= ALIKE
    values = [(p, v) for p in field.witnesses if (v := place.values(p.call))]
    if any(_carries(pair.old[field.key], now) for pair, now in values):
        return 0.002 if named else 0.005
    if field.objects.is_map or not (field.partial or _is_steady(field, place)):
        return 1.0
    if named and (alike or (beside and similar_names(key, field.key))):
        return (0.01 if beside else 0.03) * (1 if alike else 3) * (1 if key == field.key else 1.01)
    contradicted = any(is_close(p.doubt()) and _differs(p.old[field.key], v) for p, v in values)
    if not (beside and alike) or contradicted:
        return 1.0
    return 0.3 if len(field.objects.old.fields) > 1 else 0.99


def _fills_the_gaps(field: Lost, shape: Shape) -> bool:
    """Whether each fresh object has one of the two, while little else in it comes and goes."""
    new = field.objects.new
    varying = sum(not new.requires(key) for key in new.fields)
    complement = shape.seen == new.seen - new.fields[field.key].always
    return (
        complement
        and likeness(field.shape, shape) >= ALIKE
        and (varying == 2 or folded(field.key) in map(folded, new.fields.keys() - {field.key}))
    )


def _is_steady(field: Lost, place: Found) -> bool:
    """Whether the new place is as dependable as the field was."""
    return place.objects.new.requires(str(place.steps[0])) or field.objects.is_optional(field.key)


def _carries(value: Json, now: list[Json]) -> bool:
    """Whether a value that is too particular to recur by accident is among the new ones."""
    particular = bool(value) and value is not True and value != 1
    return particular and canonical(value) in map(canonical, now)


def _differs(value: Json, now: list[Json]) -> bool:
    volatile = isinstance(value, str) and is_volatile(value)
    return not volatile and not isinstance(value, dict | list) and value not in now


def _renamed(field: Lost, place: Found, prior: float) -> Iterator[Change]:
    doubt = field.doubt() * prior
    if field.partial:
        doubt *= field.vouched / 10
    yield from field.objects.place.change(
        "field-renamed",
        doubt,
        path=field.path,
        after=render(place.path),
        evidence=grounds(field.before, field.now, field.vouched),
        to=place.path,
        remains=field.now.ratio,
    )


def _removed(field: Lost, turnover: float) -> Iterator[Change]:
    evidence = grounds(field.before, field.now, field.vouched)
    place = field.objects.place
    yield from place.change(
        "field-removed", field.doubt(turnover), path=field.path, evidence=evidence
    )


def _sometimes_missing(field: Lost) -> Iterator[Change]:
    close = [pair for pair in field.witnesses if is_close(pair.doubt())]
    respelt = field.respelt
    yield from field.objects.place.change(
        "field-optional",
        SURE if respelt else field.doubt() * field.vouched,
        Severity.BREAKING if respelt else Severity.WARNING,
        path=field.path,
        evidence=grounds(field.before, field.now, field.vouched),
        calls=frozenset(pair.call for pair in respelt or close) or None,
        remains=field.now.ratio,
    )


def _is_replaced(objects: Objects, gone: int) -> bool:
    return gone == len(objects.old.fields) > 1 and bool(objects.new.fields)


def _replaced(objects: Objects, gone: list[Lost]) -> Iterator[Change]:
    surest = min(gone, key=lambda field: field.doubt(0.2))
    yield from objects.place.change(
        "shape-replaced",
        surest.doubt(0.2),
        before=_some(objects.old),
        after=_some(objects.new),
        evidence=grounds(surest.before, surest.now, what="those fields"),
        holds=lambda value: bool(value),
    )


def _added(place: Found) -> Iterator[Change]:
    objects, key = place.objects, last_key(place.path)
    if objects.new.requires(key) and not objects.is_map and not objects.place.pooled:
        before = objects.place.before(0, objects.old.seen)
        now = objects.place.now(objects.new.seen, objects.new.seen)
        yield Change("field-added", place.path, Severity.INFO, evidence=grounds(before, now))


def _some(record: Record) -> str:
    keys = sorted(record.fields)
    return ", ".join(keys[:4]) + (f" and {len(keys) - 4} more" if keys[4:] else "")
