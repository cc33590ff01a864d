"""What can be said of one value or key without keeping it: its format, its unit, its role."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from mockdrift._core.values.paths import Tag
from mockdrift._core.values.secrets import holds_credential, is_stand_in
from mockdrift._core.values.values import JsonObject, opened


class Format(NamedTuple):
    """A way to spell a string. Formats of one family say the same thing in different ways."""

    name: str
    family: str
    described: str
    pattern: str


_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?"
_ZONE = r"(?:Z|[+-]\d\d(?::?\d\d)?)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_THEN_CLOCK = r"(?:,? (?:at )?\d\d?:\d\d.{0,20})?"

# The first pattern that matches the whole string names its format.
FORMATS = {
    row.name: row
    for row in (
        Format("empty", "blank", "empty", r"\s*"),
        Format("datetime", "time", "an ISO timestamp", f"{_DAY}T{_CLOCK}{_ZONE}"),
        Format("local_datetime", "time", "an ISO timestamp with no zone", f"{_DAY}T{_CLOCK}"),
        Format(
            "spaced_datetime", "time", "a date, a space and a time", f"{_DAY} {_CLOCK}.{{0,10}}"
        ),
        Format("date", "time", "an ISO date", _DAY),
        Format("clock", "time", "a time of day", f"{_CLOCK}{_ZONE}?"),
        Format(
            "year_first", "time", "a date like 2027/01/31", rf"\d{{4}}/\d\d?/\d\d?{_THEN_CLOCK}"
        ),
        Format(
            "year_last",
            "time",
            "a date with the year last",
            rf"\d\d?[/.-]\d\d?[/.-](?:19|20)\d\d{_THEN_CLOCK}",
        ),
        Format(
            "written_date",
            "time",
            "a date with the month's name",
            rf"(?:[A-Z][a-z]+,? )?(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{4}}{_THEN_CLOCK}",
        ),
        Format("duration", "time", "an ISO duration", r"P(?=.*\d)(?:\d+[YMWD])*(?:T[\d.HMS]+)?"),
        Format("uuid", "uuid", "a UUID", r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
        Format("numeric", "numeric", "a number in quotes", r"-?\d+(?:\.\d+)?(?:[eE][+-]\d+)?"),
        Format(
            "money", "money", "an amount with its currency", r"-?[$€£¥] ?[\d.,]+|[\d.,]+ [A-Z]{3}"
        ),
        Format("version", "id", "a version", r"v?\d+(?:\.\d+){2,}\S*"),
        Format("boolean", "boolean", "a boolean in quotes", r"true|false"),
        Format("url", "url", "a URL", r"[a-z][a-z0-9+]{1,15}://\S*"),
        Format("email", "email", "an e-mail address", r"[\w.+-]{1,64}@[\w.-]+"),
        Format("html", "html", "an HTML page", r"(?is:\s*<(?:!doctype html|html).*)"),
        Format("lower", "word", "lower case", r"[a-z]+"),
        Format("snake", "word", "snake_case", r"[a-z]+(?:_[a-z]+)+"),
        Format("kebab", "word", "kebab-case", r"[a-z]+(?:-[a-z]+)+"),
        Format("dotted", "word", "dotted.case", r"[a-z]+(?:[._][a-z]+)+"),
        Format("upper", "word", "UPPER CASE", r"[A-Z]+"),
        Format("upper_snake", "word", "UPPER_SNAKE_CASE", r"[A-Z]+(?:_[A-Z]+)+"),
        Format("upper_kebab", "word", "UPPER-KEBAB-CASE", r"[A-Z]+(?:-[A-Z]+)+"),
        Format("camel", "word", "camelCase", r"[a-z]+[A-Z][A-Za-z]*"),
        Format("title", "word", "TitleCase", r"[A-Z][A-Za-z]+"),
        Format("prefixed_id", "id", "an id with a prefix", r"#?[A-Za-z]{1,12}[_-](?=.*\d)[\w-]+"),
        Format("token", "id", "an id of letters and digits", r"(?=.*\d)[A-Za-z0-9]+"),
        Format("json", "json", "JSON text", r"(?!)"),
        Format("redacted", "blank", "redacted", r"(?!)"),
        Format("text", "text", "free text", r"(?s:.*)"),
    )
}


def _one_of(rows: Iterable[Format]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{row.name}>{row.pattern})" for row in rows), re.ASCII)


_FORMAT = _one_of(FORMATS.values())
_WITH_SPACES = _one_of(
    row for row in FORMATS.values() if row.family in ("blank", "time", "money", "html", "text")
)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_DIGITS_MATTER = re.compile(r"\s*[\[{]|00?[/.-]00?[/.-]0000")
_SHORT = 80
_ENOUGH = 2**16
"""So many characters tell the format of any longer string."""

# The years 2001 to 2039, in each unit.
EPOCHS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
EPOCH_START, _EPOCH_END = 10**9, 22 * 10**8

TAG_KEYS = ("type", "__typename", "@type", "_type", "kind", "event", "object", "role")
_TAG_SUFFIX = re.compile(r"(?:^|[_@-])(?i:type|kind)$|[a-z](?:Type|Kind)$")
_TAG_WORD = re.compile(r"[A-Za-z][A-Za-z_.:#/-]{0,46}\d{0,2}")
_PAGING_KEY = re.compile(
    r"(?:next|prev|previous)(?:page|continuation)?(?:token|cursor|marker|link|url|uri|offset)?"
    r"|(?:end|continuation|page)(?:cursor|token)|cursor|lastevaluatedkey"
)
_SEPARATORS = re.compile(r"[\W_]+")
_ID_KEY = re.compile(r"(?:^|[_-])(?i:ids?|uu?id)$|[a-z]I[dD]s?$")
_TIME_KEY = re.compile(
    r"(?i:time|date|stamp|epoch|creat|updat|expir|start|since|^end|^ts$|_at$)|At$"
)
_MILESTONE_KEY = re.compile(
    r"(?i:(?<!creat)(?<!updat)(?<!modifi)ed)(?:_at|_on|At|On)$|(?i:^last_?[a-z]+ed$)(?<!ified)"
)
_DATA_KEY = re.compile(
    r"""^[\d.:+-]+$ | \d{4} | (?i:[0-9a-f]{8}-[0-9a-f]{4}-)
      | ^[A-Za-z]{1,12}[-\#]\d{2,}$ | ^[A-Z]{1,4}[-_]?\d+$
      | ^(?=(?:\D*\d){3})\w{12,}$ | ^[~.]{0,2}/ | ://
      | ^[\w-]+(?:\.[\w-]+)+/ | ^[\w.+-]+@[\w-]+\. | ^.{65}""",
    re.VERBOSE | re.DOTALL,
)


def format_of(text: str) -> str:
    """The name of the string's row in `FORMATS`."""
    return _short_format(text) if len(text) <= _SHORT else _format(text)


def formats_of(texts: Iterable[str]) -> dict[str, str]:
    """The format of each. Ids, times and amounts differ only in digits, and are matched once."""
    return {
        text: (len(text) <= _SHORT and text.isascii() and _zeroed(text.encode().translate(_ZEROS)))
        or _format(text)
        for text in texts
    }


@lru_cache(maxsize=2**14)
def _zeroed(outline: bytes) -> str | None:
    """The format of all strings that are this one but for their digits, if they have just one."""
    text = outline.decode()
    return None if _DIGITS_MATTER.match(text) or "REDACTED" in text else _format(text)


def _format(text: str) -> str:
    if opened(text) is not text:
        return "json"
    match = (_WITH_SPACES if " " in text else _FORMAT).fullmatch(text, 0, _ENOUGH)
    name = str(match and match.lastgroup)
    return "redacted" if "REDACTED" in text and is_stand_in(text) else name


_short_format = lru_cache(maxsize=2**14)(_format)


def epoch_unit(number: float) -> str | None:
    """The unit in which a number would be a recent moment."""
    return next((u for u, n in EPOCHS.items() if EPOCH_START * n <= number < _EPOCH_END * n), None)


def is_volatile(text: str) -> bool:
    """Whether a string is a time or a UUID, which may well differ from one call to the next."""
    return bool(quoted_epoch_unit(text)) or FORMATS[format_of(text)].family in ("time", "uuid")


def date_order(text: str) -> str | None:
    """For a date with the year last: which part comes first, if its numbers tell."""
    first, second = map(int, re.split(r"[/.-]", text)[:2])
    return "day" if first > 12 else "month" if second > 12 else None


def quoted_epoch_unit(text: str) -> str | None:
    return epoch_unit(int(text)) if text.isdecimal() and len(text) < 20 else None


def folded(word: str) -> str:
    """A word or key less its case and separators."""
    return (word if word.isalnum() else _SEPARATORS.sub("", word)).casefold()


@lru_cache(maxsize=2**12)
def is_data_key(key: str) -> bool:
    """Whether a key is an id, a date, a path or the like, and so no name that code would read."""
    return bool(_DATA_KEY.search(key)) or holds_credential(key)


def is_id_key(key: str) -> bool:
    return bool(_ID_KEY.search(key))


def is_state_key(key: str) -> bool:
    return key.lower().endswith(("status", "state", "phase"))


def is_time_key(key: str) -> bool:
    return bool(_TIME_KEY.search(key))


@lru_cache(maxsize=2**12)
def is_milestone_key(key: str) -> bool:
    """Whether a key gives the time of something that may not have happened, as `closed_at` does."""
    return bool(_MILESTONE_KEY.search(key))


@lru_cache(maxsize=2**12)
def is_paging_key(key: str) -> bool:
    """Whether a key points to another page, and so is absent or null on the last."""
    return bool(_PAGING_KEY.fullmatch(folded(key)))


@lru_cache(maxsize=2**12)
def is_tag_key(key: str) -> bool:
    return key in TAG_KEYS or bool(_TAG_SUFFIX.search(key))


def tag_keys(keys: Iterable[str]) -> list[str]:
    """The keys that by convention say which variant an object is, the likeliest first."""
    if not (found := set(filter(is_tag_key, keys))):
        return []
    return [*(key for key in TAG_KEYS if key in found), *sorted(found.difference(TAG_KEYS))]


def tag_of(record: JsonObject) -> Tag | None:
    """Which variant an object says that it is."""
    for key in tag_keys(record):
        if isinstance(word := record[key], str) and is_tag_word(word):
            return Tag(key, word)
    return None


@lru_cache(maxsize=2**12)
def is_tag_word(word: str) -> bool:
    return bool(_TAG_WORD.fullmatch(word)) and not holds_credential(word)


def is_respelling(old: str, new: str) -> bool:
    """Whether two words differ only in case and separators, or as canceled and cancelled do."""
    ours, theirs = _last_part(old), _last_part(new)
    old, new = folded(old), folded(new)
    alike = len(ours) > 5 and ours[:4] == theirs[:4]
    return old == new or (alike and SequenceMatcher(None, old, new).ratio() > 0.92)


def spelling_keys(word: str) -> tuple[str, str]:
    """Two words of which one is a respelling of the other have one of these in common."""
    return folded(word), _last_part(word)[:4]


def _last_part(word: str) -> str:
    return word.casefold().replace("_", ".").replace("-", ".").rpartition(".")[2]
