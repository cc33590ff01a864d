"""Changes in the unit of the numbers at one place."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.chance import chance_gone
from mockdrift._core.compare.changes import BECAME, BREAKING, WARNING, Change, Fresh, Rule
from mockdrift._core.compare.places import Comparison, explain
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.conversions import rescale
from mockdrift._core.values.json import Json, kind_of
from mockdrift._core.values.key_names import is_time_key
from mockdrift._core.values.paths import last_key
from mockdrift._core.values.string_formats import EPOCHS, epoch_unit, quoted_epoch_unit

_DECIMAL = [Fraction(10) ** power for power in (-6, -3, -2, 2, 3, 6)]
_OTHER = [Fraction(-1), *(Fraction(n) ** power for n in (60, 1024, 3600) for power in (1, -1))]


def unit_changes(place: Comparison) -> Iterator[Change]:
    """At most one change: the first of these that the evidence bears."""
    if not (place.old.counts["number"] or place.old.counts["string:numeric"]):
        return
    for detector in (_epoch, _same_record_scaled, _minor_units):
        if changes := list(detector(place)):
            yield from changes
            return


def _epoch(place: Comparison) -> Iterator[Change]:
    prefix, kind = ("number", "number") if place.old.counts["number"] else ("quoted", "string")
    old, new = (_units(shape, prefix) for shape in (place.old, place.new))
    foreign = new.keys() - old.keys()
    if len(old) != 1 or len(foreign) != 1:
        return
    (was,), (unit,) = old, foreign
    totals = place.old.counts[kind], place.new.counts[kind]
    before, now = place.before(old[was], totals[0]), place.now(new.get(was, 0), totals[1])
    # An id or a size may pass for a time, but hardly all of them on both sides.
    if (old[was], new[unit]) != totals and not is_time_key(last_key(place.path)):
        return
    yield from place.change(
        UNIT_CHANGED,
        priors.SURE,
        before=f"a time in {was}",
        after=f"a time in {unit}",
        evidence=explain(before, now, what=was),
        holds=partial(_is_time_in, was),
        factor=Fraction(EPOCHS[unit], EPOCHS[was]),
        remains=now.ratio,
    )


def _is_time_in(unit: str, value: Json) -> bool:
    return _epoch_of(value) == unit


def _same_record_scaled(place: Comparison) -> Iterator[Change]:
    pairs = [pair for pair in place.pairs if _is_amount(pair.old) and _is_amount(pair.new)]
    ratios = [pair.new / pair.old for pair in pairs]
    if not ratios or ratios[0] == 1:
        return
    error, factor = min((max(abs(r / f - 1) for r in ratios), f) for f in _DECIMAL + _OTHER)
    # 1 that became 100 may be a count. 12.5 that became 1250, or two such at once, is not.
    digits = {f"{abs(pair.old):.6e}".split("e")[0].strip("0.") for pair in pairs}
    exact = error < 1e-6 and (len(digits) > 1 or (factor in _DECIMAL and len(min(digits)) > 1))
    if not exact and (error > priors.NEAR_FACTOR or factor not in _DECIMAL):
        return
    yield from place.change(
        UNIT_CHANGED,
        priors.SURE
        if exact
        else priors.NEAR_FACTOR_PER_PAIR ** len(pairs) * place.pair_factor(pairs),
        BREAKING if exact else WARNING,
        before="in one unit",
        after=("" if exact else "about ") + _times(factor),
        evidence=f"in {len(pairs)} of {len(pairs)} values for the same arguments",
        holds=_is_amount,
        factor=factor if exact else None,
    )


def _minor_units(place: Comparison) -> Iterator[Change]:
    """Amounts with fractions became whole and a hundred times as large, or the reverse."""
    old, new = place.old, place.new
    major, minor = (old, new) if old.counts["number:fraction"] else (new, old)
    if minor.counts["number:fraction"] or major.counts["number:fraction"] * 2 < major.seen:
        return
    if (
        not minor.magnitudes
        or not major.magnitudes
        or min(minor.magnitudes) <= min(major.magnitudes)
    ):
        return
    if max(minor.magnitudes) < max(major.magnitudes) + 2:
        return
    before, now = place.before(old.seen, old.seen), place.now(0, new.seen)
    small, large = "small and fractional", "large and whole"
    was, became = (small, large) if major is old else (large, small)
    yield from place.change(
        UNIT_CHANGED,
        priors.MINOR_UNITS * chance_gone(before, now.total),
        WARNING,
        before=was,
        after=f"{became}, as between dollars and cents",
        evidence=explain(before, now, what=was),
        holds=_is_amount,
    )


def _units(shape: Shape, prefix: str) -> dict[str, int]:
    return {unit: n for unit in EPOCHS if (n := shape.counts[f"{prefix}:{unit}"])}


def _epoch_of(value: Json) -> str | None:
    if isinstance(value, str):
        return quoted_epoch_unit(value)
    return epoch_unit(value) if _is_amount(value) else None


def _is_amount(value: Json) -> bool:
    return kind_of(value) == "number" and 1e-100 < abs(value) < 1e100


def _times(factor: Fraction) -> str:
    if factor < 0:
        return "of the other sign"
    return f"{int(max(factor, 1 / factor)):,} times {'larger' if factor > 1 else 'smaller'}"


def _repair_unit(result: Json, change: Change, fresh: Fresh) -> Json:
    samples = fresh.at(change.path)
    return change.edit(result, lambda old: rescale(old, change.factor, samples))


# fmt: off
UNIT_CHANGED = Rule("unit-changed", BREAKING, BECAME,
    "Epoch times changed their unit, or the same record's number is 100, 1,000 or a million "
    "times larger or smaller; or in several records 60, 1,024 or 3,600 times, or of the other "
    "sign. A factor that is only close to one of the first three gives a warning.",
    "Numbers merely grew or shrank.",
    detect=unit_changes, repair=_repair_unit)
# fmt: on
