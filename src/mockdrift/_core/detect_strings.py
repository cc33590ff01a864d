"""Changes in how the strings at one place are written: format, vocabulary and layout."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from mockdrift._core.chance import SURE, appeared, vanished
from mockdrift._core.changes import Change
from mockdrift._core.paths import last_key
from mockdrift._core.places import Place, grounds, is_close
from mockdrift._core.rules import Severity
from mockdrift._core.shapes import Shape
from mockdrift._core.traits import (
    FORMATS,
    folded,
    format_of,
    is_id_key,
    is_tag_key,
    is_time_key,
    labels_of,
)
from mockdrift._core.values import Json

# How often an unchanged field that was seen in one of these families turns out to hold others.
_FAMILY_PRIORS = {
    "time": 0.2,
    "uuid": 0.05,
    "json": 0.02,
    "numeric": 0.3,
    "url": 0.5,
    "money": 0.1,
    "boolean": 0.1,
    "email": 0.3,
}
# The same, for a field that held anything else and now keeps to one of these.
_ARRIVAL_PRIORS = {"uuid": 0.05, "html": 0.02, "time": 0.2, "json": 0.1, "numeric": 0.3}
_ID_STYLE_PRIOR = 0.3
_NAMED_FOR_IT = 0.1
"""A field that is named as a time or an id was not in that format by accident."""
_CASE_PRIOR = 0.03
_MANY_PER_WORD = 10


def format_changes(place: Place) -> Iterator[Change]:
    old, new = _formats(place.old), _formats(place.new)
    if not old or not new:
        return
    before = place.before(*[min(sum(old.values()), place.old.traits["string"])] * 2)
    total = min(sum(new.values()), place.new.traits["string"])
    now = place.now(min(total, sum(new.get(name, 0) for name in old)), total)
    foreign = new.keys() - old.keys() - _known_beside(place, old)
    families = {FORMATS[name].family for name in old}
    if not foreign or len(families) > 1:
        return
    family, arrivals = families.pop(), {FORMATS[name].family for name in foreign}
    witnesses = [
        pair
        for pair in place.pairs
        if _written(pair.old, old.keys()) and _written(pair.new, foreign)
    ]
    pairs = place.vouched(witnesses)
    if not now.hits:
        doubt = _format_prior(family, arrivals, len(old)) * vanished(before, now.total)
        if (is_time_key if family == "time" else is_id_key)(last_key(place.path)):
            doubt *= _NAMED_FOR_IT
    elif family == "time" and arrivals == {"time"} and len(old) == 1:
        strays = place.now(min(total, sum(new[name] for name in foreign)), total)
        doubt = 0.005 * appeared(before.total, strays)
    else:
        return
    yield from place.change(
        "format-changed",
        doubt * pairs,
        before=_described(old),
        after=_described(foreign),
        evidence=grounds(before, now, pairs, _described(old)),
        holds=lambda value: _written(value, old.keys()),
        remains=now.ratio,
    )


def word_changes(place: Place) -> Iterator[Change]:
    """At most one change: the first of these that the evidence bears."""
    for detector in (_respelled, _recased, _retagged, _dropped):
        if changes := list(detector(place)):
            yield from changes
            return


def layout_changes(place: Place) -> Iterator[Change]:
    old, new = place.old.labels, place.new.labels
    texts = place.old.traits["string:text"]
    if not old or new is None or not place.new.traits["string:text"]:
        return
    lost = sorted(label for label in old if old[label] == texts and label not in new)
    if not lost:
        return
    before, now = place.before(texts, texts), place.now(0, place.new.traits["string:text"])
    pairs = place.vouched(
        pair
        for pair in place.pairs
        if isinstance(pair.old, str) and isinstance(pair.new, str) and labels_of(pair.old)
    )
    # Text that keeps a layout on both sides is a program's; other text may be anyone's.
    steady = bool(new) and all(count == place.new.traits["string:text"] for count in new.values())
    yield from place.change(
        "layout-changed",
        (0.02 if steady else 1.0) * vanished(before, now.total) * pairs,
        before=", ".join(lost),
        after=", ".join(sorted(new.keys() - old.keys())) or "none in their place",
        evidence=grounds(before, now, pairs),
        holds=lambda value: isinstance(value, str) and not labels_of(value).isdisjoint(lost),
    )


def is_respelling(old: str, new: str) -> bool:
    """Whether two words differ only in case and separators, or as canceled and cancelled do."""
    ours, theirs = (re.split(r"[._-]", word.casefold())[-1] for word in (old, new))
    old, new = folded(old), folded(new)
    alike = len(ours) > 5 and ours[:4] == theirs[:4]
    return old == new or (alike and SequenceMatcher(None, old, new).ratio() > 0.92)


def _respelled(place: Place) -> Iterator[Change]:
    old, new = place.old.words or Counter(), place.new.words or Counter()
    spellings = {
        word: other
        for word in sorted(old)
        for other in sorted(new)
        if word not in new and other not in old and is_respelling(word, other)
    }
    if not spellings:
        return
    seen = min(place.old.seen, sum(old[word] for word in spellings))
    before, now = place.before(seen, place.old.seen), place.now(0, place.new.seen)
    pairs = place.vouched(
        p for p in place.pairs if isinstance(p.old, str) and spellings.get(p.old, p) == p.new
    )
    word = next(iter(spellings))
    formats = _formats(place.new)
    # A plain word is in every lower-case style, so it may stay as it was when the style changes.
    styles = {format_of(word) for word in old} - ({"lower"} - set(map(format_of, spellings)))
    restyled = styles.isdisjoint(formats) and len(spellings) * 2 >= min(len(old), len(new))
    enum = all(FORMATS[name].family == "word" for name in formats)
    yield from place.change(
        "enum-respelled",
        (0.002 if restyled and enum else 0.5) * vanished(before, now.total) * pairs,
        before=f'"{word}"',
        after=f'"{spellings[word]}"',
        evidence=grounds(before, now, pairs, "the old spelling"),
        holds=lambda value: (
            isinstance(value, str) and (value in spellings or _out_of_style(value, place.new))
        ),
    )


def _recased(place: Place) -> Iterator[Change]:
    """The words are others, but all of them are in another case than any before."""
    old, new = _formats(place.old), _formats(place.new)
    if not old or not new or any(FORMATS[name].family != "word" for name in old | new):
        return
    if {_case(name) for name in old} & {_case(name) for name in new} or not place.new.words:
        return
    before, now = place.before(place.old.seen, place.old.seen), place.now(0, place.new.seen)
    repeats = len(place.new.words) * 2 <= place.new.words.total()
    yield from place.change(
        "enum-respelled",
        (_CASE_PRIOR if repeats else 1.0) * vanished(before, now.total),
        before=_described(old),
        after=_described(new),
        evidence=grounds(before, now, what=_described(old)),
        holds=lambda value: _written(value, old.keys()),
    )


def _retagged(place: Place) -> Iterator[Change]:
    key = last_key(place.path)
    in_error = place.path[:1] == ("error",)
    if not (is_tag_key(key) or (in_error and folded(key).endswith("code"))):
        return
    old, new = place.old.words or Counter(), place.new.words
    witnesses = [
        pair
        for pair in place.pairs
        if isinstance(pair.old, str) and isinstance(pair.new, str) and new is not None
        if pair.old in old and pair.old not in new and pair.new in new
    ]
    if witnesses := [pair for pair in witnesses if is_close(place.vouched([pair]))]:
        words, best = {pair.old for pair in witnesses}, witnesses[0]
        before, now = place.before(old[best.old], place.old.seen), place.now(0, place.new.seen)
        yield from place.change(
            "tag-changed",
            (0.3 if best.new in old else 0.05) * place.vouched(witnesses),
            before=f'"{best.old}"',
            after=f'"{best.new}"',
            evidence=grounds(before, now, SURE, f'"{best.old}"'),
            holds=lambda value: isinstance(value, str) and value in words,
        )


def _dropped(place: Place) -> Iterator[Change]:
    old, new = place.old.words, place.new.words
    if not old or not new or place.results[1] < _MANY_PER_WORD * max(len(new), 5):
        return
    if any(FORMATS[name].family != "word" for name in _formats(place.new)):
        return
    if lost := sorted(old.keys() - new.keys()):
        seen = min(place.old.seen, sum(old[word] for word in lost))
        before, now = place.before(seen, place.old.seen), place.now(0, place.new.seen)
        yield from place.change(
            "value-gone",
            vanished(before, now.total),
            Severity.WARNING,
            before=" or ".join(f'"{word}"' for word in lost),
            evidence=grounds(before, now),
            holds=lambda value: value in lost,
        )


def _format_prior(family: str, arrivals: set[str], old_formats: int) -> float:
    """Infinite where a difference means nothing, as between words and free text."""
    if family == "time" and arrivals == {"time"}:
        return SURE if old_formats == 1 else _FAMILY_PRIORS[family]
    priors = [_FAMILY_PRIORS.get(family, float("inf"))]
    if len(arrivals) == 1:
        priors.append(_ARRIVAL_PRIORS.get(min(arrivals), float("inf")))
        priors += [_ID_STYLE_PRIOR] * (family == "id" and arrivals == {"id"})
    return min(priors)


def _known_beside(place: Place, formats: Iterable[str]) -> set[str]:
    """The formats that other evidence shows side by side with these."""
    known = map(_formats, place.known)
    return {name for seen in known if not seen.keys().isdisjoint(formats) for name in seen}


def _formats(shape: Shape) -> dict[str, int]:
    """The count of each format that says something."""
    rows = (row for row in FORMATS.values() if row.family != "blank")
    return {row.name: n for row in rows if (n := shape.traits.get(f"string:{row.name}"))}


def _written(value: Json, formats: Iterable[str]) -> bool:
    return isinstance(value, str) and format_of(value) in formats


def _described(formats: Iterable[str]) -> str:
    return " or ".join(FORMATS[name].described for name in sorted(formats))


def _case(name: str) -> str:
    return "upper" if name.startswith("upper") else "title" if name == "title" else "lower"


def _out_of_style(word: str, shape: Shape) -> bool:
    name = format_of(word)
    return FORMATS[name].family == "word" and _case(name) not in map(_case, _formats(shape))
