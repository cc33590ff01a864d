"""Changes in the vocabulary of the strings at one place: enums and tags."""

import json
from collections.abc import Iterator
from functools import partial

from mockdrift._core import priors
from mockdrift._core.compare.chance import chance_gone
from mockdrift._core.compare.changes import (
    BECAME,
    BREAKING,
    WARNING,
    Change,
    Fresh,
    Rule,
    convert_values,
)
from mockdrift._core.compare.places import Comparison, explain, is_close
from mockdrift._core.compare.rules.strings import describe_formats, is_written
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.conversions import CannotRepair, respell
from mockdrift._core.values.json import Json
from mockdrift._core.values.key_names import is_respelling, is_tag_key, normalize_key
from mockdrift._core.values.paths import last_key, select
from mockdrift._core.values.string_formats import FORMATS, format_of


def word_changes(place: Comparison) -> Iterator[Change]:
    """At most one change: the first of these that the evidence bears."""
    if not place.old.counts["string"]:
        return
    for detector in (_respelled, _recased, _retagged, _dropped):
        if changes := list(detector(place)):
            yield from changes
            return


def _respelled(place: Comparison) -> Iterator[Change]:
    old, new = place.old.words or {}, place.new.words or {}
    spellings = {
        word: other
        for word in sorted(old.keys() - new.keys())
        for other in sorted(new.keys() - old.keys())
        if is_respelling(word, other)
    }
    if not spellings:
        return
    seen = min(place.old.seen, sum(old[word] for word in spellings))
    before, now = place.before(seen, place.old.seen), place.now(0, place.new.seen)
    pairs = place.pair_factor(
        p for p in place.pairs if isinstance(p.old, str) and (p.old, p.new) in spellings.items()
    )
    word = next(iter(spellings))
    formats = place.new.formats
    # A plain word is in every lower-case style, so it may stay as it was when the style changes.
    styles = {format_of(word) for word in old} - ({"lower"} - set(map(format_of, spellings)))
    restyled = styles.isdisjoint(formats) and len(spellings) * 2 >= min(len(old), len(new))
    enum = all(FORMATS[name].family == "word" for name in formats)
    prior = priors.RESTYLED_ENUM if restyled and enum else priors.RESPELT_WORD
    yield from place.change(
        ENUM_RESPELLED,
        prior * chance_gone(before, now.total) * pairs,
        before=f'"{word}"',
        after=f'"{spellings[word]}"',
        evidence=explain(before, now, pairs, "the old spelling"),
        holds=lambda value: (
            isinstance(value, str) and (value in spellings or _out_of_style(value, place.new))
        ),
    )


def _recased(place: Comparison) -> Iterator[Change]:
    """The words are others, but all of them are in another case than any before."""
    old, new = place.old.formats, place.new.formats
    if not old or not new or any(FORMATS[name].family != "word" for name in old | new):
        return
    if {_case(name) for name in old} & {_case(name) for name in new} or not place.new.words:
        return
    before, now = place.before(place.old.seen, place.old.seen), place.now(0, place.new.seen)
    repeats = len(place.new.words) * 2 <= sum(place.new.words.values())
    yield from place.change(
        ENUM_RESPELLED,
        (priors.RECASED_ENUM if repeats else 1.0) * chance_gone(before, now.total),
        before=describe_formats(old),
        after=describe_formats(new),
        evidence=explain(before, now, what=describe_formats(old)),
        holds=lambda value: is_written(value, old.keys()),
    )


def _retagged(place: Comparison) -> Iterator[Change]:
    key = last_key(place.path)
    in_error = place.path[:1] == ("error",)
    if not (is_tag_key(key) or (in_error and normalize_key(key).endswith("code"))):
        return
    old, new = place.old.words or {}, place.new.words
    witnesses = [
        pair
        for pair in place.pairs
        if isinstance(pair.old, str) and isinstance(pair.new, str) and new is not None
        if pair.old in old and pair.old not in new and pair.new in new
    ]
    if witnesses := [pair for pair in witnesses if is_close(place.pair_factor([pair]))]:
        words, best = {pair.old for pair in witnesses}, witnesses[0]
        before, now = place.before(old[best.old], place.old.seen), place.now(0, place.new.seen)
        yield from place.change(
            TAG_CHANGED,
            (priors.KNOWN_TAG if best.new in old else priors.NEW_TAG)
            * place.pair_factor(witnesses),
            before=f'"{best.old}"',
            after=f'"{best.new}"',
            evidence=explain(before, now, priors.SURE, f'"{best.old}"'),
            holds=lambda value: isinstance(value, str) and value in words,
        )


def _dropped(place: Comparison) -> Iterator[Change]:
    old, new = place.old.words, place.new.words
    if not old or not new or place.results[1] < priors.RESULTS_PER_WORD * max(len(new), 5):
        return
    if any(FORMATS[name].family != "word" for name in place.new.formats):
        return
    if lost := sorted(old.keys() - new.keys()):
        seen = min(place.old.seen, sum(old[word] for word in lost))
        before, now = place.before(seen, place.old.seen), place.now(0, place.new.seen)
        yield from place.change(
            VALUE_GONE,
            chance_gone(before, now.total),
            WARNING,
            before=" or ".join(f'"{word}"' for word in lost),
            evidence=explain(before, now),
            holds=lambda value: value in lost,
        )


def _case(name: str) -> str:
    return "upper" if name.startswith("upper") else "title" if name == "title" else "lower"


def _out_of_style(word: str, shape: Shape) -> bool:
    name = format_of(word)
    return FORMATS[name].family == "word" and _case(name) not in map(_case, shape.formats)


def _repair_tag(result: Json, change: Change, _: Fresh) -> Json:
    """A change may concern several tags, but names the successor of only one."""
    tags = filter(change.holds, select(result, change.path))
    if any(tag != json.loads(change.before) for tag in tags):
        raise CannotRepair
    return change.edit(result, lambda _: json.loads(change.after))


# fmt: off
ENUM_RESPELLED = Rule("enum-respelled", BREAKING, BECAME,
    "The same words come in another case, with other separators, or in another spelling: "
    "in_transit became IN-TRANSIT.",
    "A status moved on to another word.",
    detect=word_changes, repair=partial(convert_values, respell))
TAG_CHANGED = Rule("tag-changed", BREAKING, BECAME,
    "The same record came back with another `type`, `kind` or error code, and the old one "
    "is seen no more.",
    "Another record has another tag.",
    detect=word_changes, repair=_repair_tag, repairs_last=True, needs_same_rows=True)
VALUE_GONE = Rule("value-gone", WARNING, "is never {before} any more",
    "A field keeps to a few words over many results, and a recorded word is not among them; "
    "or several records came back, each with a new word for its old one.",
    "There are few results, the field has many different values, or a status moved on.",
    "Find out whether the tool still returns this value. If not, record the scenario again.",
    detect=word_changes, is_about_wording=True, refreshable=False)
# fmt: on
