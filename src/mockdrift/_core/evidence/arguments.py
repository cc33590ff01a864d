"""What the arguments of other calls share with the recorded ones, found in the text of their keys.

A term is a name, as `"locale":`, or a name with its value. Only those of the recordings and a few
fixed names are counted, so no value of production's is kept.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from mockdrift._core.values.regex import regex

_KNOWN = "{"
"""Is in the key of each call whose arguments were captured."""
_TERM = regex(r'("[^"\\]+":)("[^"\\]*")?')
_SELECTORS = {
    f'"{name}":'
    for name in (
        *("locale", "lang", "language", "hl", "units", "format", "output", "view", "mode"),
        *("fields", "select", "include", "expand", "projection", "ProjectionExpression"),
        *("type", "kind", "entity", "resource", "table", "collection", "action", "engine"),
    )
}
_CONSTANT = regex(r'.*:"[A-Z_]{4,}"')


@lru_cache(maxsize=2**10)
def _recorded_terms(recorded: frozenset[str]) -> frozenset[str]:
    """The names that all recordings have, and the values that may select a kind or a format."""
    each = [
        {t for name, value in _TERM.findall(key) for t in (name, name + value)} for key in recorded
    ]
    common = set.intersection(*each) if each else set()
    terms = {t for t in common if t.endswith(":") or (each[1:] and _CONSTANT.fullmatch(t))}
    return frozenset(terms | {t for own in each for t in own if _name(t) in _SELECTORS})


def count_terms(keys: Iterable[str], recorded: frozenset[str]) -> Counter[str]:
    text = "\n".join(keys)
    terms = (_KNOWN, *_SELECTORS, *_recorded_terms(recorded))
    return +Counter({term: text.count(term) for term in terms})


def selector_among(before: Counter[str], now: Counter[str], calls: int) -> str | None:
    """An argument by which all fresh calls may have asked for another kind of record or format."""
    chosen = {_name(term) for term in before if not term.endswith(":") and term != _KNOWN}
    shared = {_name(term) for term in before.keys() & now if not term.endswith(":")}
    one_sided = {
        name for name in _SELECTORS if (not now[name] if before[name] else now[name] >= calls)
    }
    return min((name[1:-2] for name in (chosen - shared) | one_sided if now[_KNOWN]), default=None)


def not_always_sent(before: Counter[str], now: Counter[str], calls: int) -> list[str]:
    """The names that all recordings have, and some fresh calls lack."""
    return [
        term[1:-2] for term in before if term.endswith(":") and now[_KNOWN] and now[term] < calls
    ]


def _name(term: str) -> str:
    return term.partition('":')[0] + '":'
