"""What a key's name says of its value, and which words are spellings of one another."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from mockdrift._core.values.json import JsonObject
from mockdrift._core.values.paths import Tag
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import holds_credential

TAG_KEYS = ("type", "__typename", "@type", "_type", "kind", "event", "object", "role")


_TAG_SUFFIX = regex(r"(?:^|[_@-])(?i:type|kind)$|[a-z](?:Type|Kind)$")


_TAG_WORD = regex(r"[A-Za-z][A-Za-z_.:#/-]{0,46}\d{0,2}")


_PAGING_KEY = regex(
    r"(?:next|prev|previous)(?:page|continuation)?(?:token|cursor|marker|link|url|uri|offset)?"
    r"|(?:end|continuation|page)(?:cursor|token)|cursor|lastevaluatedkey"
)


_SEPARATORS = regex(r"[\W_]+")


_ID_KEY = regex(r"(?:^|[_-])(?i:ids?|uu?id)$|[a-z]I[dD]s?$")


_TIME_KEY = regex(r"(?i:time|date|stamp|epoch|creat|updat|expir|start|since|^end|^ts$|_at$)|At$")


_MILESTONE_KEY = regex(
    r"(?i:(?<!creat)(?<!updat)(?<!modifi)ed)(?:_at|_on|At|On)$|(?i:^last_?[a-z]+ed$)(?<!ified)"
)


_DATA_KEY = regex(
    r"""^[\d.:+-]+$ | \d{4} | (?i:[0-9a-f]{8}-[0-9a-f]{4}-)
      | ^[A-Za-z]{1,12}[-\#]\d{2,}$ | ^[A-Z]{1,4}[-_]?\d+$
      | ^(?=(?:\D*\d){3})\w{12,}$ | ^[~.]{0,2}/ | ://
      | ^[\w-]+(?:\.[\w-]+)+/ | ^[\w.+-]+@[\w-]+\. | ^.{65}""",
    re.VERBOSE | re.DOTALL,
)


def normalize_key(word: str) -> str:
    """A word or key less its case and separators."""
    return (word if word.isalnum() else _SEPARATORS.sub("", word)).casefold()


@lru_cache(maxsize=2**12)
def is_data_key(key: str) -> bool:
    """Whether a key is an id, a date, a path or the like, and so no name that code would read."""
    return bool(_DATA_KEY.search(key)) or holds_credential(key)


def is_id_key(key: str) -> bool:
    return bool(_ID_KEY.search(key))


def is_link_key(key: str) -> bool:
    return key.lower().endswith(("url", "uri", "link", "href"))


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
    return bool(_PAGING_KEY.fullmatch(normalize_key(key)))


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
    old, new = normalize_key(old), normalize_key(new)
    alike = len(ours) > 5 and ours[:4] == theirs[:4]
    return old == new or (alike and SequenceMatcher(None, old, new).ratio() > 0.92)


def spelling_keys(word: str) -> tuple[str, str]:
    """Two words of which one is a respelling of the other have one of these in common."""
    return normalize_key(word), _last_part(word)[:4]


def _last_part(word: str) -> str:
    return word.casefold().replace("_", ".").replace("-", ".").rpartition(".")[2]
