"""Keeping what traces taught a contract, about the places that a refresh did not change."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change, Severity
from mockdrift._core.compare.places import Comparison
from mockdrift._core.compare.walk import compare
from mockdrift._core.contracts.contract import Traced
from mockdrift._core.contracts.schemas import tidy
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.evidence.shapes import Counts, Record, Shape
from mockdrift._core.values.paths import Each, Path, last_key, untag


def carry_over(
    traced: Traced, changes: Sequence[Change], before: Evidence, after: Evidence, policy: Policy
) -> Traced:
    """The counts in the new shape, given the recordings before and after the changes.

    Of a place that changed, only what the recordings now show is known.
    """
    shapes = {}
    records = (record for place in before.places() for record in place.variants.values())
    old_keys = {key for record in records for key in record.fields}
    for outcome, taught in traced.shapes.items():
        now, shape = after.shapes.get(outcome), Shape().merge(taught)
        own = [change for change in changes if change.outcome == outcome and change.holds]
        for change in own:
            _follow(shape, change)
        if now and shape.seen:
            # A recording that took its fresh result may have changed in more than was found.
            for change in compare(Comparison((), shape, now, (shape.seen, now.seen)), policy):
                if change.severity is Severity.BREAKING and not change.rule.may_be_variety:
                    _follow(shape, change)
                    own.append(change)
            changed = {last_key(path) for change in own for path in (change.path, change.to)}
            _add_new_fields(shape, tidy(now, policy), old_keys - changed)
        if shape.seen:
            shapes[outcome] = shape
    return Traced(shapes, traced.batches if shapes else ())


def _follow(shape: Shape, change: Change) -> None:
    path, to = untag(change.path), untag(change.to)
    if to[: len(path)] == path != to:
        for place in _at(shape, path):
            _become(place, _wrap(Shape().merge(place), to[len(path) :]))
    elif change.source:
        for place in _at(shape, path):
            _become(place, next(_at(place, untag(change.source)[len(path) :]), Shape()))
    elif key := last_key(path):
        holder = path[: len(path) - path[::-1].index(key) - 1]
        for record in (r for place in _at(shape, holder) for r in _parsed(place).variants.values()):
            lost = record.fields.pop(key, None)
            if lost and to and to[:-1] == path[:-1]:
                record.fields[last_key(to)] = lost
    else:
        shape.seen = 0


def _at(shape: Shape, path: Path) -> Iterator[Shape]:
    """The shape at a path, once for each variant that has it."""
    if not path:
        yield shape
        return
    shape, step = _parsed(shape), path[0]
    children = (
        [shape.items]
        if step is Each.ITEM
        else [
            record.fields.get(step) if isinstance(step, str) else record.values
            for record in shape.variants.values()
        ]
    )
    for child in filter(None, children):
        yield from _at(child, path[1:])


def _parsed(shape: Shape) -> Shape:
    return shape.inner or shape


def _wrap(content: Shape, steps: Path) -> Shape:
    for step in reversed(steps):
        seen = content.always = content.seen
        if isinstance(step, str):
            content = Shape(
                seen, 0, Counts(object=seen), variants={None: Record(seen, {step: content})}
            )
        else:
            content = Shape(seen, 0, Counts(array=seen), items=content)
    return content


def _become(place: Shape, content: Shape) -> None:
    """How often something stands at the place stays as it was."""
    place.counts, place.items, place.inner = content.counts, content.items, content.inner
    place.variants, place.tags_are_data = content.variants, content.tags_are_data


def _add_new_fields(shape: Shape, now: Shape, old_keys: set[str]) -> None:
    """Else a new field, which the traces could not have had, would look optional."""
    for ours, theirs in ((shape.items, now.items), (shape.inner, now.inner)):
        if ours and theirs:
            _add_new_fields(ours, theirs, old_keys)
    for tag, record in shape.variants.items() if now.variants else ():
        like, seen = now.variants.get(tag) or now.record, record.seen
        if record.values and like.values:
            _add_new_fields(record.values, like.values, old_keys)
        is_recorded = (not tag or tag in now.variants) and not record.keys_are_data
        for key, child in like.fields.items():
            if key in record.fields:
                _add_new_fields(record.fields[key], child, old_keys)
            elif is_recorded and like.requires(key) and key not in old_keys:
                record.fields[key] = replace(Shape().merge(child), seen=seen, always=seen)
