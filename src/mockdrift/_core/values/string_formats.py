"""How a string is written, and in which unit a number would be a time."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from mockdrift._core.values.json import parse_nested_json
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import is_stand_in


class StringFormat(NamedTuple):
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
        StringFormat("empty", "blank", "empty", r"\s*"),
        StringFormat("datetime", "time", "an ISO timestamp", f"{_DAY}T{_CLOCK}{_ZONE}"),
        StringFormat("local_datetime", "time", "an ISO timestamp with no zone", f"{_DAY}T{_CLOCK}"),
        StringFormat(
            "spaced_datetime", "time", "a date, a space and a time", f"{_DAY} {_CLOCK}.{{0,10}}"
        ),
        StringFormat("date", "time", "an ISO date", _DAY),
        StringFormat("clock", "time", "a time of day", f"{_CLOCK}{_ZONE}?"),
        StringFormat(
            "year_first", "time", "a date like 2027/01/31", rf"\d{{4}}/\d\d?/\d\d?{_THEN_CLOCK}"
        ),
        StringFormat(
            "year_last",
            "time",
            "a date with the year last",
            rf"\d\d?[/.-]\d\d?[/.-](?:19|20)\d\d{_THEN_CLOCK}",
        ),
        StringFormat(
            "written_date",
            "time",
            "a date with the month's name",
            rf"(?:[A-Z][a-z]+,? )?(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{4}}{_THEN_CLOCK}",
        ),
        StringFormat(
            "duration", "time", "an ISO duration", r"P(?=.*\d)(?:\d+[YMWD])*(?:T[\d.HMS]+)?"
        ),
        StringFormat(
            "uuid", "uuid", "a UUID", r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
        ),
        StringFormat(
            "numeric", "numeric", "a number in quotes", r"-?\d+(?:\.\d+)?(?:[eE][+-]\d+)?"
        ),
        StringFormat(
            "money", "money", "an amount with its currency", r"-?[$€£¥] ?[\d.,]+|[\d.,]+ [A-Z]{3}"
        ),
        StringFormat("version", "id", "a version", r"v?\d+(?:\.\d+){2,}\S*"),
        StringFormat("boolean", "boolean", "a boolean in quotes", r"true|false"),
        StringFormat("url", "url", "a URL", r"[a-z][a-z0-9+]{1,15}://\S*"),
        StringFormat("email", "email", "an e-mail address", r"[\w.+-]{1,64}@[\w.-]+"),
        StringFormat("html", "html", "an HTML page", r"(?is:\s*<(?:!doctype html|html).*)"),
        StringFormat("lower", "word", "lower case", r"[a-z]+"),
        StringFormat("snake", "word", "snake_case", r"[a-z]+(?:_[a-z]+)+"),
        StringFormat("kebab", "word", "kebab-case", r"[a-z]+(?:-[a-z]+)+"),
        StringFormat("dotted", "word", "dotted.case", r"[a-z]+(?:[._][a-z]+)+"),
        StringFormat("upper", "word", "UPPER CASE", r"[A-Z]+"),
        StringFormat("upper_snake", "word", "UPPER_SNAKE_CASE", r"[A-Z]+(?:_[A-Z]+)+"),
        StringFormat("upper_kebab", "word", "UPPER-KEBAB-CASE", r"[A-Z]+(?:-[A-Z]+)+"),
        StringFormat("camel", "word", "camelCase", r"[a-z]+[A-Z][A-Za-z]*"),
        StringFormat("title", "word", "TitleCase", r"[A-Z][A-Za-z]+"),
        StringFormat(
            "prefixed_id", "id", "an id with a prefix", r"#?[A-Za-z]{1,12}[_-](?=.*\d)[\w-]+"
        ),
        StringFormat("token", "id", "an id of letters and digits", r"(?=.*\d)[A-Za-z0-9]+"),
        StringFormat("json", "json", "JSON text", r"(?!)"),
        StringFormat("redacted", "blank", "redacted", r"(?!)"),
        StringFormat("text", "text", "free text", r"(?s:.*)"),
    )
}


def _one_of(rows: Iterable[StringFormat]) -> re.Pattern[str]:
    return regex("|".join(f"(?P<{row.name}>{row.pattern})" for row in rows), re.ASCII)


_FORMAT = _one_of(FORMATS.values())
_WITH_SPACES = _one_of(
    row for row in FORMATS.values() if row.family in ("blank", "time", "money", "html", "text")
)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_DIGITS_MATTER = regex(r"\s*[\[{]|00?[/.-]00?[/.-]0000")
_SHORT = 80
_ENOUGH = 2**16
"""So many characters tell the format of any longer string."""

# The years 2001 to 2039, in each unit.
EPOCHS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
EPOCH_START, _EPOCH_END = 10**9, 22 * 10**8


def format_of(text: str) -> str:
    """The name of the string's row in `FORMATS`."""
    return _short_format(text) if len(text) <= _SHORT else _format(text)


def formats_of(texts: Iterable[str]) -> dict[str, str]:
    """The format of each. Ids, times and amounts differ only in digits, and are matched once."""
    return {
        text: (
            len(text) <= _SHORT
            and text.isascii()
            and _format_of_outline(text.encode().translate(_ZEROS))
        )
        or _format(text)
        for text in texts
    }


@lru_cache(maxsize=2**14)
def _format_of_outline(outline: bytes) -> str | None:
    """The format of all strings that are this one but for their digits, if they have just one."""
    text = outline.decode()
    return None if _DIGITS_MATTER.match(text) or "REDACTED" in text else _format(text)


def _format(text: str) -> str:
    if parse_nested_json(text) is not text:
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
