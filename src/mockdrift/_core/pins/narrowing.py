"""Where a new schema can refuse a value that the old one accepted."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from mockdrift._core.compare.changes import BREAKING, WARNING, Severity
from mockdrift._core.pins.alternatives import LOWER_BOUNDS, OPAQUE, UPPER_BOUNDS, Unfolder
from mockdrift._core.pins.patterns import samples_of
from mockdrift._core.values.json import Json, JsonObject, canonical, preview
from mockdrift._core.values.paths import Each, Path, Step
from mockdrift._core.values.validation import compile_quick_check

_SAFE_INTEGER = 2**53 - 1
"""zod writes this bound on every integer. It refuses nothing that JavaScript could have read."""
_MOST = 50
_COUNTED = {
    "string": ("Length", "character"),
    "array": ("Items", "item"),
    "object": ("Properties", "key"),
}
_ENFORCED_FORMATS = frozenset(
    "date date-time duration email hostname ipv4 ipv6 time uri url uuid".split()  # noqa: SIM905
)
REQUIRED = "is now required"


class Narrowing(NamedTuple):
    words: str
    severity: Severity = BREAKING
    path: Path = ()


def find_narrowings(old: Json, new: Json) -> list[Narrowing]:
    return _Comparison(Unfolder(old), Unfolder(new)).compare(old, new)


class _Comparison:
    def __init__(self, old: Unfolder, new: Unfolder) -> None:
        self._old, self._new = old, new
        self._known: dict[tuple[str, str], list[Narrowing]] = {}

    def compare(self, old: Json, new: Json) -> list[Narrowing]:
        if (pair := (canonical(old), canonical(new))) not in self._known:
            self._known[pair] = []  # A recursive schema fits itself, until shown otherwise.
            if pair[0] != pair[1] or "$ref" in pair[0]:
                found = self._compare(self._old.alternatives(old), self._new.alternatives(new))
                self._known[pair] = list(dict.fromkeys(found))[:_MOST]
        return self._known[pair]

    def _compare(self, old: Sequence[JsonObject], new: Sequence[JsonObject]) -> Iterator[Narrowing]:
        lost: list[str] = []
        for was in old:
            candidates = [now for now in new if _shares_type(was, now)]
            if values := _values_of(was, candidates):
                takes = list(map(_validator, candidates))
                lost += (preview(v) for v in values if not any(take(v) for take in takes))
            elif candidates := [now for now in candidates if "enum" not in now]:
                yield from self._nearest(was, candidates)
            else:
                lost.append(f"any {was['type']}")
        if lost:
            left = [w for now in new for w in map(preview, now.get("enum", ()))]
            left += [f"any {now['type']}" for now in new if "enum" not in now]
            what = "any value" if {"any array", "any object"} < {*lost} else _some(lost)
            yield Narrowing(f"no longer takes {what}" + f"; only {_some(left)}" * bool(left))

    def _nearest(self, was: JsonObject, candidates: Sequence[JsonObject]) -> list[Narrowing]:
        """What the most fitting alternative lacks. Several may share the old one between them."""

        def least(part: JsonObject) -> list[Narrowing]:
            keys = part.get("properties", {}).keys()
            ranked = sorted(
                candidates, key=lambda now: len(keys ^ now.get("properties", {}).keys())
            )
            lacks = (list(self._against(part, now)) for now in ranked)
            return min(lacks, key=lambda own: (sum(n.severity is BREAKING for n in own), len(own)))

        if (found := least(was)) and candidates[1:] and (parts := self._split(was)):
            return [each for part in parts for each in least(part)]
        return found

    def _split(self, was: JsonObject) -> list[JsonObject]:
        """An object as one for each value of its tag."""
        fields = was.get("properties", {})
        for name in was.get("required", ()):
            match self._old.alternatives(fields.get(name)):
                case [{"enum": [_, _, *_] as tags}]:
                    return [was | {"properties": fields | {name: {"const": t}}} for t in tags]
        return []

    def _against(self, was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
        if was["type"] in ("number", "integer"):
            yield from _numbers(was, now)
        elif was["type"] in _COUNTED:
            yield from _sizes(was, now)
            check = {"string": _strings, "array": self._arrays, "object": self._objects}
            yield from check[was["type"]](was, now)
        for key in (key for key in OPAQUE if key in now and now[key] != was.get(key)):
            if key in was or key.startswith("$"):
                yield Narrowing(f"has another `{key}`, which may refuse more", WARNING)
            else:
                yield Narrowing(f"has a new condition, `{key}`: {preview(now[key])}")

    def _within(self, step: Step, old: Json, new: Json) -> Iterator[Narrowing]:
        return (each._replace(path=(step, *each.path)) for each in self.compare(old, new))

    def _arrays(self, was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
        if now.get("uniqueItems") and not was.get("uniqueItems"):
            yield Narrowing("no longer takes an item twice")
        ours, theirs = ([*s.get("prefixItems", ()), s.get("items", True)] for s in (was, now))
        for n in range(int(min(max(len(ours), len(theirs)), was.get("maxItems", math.inf)))):
            yield from self._within(Each.ITEM, ours[: n + 1][-1], theirs[: n + 1][-1])

    def _objects(self, was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
        ours, theirs = was.get("properties", {}), now.get("properties", {})
        rest, new_rest = (side.get("additionalProperties", True) for side in (was, now))
        for name, schema in ours.items():
            yield from self._within(name, schema, theirs.get(name, new_rest))
        for name in (
            name for name in now.get("required", ()) if name not in was.get("required", ())
        ):
            has_default = any(
                "default" in each for each in self._new.alternatives(theirs.get(name))
            )
            words = f"{REQUIRED}, though it has a default" if has_default else REQUIRED
            yield Narrowing(words, WARNING if has_default else BREAKING, (name,))
        # Without `properties` an object is a map, and its keys are what the caller has to say.
        is_map = not ours and (isinstance(rest, dict) or "properties" not in was)
        if refused := list(self._within(Each.VALUE, rest, new_rest)):
            if new_rest is False and is_map:
                yield Narrowing("no longer takes any key that it does not declare")
            elif is_map or (isinstance(rest, dict) and rest):
                yield from refused
            else:
                yield Narrowing("now refuses arguments that it does not declare", WARNING)
        keys = ({"allOf": [{"type": "string"}, s.get("propertyNames", True)]} for s in (was, now))
        if rest is not False:
            yield from (
                each._replace(words=f"as a key, {each.words}") for each in self.compare(*keys)
            )


def _validator(alternative: JsonObject) -> Callable[[Json], bool]:
    """By its own keywords alone: those of its parts may need the rest of the schema."""
    keys = ("type", "enum", "pattern", "multipleOf", *LOWER_BOUNDS, *UPPER_BOUNDS)
    return compile_quick_check({key: alternative[key] for key in keys if key in alternative})


def _shares_type(was: JsonObject, now: JsonObject) -> bool:
    return was["type"] == now["type"] or {was["type"], now["type"]} == {"integer", "number"}


def _values_of(was: JsonObject, candidates: Sequence[JsonObject]) -> list[Json]:
    """All that it accepts, if that is little."""
    if "enum" in was:
        return list(was["enum"])
    if was["type"] == "integer" and any("enum" in now for now in candidates):
        (low, _), (high, _) = _bound(was, "minimum"), _bound(was, "maximum")
        if -high - low < _MOST:
            return list(filter(_validator(was), range(int(low), int(-high) + 1)))
    return []


def _some(words: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(words))
    return ", ".join(distinct[:5]) + ", …" * bool(distinct[5:])


def _bound(schema: JsonObject, key: str) -> tuple[float, bool]:
    """The limit, and whether it is left out. A maximum is negated, so that more is stricter."""
    sign, keys = (1 if key == "minimum" else -1), (key, f"exclusive{key.title()}")
    bounds = (
        (sign * schema[k], k != key) for k in keys if abs(schema.get(k, math.inf)) < _SAFE_INTEGER
    )
    limit, is_exclusive = max(bounds, default=(-math.inf, False))
    if schema["type"] == "integer" and math.isfinite(limit):
        return math.floor(limit) + 1 if is_exclusive else math.ceil(limit), False
    return limit, is_exclusive


def _numbers(was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
    for key, sign, words in (
        ("minimum", 1, ("at least", "more than")),
        ("maximum", -1, ("at most", "less than")),
    ):
        if (bound := _bound(now, key)) > _bound(was, key):
            yield Narrowing(f"must now be {words[bound[1]]} {sign * bound[0]}")
    ours, theirs = (
        Fraction(str(side.get("multipleOf") or int(side["type"] == "integer")))
        for side in (was, now)
    )
    if theirs and (not ours or ours % theirs):
        yield Narrowing(
            f"must now be a {'whole number' if theirs == 1 else f'multiple of {theirs}'}"
        )


def _sizes(was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
    suffix, noun = _COUNTED[was["type"]]
    least, most = now.get(f"min{suffix}", 0), now.get(f"max{suffix}", math.inf)
    if least > was.get(f"min{suffix}", 0):
        yield Narrowing(f"must now have at least {least} {noun}{'s' * (least != 1)}")
    if most < min(was.get(f"max{suffix}", math.inf), _SAFE_INTEGER):
        yield Narrowing(f"may now have at most {most} {noun}{'s' * (most != 1)}")


def _strings(was: JsonObject, now: JsonObject) -> Iterator[Narrowing]:
    form, pattern = now.get("format"), now.get("pattern")
    if form in _ENFORCED_FORMATS and form != was.get("format"):
        yield Narrowing(f"must now have the format {form}")
    # zod 4 spells out the pattern of a format, where zod 3 only named it.
    elif pattern and pattern != was.get("pattern") and (not form or "pattern" in was):
        samples = list(filter(_validator(was), samples_of(was.get("pattern", ".*"))))
        takes = compile_quick_check({"pattern": pattern})
        if (refused := next((text for text in samples if not takes(text)), None)) is not None:
            yield Narrowing(f"no longer takes {preview(refused)}, as it must match {pattern}")
        elif not samples:
            yield Narrowing(f"must now match {pattern}, which may refuse more", WARNING)
