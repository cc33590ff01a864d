"""Changes in the unit of the numbers at one place."""

import math
from collections.abc import Iterator

from mockdrift._core.chance import SURE, vanished
from mockdrift._core.changes import Change
from mockdrift._core.paths import last_key
from mockdrift._core.places import Place, grounds
from mockdrift._core.rules import Severity
from mockdrift._core.shapes import Shape
from mockdrift._core.traits import EPOCHS, epoch_unit, is_time_key
from mockdrift._core.values import Json, kind_of

_SCALES = (-6, -3, -2, 2, 3, 6)
_NEAR = 0.05
"""In powers of ten: a value may have moved by a tenth while its unit changed."""


def unit_changes(place: Place) -> Iterator[Change]:
    """At most one change: the first of these that the evidence bears."""
    if place.old.traits["number"] and place.new.traits["number"]:
        for detector in (_epoch, _same_record_scaled, _minor_units):
            if changes := list(detector(place)):
                yield from changes
                return


def _epoch(place: Place) -> Iterator[Change]:
    old, new = _units(place.old), _units(place.new)
    foreign = new.keys() - old.keys()
    if len(old) != 1 or len(foreign) != 1:
        return
    (was,), (unit,) = old, foreign
    before = place.before(old[was], place.old.traits["number"])
    now = place.now(new.get(was, 0), place.new.traits["number"])
    # An id or a size may pass for a time, but hardly all of them on both sides.
    throughout = (old[was], new[unit]) == (place.old.traits["number"], place.new.traits["number"])
    if not (throughout or is_time_key(last_key(place.path))):
        return
    yield from place.change(
        "unit-changed",
        SURE,
        before=f"a time in {was}",
        after=f"a time in {unit}",
        evidence=grounds(before, now, what=was),
        holds=lambda value: _is_amount(value) and epoch_unit(value) == was,
        scale=round(math.log10(EPOCHS[unit] / EPOCHS[was])),
        remains=now.ratio,
    )


def _same_record_scaled(place: Place) -> Iterator[Change]:
    pairs = [pair for pair in place.pairs if _is_amount(pair.old) and _is_amount(pair.new)]
    shifts = [math.log10(abs(pair.new)) - math.log10(abs(pair.old)) for pair in pairs]
    if not pairs or (scale := round(shifts[0])) not in _SCALES:
        return
    error = max(abs(shift - scale) for shift in shifts)
    if error > _NEAR:
        return
    # 1 that became 100 may be a count. 12.5 that became 1250, or two such at once, is not.
    digits = {f"{float(min(abs(pair.old), 1e300)):.6e}".split("e")[0].strip("0.") for pair in pairs}
    telling = len(digits) > 1 or len(digits.pop()) > 1
    exact = error < 1e-6 and telling
    yield from place.change(
        "unit-changed",
        SURE if exact else 0.02 ** len(pairs) * place.vouched(pairs),
        Severity.BREAKING if exact else Severity.WARNING,
        before="in one unit",
        after=("" if exact else "about ") + _times(scale),
        evidence=f"by that factor in {len(pairs)} of {len(pairs)} values for the same arguments",
        holds=_is_amount,
        scale=scale if exact else 0,
    )


def _minor_units(place: Place) -> Iterator[Change]:
    """Amounts with fractions became whole and a hundred times as large, or the reverse."""
    old, new = place.old, place.new
    major, minor = (old, new) if old.traits["number:fraction"] else (new, old)
    if minor.traits["number:fraction"] or major.traits["number:fraction"] * 2 < major.seen:
        return
    if not minor.magnitudes or min(minor.magnitudes) <= min(major.magnitudes):
        return
    if max(minor.magnitudes) < max(major.magnitudes) + 2:
        return
    before, now = place.before(old.seen, old.seen), place.now(0, new.seen)
    sizes = ("small and fractional", "large and whole")[:: 1 if major is old else -1]
    yield from place.change(
        "unit-changed",
        0.1 * vanished(before, now.total),
        Severity.WARNING,
        before=sizes[0],
        after=f"{sizes[1]}, as between dollars and cents",
        evidence=grounds(before, now, what=sizes[0]),
        holds=_is_amount,
    )


def _units(shape: Shape) -> dict[str, int]:
    return {unit: n for unit in EPOCHS if (n := shape.traits[f"number:{unit}"])}


def _is_amount(value: Json) -> bool:
    return kind_of(value) == "number" and 0 < abs(value) < math.inf


def _times(scale: int) -> str:
    return f"{10 ** abs(scale):,} times {'larger' if scale > 0 else 'smaller'}"
