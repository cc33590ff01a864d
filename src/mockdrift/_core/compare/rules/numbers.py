"""Changes in the unit of the numbers at one place."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.changes import BECAME, BREAKING, WARNING, Change, Fresh, Rule
from mockdrift._core.compare.places import Comparison, first_of
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.conversions import rescale
from mockdrift._core.values.json import Json, kind_of
from mockdrift._core.values.key_names import is_time_key
from mockdrift._core.values.paths import last_key
from mockdrift._core.values.string_formats import EPOCHS, epoch_unit, quoted_epoch_unit

_DECIMAL = [Fraction(10) ** power for power in (-6, -3, -2, 2, 3, 6)]
_OTHER = [Fraction(-1), *(Fraction(n) ** power for n in (60, 1024, 3600) for power in (1, -1))]


def unit_changes(place: Comparison) -> list[Change]:
    has_numbers = place.old.counts["number"] or place.old.counts["string:numeric"]
    return first_of(place, _epoch, _same_record_scaled, _minor_units) if has_numbers else []


def _epoch(place: Comparison) -> Iterator[Change]:
    prefix, kind = ("number", "number") if place.old.counts["number"] else ("quoted", "string")
    old, new = (_units(shape, prefix) for shape in (place.old, place.new))
    foreign = new.keys() - old.keys()
    if len(old) != 1 or len(foreign) != 1:
        return
    (was,), (unit,) = old, foreign
    totals = place.old.counts[kind], place.new.counts[kind]
    # An id or a size may pass for a time, but hardly all of them on both sides.
    if (old[was], new[unit]) != totals and not is_time_key(last_key(place.path)):
        return
    yield from place.change(
        UNIT_CHANGED,
        priors.SURE,
        place.contrast((old[was], totals[0]), (new.get(was, 0), totals[1]), was),
        before=f"a time in {was}",
        after=f"a time in {unit}",
        holds=partial(_is_time_in, was),
        factor=Fraction(EPOCHS[unit], EPOCHS[was]),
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
    evidence = f"in {len(pairs)} of {len(pairs)} values for the same arguments"
    change = partial(
        place.change, UNIT_CHANGED, seen=evidence, before="in one unit", holds=_is_amount
    )
    if exact:
        yield from change(priors.SURE, after=_times(factor), factor=factor)
    elif error <= priors.NEAR_FACTOR and factor in _DECIMAL:
        noise = priors.NEAR_FACTOR_PER_PAIR ** len(pairs) * place.gone(0, pairs=pairs).pair_factor
        yield from change(noise, worst=WARNING, after=f"about {_times(factor)}")


def _minor_units(place: Comparison) -> Iterator[Change]:
    """Amounts with fractions became whole and a hundred times as large, or the reverse."""
    old, new = place.old, place.new
    major, minor = (old, new) if old.counts["number:fraction"] else (new, old)
    if minor.counts["number:fraction"] or major.counts["number:fraction"] * 2 < major.seen:
        return
    small, large = major.magnitudes, minor.magnitudes
    if small and large and min(large) > min(small) and max(large) >= max(small) + 2:
        was, now = ("small and fractional", "large and whole")[:: 1 if major is old else -1]
        seen, now = place.gone(old.seen, was), f"{now}, as between dollars and cents"
        noise = priors.MINOR_UNITS * seen.chance
        yield from place.change(
            UNIT_CHANGED, noise, seen, WARNING, before=was, after=now, holds=_is_amount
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
