"""Changes in how the strings at one place are written: their format and their layout."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.chance import Frequency, chance_new
from mockdrift._core.compare.changes import BECAME, BREAKING, Change, Rule, convert_values
from mockdrift._core.compare.places import Comparison
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.conversions import reformat
from mockdrift._core.values.json import Json
from mockdrift._core.values.key_names import is_id_key, is_time_key
from mockdrift._core.values.layouts import UNDER, labels_of, words_of
from mockdrift._core.values.paths import last_key
from mockdrift._core.values.string_formats import FORMATS, date_order, format_of


def format_changes(place: Comparison) -> list[Change]:
    return [*_other_format(place), *_other_date_order(place)]


def _other_format(place: Comparison) -> Iterator[Change]:
    old, new = place.old.formats, place.new.formats
    beside = (shape.formats for shape in place.known if old.keys() & shape.formats)
    foreign, families = set(new).difference(old, *beside), {FORMATS[name].family for name in old}
    if not foreign or len(families) != 1:
        return
    family, arrivals = families.pop(), {FORMATS[name].family for name in foreign}
    witnesses = [p for p in place.pairs if is_written(p.old, old) and is_written(p.new, foreign)]
    was, now = describe_formats(old), describe_formats(foreign)
    seen = place.contrast(_share(place.old, old), _share(place.new, old), was, witnesses)
    if not seen.now.hits:
        noise = _format_prior(family, arrivals, len(old)) * seen.chance
        if (is_time_key if family == "time" else is_id_key)(last_key(place.path)):
            noise *= priors.NAMED_FOR_FORMAT
        elif {family, *arrivals} == {"numeric", "id"}:
            return  # A version or a hash is all digits now and then.
    elif family == "time" and arrivals == {"time"} and len(old) == 1:
        strays = _share(place.new, foreign).capped(place.results[1])
        noise = priors.STRAY_TIME_FORMAT * chance_new(seen.before.total, strays)
    else:
        return
    holds = partial(is_written, formats=tuple(old))
    yield from place.change(FORMAT_CHANGED, noise, seen, before=was, after=now, holds=holds)


def _share(shape: Shape, formats: Iterable[str]) -> Frequency:
    total = min(sum(shape.formats.values()), shape.counts["string"])
    return Frequency(min(total, sum(shape.formats.get(name, 0) for name in formats)), total)


def _other_date_order(place: Comparison) -> Iterator[Change]:
    old, new = place.old.counts, place.new.counts
    for was, now in (("day", "month"), ("month", "day")):
        if old[f"first:{was}"] and new[f"first:{now}"] and not old[f"first:{now}"]:
            ours, theirs = ((side[f"first:{was}"], side["string:year_last"]) for side in (old, new))
            seen = place.contrast(ours, theirs, f"plainly the {was} first")
            a, b = (f"a date with the {part} first" for part in (was, now))
            holds = partial(_is_not_led_by, now)
            yield from place.change(
                FORMAT_CHANGED, priors.SURE, seen, before=a, after=b, holds=holds
            )


def _is_not_led_by(part: str, value: Json) -> bool:
    return is_written(value, ["year_last"]) and date_order(value) != part


def layout_changes(place: Comparison) -> Iterator[Change]:
    old, new = place.old.labels, place.new.labels
    texts = place.old.counts["string:text"]
    if not old or new is None or not place.new.counts["string:text"]:
        return
    lost = sorted(label for label in old if old[label] == texts and label not in new)
    if texts == 1:  # One document's headings are its author's, and so may go.
        kept = {label.partition(UNDER)[0] for label in new}
        lost = [label for label in lost if UNDER not in label or label.partition(UNDER)[0] in kept]
    if not lost:
        return
    seen = place.contrast((texts, texts), (0, place.new.counts["string:text"]))
    if any(_says_the_same(pair.old, pair.new) for pair in place.pairs):
        seen = seen._replace(pair_factor=priors.IDENTICAL_PAIR)
    is_steady = set(new.values()) == {place.new.counts["string:text"]}
    yield from place.change(
        LAYOUT_CHANGED,
        (priors.STEADY_LAYOUT if is_steady else 1.0) * seen.chance,
        seen,
        before=", ".join(lost),
        after=", ".join(sorted(new.keys() - old.keys())) or "none in their place",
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
    "`key=value`, a table's header, a CSV's delimiter, XML elements or namespaces, the "
    "kind of block under a Markdown heading, or the keys of JSON after a heading.",
    "Only the values differ, labels were added, or the text is prose.",
    detect=layout_changes, is_about_wording=True)
# fmt: on
