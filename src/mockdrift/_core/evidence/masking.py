"""Production values in forms that still serve the judge and the repairs, and hold none of them.

Only what the recordings already say, in any spelling, is left as it is.
"""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.outcomes import judged_value
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.values.json import Json, canonical, dump_like, kind_of, parse_nested_json
from mockdrift._core.values.key_names import is_data_key, is_respelling, spelling_keys, tag_of
from mockdrift._core.values.regex import regex
from mockdrift._core.values.string_formats import (
    EPOCH_START,
    EPOCHS,
    FORMATS,
    epoch_unit,
    format_of,
)

_QUOTED_WORD = regex(r'"([A-Za-z][A-Za-z._-]*)\\*"(?!:)')
_OF_A_LAYOUT = regex(
    r"[TZ]|UTC|GMT|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
    r"[a-z]{0,6}"
)


class Masker:
    """Hides what one tool's recordings do not hold."""

    def __init__(self, recordings: Iterable[Call]) -> None:
        self._words = _words_in(recordings)
        self._spellings = defaultdict(list)
        for word in self._words:
            for key in spelling_keys(word):
                self._spellings[key].append(word)

    def mask_words(self, evidence: Evidence) -> None:
        """Put digests in the place of the unknown words of each vocabulary."""
        _rename_words(evidence, lambda word: word if self._knows(word) else _digest(word))

    def masked_sample(self, call: Call) -> Call:
        """A call with the types, formats and orders of magnitude of this one."""
        error = call.error and Failure(call.error.type, "", self._value(call.error.body))
        return Call(call.tool, {}, self._value(call.result), error, at=call.at)

    def _knows(self, word: str) -> bool:
        if word in self._words or not self._words:
            return word in self._words
        near = (old for key in spelling_keys(word) for old in self._spellings.get(key, ()))
        return any(is_respelling(old, word) for old in near)

    def _value(self, value: Json) -> Json:
        if isinstance(value, dict):
            masked = {
                f"{n:04}" if is_data_key(key) else key: self._value(child)
                for n, (key, child) in enumerate(value.items())
            }
            return masked | {tag.key: tag.word} if (tag := tag_of(value)) else masked
        if isinstance(value, list):
            return list(map(self._value, value))
        if isinstance(value, str):
            return self._text(value)
        return _round_down(value) if kind_of(value) == "number" else value

    def _text(self, text: str) -> str:
        family = FORMATS[format_of(text)].family
        if family == "json":
            return dump_like(self._value(parse_nested_json(text)), text)
        if family == "boolean" or (family == "word" and self._knows(text)):
            return text
        return re.sub(r"\d+|[^\W\d]+", _of_a_time, text) if family == "time" else _blank(text)


def unmask_words(evidence: Evidence) -> None:
    """Put back the words that the paired results hold, since the judge meets them there."""
    words = {_digest(word): word for word in _words_in(evidence.newest.values())}
    if words:
        _rename_words(evidence, lambda word: words.get(word, word))


def _words_in(calls: Iterable[Call]) -> set[str]:
    return set(_QUOTED_WORD.findall(canonical(list(map(judged_value, calls)))))


def _rename_words(evidence: Evidence, rename: Callable[[str], str]) -> None:
    for place in evidence.places():
        if place.words:
            place.words = {rename(word): count for word, count in place.words.items()}


def _digest(word: str) -> str:
    return "#" + hashlib.blake2b(word.encode(), digest_size=8).hexdigest()


def _blank(text: str) -> str:
    for pattern, blank in ((r"[^\0-\x7f]", "é"), ("[a-z]", "a"), ("[A-Z]", "A"), (r"\d", "1")):
        text = re.sub(pattern, blank, text[:200])
    return text


def _of_a_time(part: re.Match[str]) -> str:
    """A year stays a year, and a day that cannot be a month stays so."""
    text = part[0]
    if not (text.isascii() and text.isdecimal()):
        return text if _OF_A_LAYOUT.fullmatch(text) else _blank(text)
    if not text.strip("0"):
        return text
    return "2001" if len(text) == 4 else ("13" if text.zfill(2) > "12" else "1").zfill(len(text))


def _round_down(number: float) -> float:
    """The power of two below a number, or the first moment of its unit of time."""
    if unit := epoch_unit(number):
        return type(number)(EPOCH_START * EPOCHS[unit])
    if not 0 < abs(number) < math.inf:
        return number
    if isinstance(number, int):
        return (1 << number.bit_length() - 1) * (1 if number > 0 else -1)
    return math.copysign(math.ldexp(0.5, math.frexp(number)[1]), number)
