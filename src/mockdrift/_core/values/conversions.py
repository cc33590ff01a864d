"""One old value, written the way that fresh values are.

Each function takes the value and fresh samples from its place, and raises `CannotRepair` rather
than guess.
"""

import json
import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction

from mockdrift._core.values.json import Json, dump_like, kind_of, parse_nested_json, try_parse
from mockdrift._core.values.key_names import is_respelling
from mockdrift._core.values.string_formats import EPOCHS, FORMATS, epoch_unit, format_of

_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y", "%a, %d %b %Y"),
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f")
_ZONES = ("", "Z", "+00:00", "+0000", " UTC", " GMT")
_LAYOUTS = (
    *_DATES,
    *(d + joint + c + z for d in _DATES for joint in "T " for c in _CLOCKS for z in _ZONES),
)
_ENOUGH_SAMPLES = 50


class CannotRepair(Exception):
    """The recording does not hold what the new shape needs."""


class WouldGuess(CannotRepair):
    """The repair may be right, and nothing shows that it is."""


def retype(value: Json, samples: Sequence[Json]) -> Json:
    samples = [sample for sample in samples if kind_of(sample) not in (kind_of(value), "null")]
    kinds = {kind_of(sample) for sample in samples}
    if kinds == {"string"}:
        return _as_string(value, samples)
    if isinstance(value, str) and kinds == {kind_of(try_parse(value))}:
        return require_same_scale(try_parse(value), samples)
    if isinstance(value, str) and len(units := _units(samples)) == 1:
        return round(_read_moment(value, needs_clock=True).timestamp() * EPOCHS[units.pop()])
    if isinstance(value, bool) and kinds == {"number"} and set(samples) <= {0, 1}:
        return int(value)
    if kinds == {"boolean"} and kind_of(value) == "number" and value in (0, 1):
        return bool(value)
    raise CannotRepair


def reformat(value: str, samples: Sequence[Json]) -> str:
    texts = [sample for sample in samples if isinstance(sample, str) and sample]
    texts = [text for text in texts if format_of(text) != format_of(value)] or texts
    layout = _find_layout(texts)
    return _write_moment(_read_moment(value, needs_clock="%H" in layout), layout, texts[0])


def rescale(value: float | str, factor: Fraction | None, samples: Sequence[Json]) -> Json:
    if not factor:
        raise CannotRepair
    exact = Fraction(str(value)) * factor
    if isinstance(value, str):
        return str(int(exact))
    numbers = _nonzero_numbers(samples)
    whole = all(isinstance(number, int) for number in numbers)

    def distance(candidate: float) -> float:
        ratios = (candidate / number for number in numbers)
        return min((abs(math.log(ratio)) for ratio in ratios if ratio > 0), default=math.inf)

    if isinstance(value, int) == whole and distance(value) < distance(float(exact)):
        raise CannotRepair  # It may be in the new unit already.
    # A time may lose its fraction of a second. An amount may not lose its cents.
    return int(exact) if whole and (exact.denominator == 1 or epoch_unit(value)) else float(exact)


def respell(word: str, samples: Sequence[Json]) -> str:
    words = sorted({s for s in samples if isinstance(s, str) and s != word})
    if match := next((other for other in words if is_respelling(word, other)), None):
        return match
    parts: list[str] = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", word)
    styles = {format_of(other) for other in words}
    joints = {joint for other in words for joint in re.findall(r"[_.-]", other)}
    if len(joints) > 1 or any(FORMATS[style].family != "word" for style in styles):
        raise CannotRepair
    joint: str | None = next(iter(joints or re.findall(r"[_.-]", word)), None)
    if styles == {"title"}:
        return "".join(part.title() for part in parts)
    if "camel" in styles and styles <= {"camel", "lower"}:
        return parts[0].lower() + "".join(part.title() for part in parts[1:])
    if joint or len(parts) == 1:
        for case in (str.upper, str.lower):
            if words and all(case(other) == other for other in words):
                return case((joint or "").join(parts))
    raise CannotRepair


def require_same_scale(value: Json, samples: Sequence[Json]) -> Json:
    """The value, unless it has a fraction where fresh ones are whole and far larger."""
    numbers = _nonzero_numbers(samples)
    if (
        isinstance(value, float)
        and numbers
        and all(isinstance(n, int) and abs(n) > 20 * abs(value) > 0 for n in numbers)
    ):
        raise CannotRepair
    return value


def _as_string(value: Json, samples: Sequence[str]) -> str:
    families = {FORMATS[format_of(sample)].family for sample in samples}
    kind = kind_of(value)
    if (kind, *families) == ("number", "numeric"):
        places = {len(sample.partition(".")[2]) for sample in samples}
        padded = f"{Decimal(str(value)):.{places.pop()}f}"
        return padded if not places and Decimal(padded) == Decimal(str(value)) else str(value)
    if (kind, *families) == ("boolean", "boolean"):
        return json.dumps(value)
    if families == {"json"} and kind == kind_of(parse_nested_json(samples[0])):
        return dump_like(value, samples[0])
    if (kind, *families) == ("number", "time") and (unit := epoch_unit(value)):
        return _write_moment(
            datetime.fromtimestamp(value / EPOCHS[unit], UTC), _find_layout(samples), samples[0]
        )
    raise CannotRepair


def _nonzero_numbers(samples: Sequence[Json]) -> list[float]:
    return [sample for sample in samples if kind_of(sample) == "number" and sample]


def _units(samples: Sequence[Json]) -> set[str]:
    units = {epoch_unit(sample) if kind_of(sample) == "number" else None for sample in samples}
    return set() if None in units else set(filter(None, units))


def _read(text: str, layout: str) -> datetime | None:
    try:
        return datetime.strptime(text, layout)
    except ValueError:
        return None


def _find_layout(samples: Sequence[str]) -> str:
    """The one layout that reads all samples. 01/02/2027 alone does not say which is the month."""
    # Compiling a layout is slow, and its punctuation rules most of them out.
    fitting = [layout for layout in _LAYOUTS if samples and _marks(layout) == _marks(samples[0])]
    for sample in list(dict.fromkeys(samples))[:_ENOUGH_SAMPLES]:
        fitting = [layout for layout in fitting if _read(sample, layout)]
    if len(fitting) != 1:
        raise CannotRepair
    return fitting[0]


def _marks(text: str) -> str:
    return re.sub(r"[^-/.:,+]", "", text)


def _read_moment(text: str, *, needs_clock: bool) -> datetime:
    """A time with no zone is in UTC. A date is no time: midnight would be an invention."""
    try:
        moment, has_clock = datetime.fromisoformat(text), ":" in text
    except ValueError:
        layout = _find_layout([text])
        moment, has_clock = datetime.strptime(text, layout), "%H" in layout
    if needs_clock and not has_clock:
        raise CannotRepair
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _write_moment(moment: datetime, layout: str, sample: str) -> str:
    if layout.endswith(_ZONES[1:]):
        try:
            moment = moment.astimezone(UTC)
        except OverflowError:
            raise CannotRepair from None
    digits = re.search(r":\d\d\.(\d+)", sample)
    fraction = f"{moment.microsecond:06}"[: len(digits[1])] if digits else ""
    # Some platforms do not pad the year 1, which is Go's and .NET's time for "never".
    return moment.strftime(layout.replace("%f", fraction).replace("%Y", f"{moment.year:04}"))
