"""Values that a pair shows to be the same ones, written in another way or in another place."""

import html
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from mockdrift._core import priors
from mockdrift._core.compare.changes import BREAKING, WARNING, Change, Phase, Rule
from mockdrift._core.compare.places import Comparison
from mockdrift._core.values.json import JsonObject
from mockdrift._core.values.paths import render
from mockdrift._core.values.regex import regex
from mockdrift._core.values.string_formats import FORMATS, format_of

_PREFIX = regex(r"[A-Za-z]\S*[/:]|\w+://\S+|[A-Za-z]+[_-]")
_URL_SAFE = str.maketrans("+/", "-_", "= \r\n")
_NOTATION = regex(r"(?<=\d)(?:\.0+)?(?:Z|\+00:?00)?$|(?<=\w)[-_:](?=\w)")
SWAPPED = "has swapped values with"
_RESPELT = "is now in another notation"


def rewritten_changes(place: Comparison) -> Iterator[Change]:
    yield from _swapped(place)
    pairs = [pair for pair in place.pairs if pair.old and type(pair.old) is str is type(pair.new)]
    ways = [_rewriting(pair.old, pair.new) for pair in pairs if pair.old != pair.new]
    way, count = next(iter(Counter(ways).most_common(1)), (None, 0))
    if way and 2 * count > len(ways):  # The rest may be other records in a list.
        seen = f"in {count} of {len(pairs)} values for the same arguments"
        worst = WARNING if way == _RESPELT else BREAKING
        yield from place.change(VALUE_REWRITTEN, priors.SURE, seen, worst, after=way, holds=bool)


def _rewriting(old: str, new: str) -> str | None:
    for plain, other, verb, has in ((old, new, "now", "gained"), (new, old, "no longer", "lost")):
        encoded = b64encode(plain.encode(errors="surrogatepass"), b"-_").decode().rstrip("=")
        if plain and other.translate(_URL_SAFE) == encoded:
            return f"is {verb} in base64"
        if plain in (unquote(other), html.unescape(other)):
            return f"is {verb} escaped"
        is_a_word = FORMATS[format_of(other)].family == "word"  # `economy` and `basic_economy`
        prefix = other.removesuffix(plain)
        if prefix != other and not is_a_word and _PREFIX.fullmatch(prefix):
            return f'{has} the prefix "{prefix}"'
    is_notation = {FORMATS[format_of(text)].family for text in (old, new)} - {"word", "text", "url"}
    ours, theirs = (_NOTATION.sub("", text).casefold() for text in (old, new))
    return _RESPELT if is_notation and ours == theirs else None


def _swapped(place: Comparison) -> Iterator[Change]:
    pairs = [pair for pair in place.pairs if type(pair.old) is dict is type(pair.new)]
    swaps = Counter(swap for pair in pairs for swap in _swaps(pair.old, pair.new))
    for (key, other), count in sorted(swaps.items()):
        if count == sum(pair.old.get(key) != pair.old.get(other) for pair in pairs):
            seen, path = f"in {count} of {len(pairs)} records that came back", (*place.path, key)
            after = f"{SWAPPED} {render((*place.path, other))}"
            yield from place.change(VALUE_REWRITTEN, priors.SURE, seen, path=path, after=after)


def _swaps(old: JsonObject, new: JsonObject) -> Iterator[tuple[str, str]]:
    """Flags and small counts, such as of what is open and what is closed, swap by themselves."""
    moved = {
        (old[key], new[key]): key
        for key in old.keys() & new.keys()
        if {type(old[key]), type(new[key])} <= {str, int, float} and old[key] != new[key]
        if all(side[key] and not (type(side[key]) is int and side[key] < 20) for side in (old, new))
    }
    yield from ((key, moved[b, a]) for (a, b), key in moved.items() if key < moved.get((b, a), ""))


# fmt: off
VALUE_REWRITTEN = Rule("value-rewritten", BREAKING, "{after}",
    "The same call gives the same value in base64, escaped, behind a prefix or as a whole URL, or "
    "the reverse; or under its neighbour's key. Another notation of a time or an id is a warning.",
    "The value is another one, or there is no call with the recorded arguments.",
    detect=rewritten_changes, phase=Phase.FALLBACK, is_about_wording=True)
# fmt: on
