"""The one step that everything written or reported passes."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.outcomes import judged_value
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.json import (
    MAX_DEPTH,
    Json,
    JsonObject,
    dump_like,
    kind_of,
    parse_nested_json,
)
from mockdrift._core.values.paths import Each, Path, is_covered, last_key, select
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import (
    find_private,
    is_private,
    is_reference,
    is_secret_key,
    scrub,
    stand_in,
)

_WRAPPER_KEYS = ("S", "SS", "N", "B", "value", "Value", "key", "Key", "number")
_LABELS = ("Type", "type", "Name", "name", "Key", "key")
_JSON_LINE = regex(r"(?m)(?:^|(?<=^data: )|(?<=^data:))\{.*\}(?=\r?$)")
_NO_POLICY = Policy()


@dataclass(frozen=True)
class Redactor:
    secrets: frozenset[str] = frozenset()
    """Replaced wherever they stand, even in a recording."""
    known: Set[str] = frozenset()
    """Values that the recordings already hold, which stay."""
    hidden: frozenset[str] = frozenset()
    """Values that stood at a `redact` path, and go wherever else they turn up."""

    def text(self, text: str) -> str:
        if scrub(text, stand_in) != text and text not in self.known:
            # A secret of which a pattern takes only a part would not be found afterwards.
            parts = find_private(text)
            cut = (s for s in self._longest_first() if not any(s in part for part in parts))
            text = scrub(_replace_all(text, cut), self._stand_in)
        return self.without_secrets(text)

    def without_secrets(self, text: str) -> str:
        """For text that holds no values of a tool's, where a pattern could only be mistaken."""
        return _replace_all(text, self._longest_first())

    def value(self, value: Json, policy: Policy = _NO_POLICY) -> Json:
        """A copy with stand-ins. Paths of the policy start at `value`."""
        return self.following(value, policy)._walk(value, (), "", policy)

    def call(self, call: Call, policy: Policy, *, args: bool = True) -> Call:
        """A copy with stand-ins in its answer and, unless told otherwise, in its arguments."""
        redactor = self.following(judged_value(call), policy)
        if call.extras:
            redactor = redactor.following(call.extras.get("yielded"), policy)
            extras = {key: redactor.value(part, policy) for key, part in call.extras.items()}
            call = call._replace(extras=extras)
        answer = redactor._walk(judged_value(call), (), "", policy)
        call = call._replace(args=redactor.value(call.args) if args else call.args)
        if not call.error:
            return call._replace(result=answer)
        kind, message = redactor.text(call.error.type), redactor.text(call.error.message)
        return call._replace(error=Failure(kind, message, answer["error"].get("body")))

    def following(self, result: Json, policy: Policy) -> "Redactor":
        """A redactor that also finds a result's `redact` and `keep` values outside the result."""
        if not policy.redact and not policy.keep:
            return self
        kept, hidden = (
            {text for path in paths for part in select(result, path) for text in _scalars(part)}
            for paths in (policy.keep, policy.redact)
        )
        known = frozenset(self.known) | kept
        return replace(self, known=known, hidden=self.hidden | (hidden - known))

    def hides(self, path: Path, policy: Policy) -> bool:
        """Whether all that stands at a place is private."""
        private = is_covered(policy.redact, path) or is_secret_key(last_key(path))
        return private and not is_covered(policy.keep, path)

    def _longest_first(self) -> list[str]:
        long_hidden = (value for value in self.hidden if len(value) > 3)
        return sorted((*self.secrets, *long_hidden), key=lambda s: (-len(s), s))

    def _stand_in(self, text: str) -> str:
        return text if text in self.known else stand_in(text)

    def _walk(self, value: Json, path: Path, name: str, policy: Policy) -> Json:
        if len(path) > 2 * MAX_DEPTH:
            return None
        if isinstance(value, dict):
            return {
                self.text(key): self._walk(child, (*path, key), _name_of(key, value, name), policy)
                for key, child in value.items()
            }
        if isinstance(value, list):
            return [self._walk(item, (*path, Each.ITEM), name, policy) for item in value]
        if kind_of(value) not in ("string", "number"):
            return value
        if (inner := parse_nested_json(value)) is not value and not is_secret_key(name):
            clean = self._walk(inner, path, name, policy)
            return value if clean == inner else dump_like(clean, value)
        asked = is_covered(policy.redact, path)
        if isinstance(value, str) and "\n" in value and not asked:
            value = _JSON_LINE.sub(lambda line: self._walk(line[0], path, name, policy), value)
        return self._scalar(value, name, asked)

    def _scalar(self, value: str | float, name: str, asked: bool) -> Json:
        text = str(value)
        hidden = asked or (text in self.hidden and len(text) > 3)
        if (hidden or is_private(name, text)) and text not in self.known:
            if isinstance(value, str):
                return stand_in(text)
            return (
                type(value)(stand_in(text)) if text.replace(".", "").isdecimal() else type(value)(0)
            )
        if not isinstance(value, str) or is_reference(name, text):
            return value
        return self.text(value)


def _replace_all(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, stand_in(secret))
        text = text.replace(quote(secret, safe="", errors="replace"), stand_in(secret))
    return text


def _name_of(key: str, holder: JsonObject, outer: str) -> str:
    """The name that says what a value is. Some keys only wrap one, and its name is elsewhere."""
    if key not in _WRAPPER_KEYS:
        return key
    labels = (holder.get(label) for label in _LABELS if label != key and key in ("value", "Value"))
    names = [outer, *(label for label in labels if isinstance(label, str))]
    return next(filter(is_secret_key, names), outer if key == "number" else names[-1])


def values_held(values: Iterable[Json]) -> Set[str]:
    """Every scalar in these values, and every address or credential within their text."""
    return _LazyValues(list(values))


def scalars_of(value: Json) -> frozenset[str]:
    return frozenset(_scalars(value))


class _LazyValues(Set[str]):
    """Found only when first asked for. That is slow, and most reports have nothing to hide."""

    def __init__(self, values: list[Json]) -> None:
        self._values = values

    def __contains__(self, text: object) -> bool:
        return text in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    @cached_property
    def _texts(self) -> set[str]:
        held = {text for value in self._values for text in _scalars(value)}
        searched = (text for text in held if len(text) > 8 and not text.isalpha())
        return held.union(*map(find_private, searched))


def _scalars(value: Json, depth: int = 0) -> Iterator[str]:
    value = parse_nested_json(value)
    if isinstance(value, dict | list) and depth <= 2 * MAX_DEPTH:
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child, depth + 1)
    elif kind_of(value) in ("string", "number"):
        yield str(value)
