"""Changes in how the strings at one place are written: their format and their layout."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.chance import chance_gone, chance_new
from mockdrift._core.compare.changes import BECAME, BREAKING, Change, Rule, convert_values
from mockdrift._core.compare.places import Comparison, explain
from mockdrift._core.values.conversions import reformat
from mockdrift._core.values.json import Json
from mockdrift._core.values.key_names import is_id_key, is_time_key
from mockdrift._core.values.layouts import labels_of, words_of
from mockdrift._core.values.paths import last_key
from mockdrift._core.values.string_formats import FORMATS, date_order, format_of


def format_changes(place: Comparison) -> Iterator[Change]:
    yield from _other_format(place)
    yield from _other_date_order(place)


def _other_format(place: Comparison) -> Iterator[Change]:
    old, new = place.old.formats, place.new.formats
    if not old or not new:
        return
    recorded = min(sum(old.values()), place.old.counts["string"])
    before = place.before(recorded, recorded)
    total = min(sum(new.values()), place.new.counts["string"])
    now = place.now(min(total, sum(new.get(name, 0) for name in old)), total)
    foreign = new.keys() - old.keys() - _known_beside(place, old)
    families = {FORMATS[name].family for name in old}
    if not foreign or len(families) > 1:
        return
    family, arrivals = families.pop(), {FORMATS[name].family for name in foreign}
    witnesses = [p for p in place.pairs if is_written(p.old, old) and is_written(p.new, foreign)]
    pairs = place.pair_factor(witnesses)
    if not now.hits:
        noise = _format_prior(family, arrivals, len(old)) * chance_gone(before, now.total)
        if (is_time_key if family == "time" else is_id_key)(last_key(place.path)):
            noise *= priors.NAMED_FOR_FORMAT
        elif {family, *arrivals} == {"numeric", "id"}:
            return  # A version or a hash is all digits now and then.
    elif family == "time" and arrivals == {"time"} and len(old) == 1:
        strays = place.now(min(total, sum(new[name] for name in foreign)), total)
        noise = priors.STRAY_TIME_FORMAT * chance_new(before.total, strays)
    else:
        return
    yield from place.change(
        FORMAT_CHANGED,
        noise * pairs,
        before=describe_formats(old),
        after=describe_formats(foreign),
        evidence=explain(before, now, pairs, describe_formats(old)),
        holds=partial(is_written, formats=tuple(old)),
        remains=now.ratio,
    )


def _other_date_order(place: Comparison) -> Iterator[Change]:
    old, new = place.old.counts, place.new.counts
    for was, now in (("day", "month"), ("month", "day")):
        if old[f"first:{was}"] and new[f"first:{now}"] and not old[f"first:{now}"]:
            before = place.before(old[f"first:{was}"], old["string:year_last"])
            after = place.now(new[f"first:{was}"], new["string:year_last"])
            yield from place.change(
                FORMAT_CHANGED,
                priors.SURE,
                before=f"a date with the {was} first",
                after=f"a date with the {now} first",
                evidence=explain(before, after, what=f"plainly the {was} first"),
                holds=partial(_is_not_led_by, now),
                remains=after.ratio,
            )


def _is_not_led_by(part: str, value: Json) -> bool:
    return is_written(value, ["year_last"]) and date_order(value) != part


def layout_changes(place: Comparison) -> Iterator[Change]:
    old, new = place.old.labels, place.new.labels
    texts = place.old.counts["string:text"]
    if not old or new is None or not place.new.counts["string:text"]:
        return
    lost = sorted(label for label in old if old[label] == texts and label not in new)
    if not lost:
        return
    before, now = place.before(texts, texts), place.now(0, place.new.counts["string:text"])
    pairs = place.pair_factor(pair for pair in place.pairs if _says_the_same(pair.old, pair.new))
    steady = bool(new) and all(count == place.new.counts["string:text"] for count in new.values())
    yield from place.change(
        LAYOUT_CHANGED,
        (priors.STEADY_LAYOUT if steady else 1.0) * chance_gone(before, now.total) * pairs,
        before=", ".join(lost),
        after=", ".join(sorted(new.keys() - old.keys())) or "none in their place",
        evidence=explain(before, now, pairs),
        holds=lambda value: isinstance(value, str) and not labels_of(value).isdisjoint(lost),
    )


def _says_the_same(old: Json, new: Json) -> bool:
    """Whether a text still has the values that stood under the old labels."""
    if not isinstance(old, str) or not isinstance(new, str) or not labels_of(old):
        return False
    words = words_of(old)
    return len(words & words_of(new)) >= (0.5 if labels_of(new) else 0.9) * len(words)


def _format_prior(family: str, arrivals: set[str], old_formats: int) -> float:
    """Infinite where a difference means nothing, as between words and free text."""
    if family == "time" and arrivals == {"time"} and old_formats == 1:
        return priors.SURE
    return min(
        priors.LEAVES_FAMILY.get(family, math.inf),
        priors.JOINS_FAMILY.get(min(arrivals), math.inf) if len(arrivals) == 1 else math.inf,
        priors.ID_STYLE if {family, *arrivals} == {"id"} else math.inf,
    )


def _known_beside(place: Comparison, formats: Iterable[str]) -> set[str]:
    """The formats that other evidence shows side by side with these."""
    known = (shape.formats for shape in place.known)
    return {name for seen in known if not seen.keys().isdisjoint(formats) for name in seen}


def is_written(value: Json, formats: Iterable[str]) -> bool:
    return isinstance(value, str) and format_of(value) in formats


def describe_formats(formats: Iterable[str]) -> str:
    return " or ".join(FORMATS[name].described for name in sorted(formats))


# fmt: off
FORMAT_CHANGED = Rule("format-changed", BREAKING, BECAME,
    "Strings are written another way: a timestamp lost its time or zone, a date changed its "
    "order, a numeric id became a UUID, JSON text became prose.",
    "Free text differs, a string is empty, or only the precision or the offset of a "
    "timestamp differs.",
    detect=format_changes, repair=partial(convert_values, reformat), is_about_wording=True)
LAYOUT_CHANGED = Rule("layout-changed", BREAKING, "had the labels {before}, now has {after}",
    "Laid-out text lost labels that all recordings have: those of `Label: value` or "
    "`key=value`, a CSV or Markdown header, XML elements, or the keys of JSON after "
    "a heading.",
    "Only the values differ, labels were added, or the text is prose.",
    detect=layout_changes, is_about_wording=True)
# fmt: on
