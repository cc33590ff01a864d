"""A JSON Schema without its spelling: a list of alternatives, each of one type and with no `$ref`.

Only the top level is unfolded, so a recursive schema is no trouble.
"""

from collections.abc import Iterator
from itertools import product

from mockdrift._core.values.json import Json, JsonObject, canonical, kind_of

_ALL_TYPES = ("string", "number", "boolean", "null", "array", "object")
_MOST_ALTERNATIVES = 2_000
_NUMBER, _SCHEMA = (int, float), (dict, bool)
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
SUBSCHEMAS = ("items", "additionalProperties", "propertyNames")
OPAQUE = (
    *("$ref", "$dynamicRef", "not", "if", "then", "else", "contains", "patternProperties"),
    *("dependencies", "dependentRequired", "dependentSchemas"),
)
"""Keywords that are compared only as text. A `$ref` stays if it leads nowhere."""
_KEYWORDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys((*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"), _NUMBER),
    **dict.fromkeys(SUBSCHEMAS, _SCHEMA),
    **dict.fromkeys(("pattern", "format", "description"), str),
    **dict.fromkeys(("enum", "required", "prefixItems"), list),
    **dict.fromkeys((*OPAQUE, "default", "uniqueItems"), object),
    "properties": dict,
}
"""The type of each keyword's value. One of another type is ignored, as servers ignore it."""


class TooComplex(Exception):
    """A schema has too many alternatives or fields to compare."""


class Unfolder:
    """Turns the parts of one schema into alternatives, following its `$ref`s."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._known: dict[str, list[JsonObject]] = {}

    def alternatives(self, schema: Json) -> list[JsonObject]:
        if (text := canonical(schema)) not in self._known:
            self._known[text] = [typed for each in self._unfold(schema) for typed in _typed(each)]
        return self._known[text]

    def _unfold(self, schema: Json) -> list[JsonObject]:
        if schema is False or (isinstance(schema, dict) and schema.get("not") in ({}, True)):
            return []
        if not isinstance(schema, dict):
            return [{}]
        own, parts = _own_keywords(schema), _listed(schema, "allOf")
        if (target := self._resolve(own.get("$ref"))) is not None:
            del own["$ref"]
            parts = [target, *parts]
        names = [schema["type"]] if isinstance(schema.get("type"), str) else _listed(schema, "type")
        factors = [[{"type": str(name)} for name in names] or [{}], *map(self._unfold, parts)]
        for key in ("anyOf", "oneOf"):
            if choices := _listed(schema, key):
                factors.append([each for choice in choices for each in self._unfold(choice)])
        found = [own]
        for factor in factors:
            if len(found) * len(factor) > _MOST_ALTERNATIVES:
                raise TooComplex
            found = [both for pair in product(found, factor) for both in _intersect(*pair)]
        return found + [{"type": "null"}] * (schema.get("nullable") is True)

    def _resolve(self, ref: Json) -> Json:
        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        if not isinstance(ref, str):
            return None
        try:
            resolver = Registry[Json]().resolver_with_root(DRAFT202012.create_resource(self.root))
            return resolver.lookup(ref).contents
        except (Unresolvable, AttributeError, TypeError, ValueError):
            return None


def _listed(schema: JsonObject, key: str) -> list[Json]:
    return found if isinstance(found := schema.get(key), list) else []


def _own_keywords(schema: JsonObject) -> JsonObject:
    """Those that say something, as the newest draft spells them."""
    own = dict(schema)
    if "const" in own:
        own["enum"] = [own["const"]]
    if isinstance(own.get("items"), list):
        own["prefixItems"], own["items"] = own["items"], own.get("additionalItems")
    if "unevaluatedProperties" in own:
        own.setdefault("additionalProperties", own["unevaluatedProperties"])
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(own.get(exclusive), bool):
            own[exclusive] = own.pop(bound, None) if own[exclusive] else None
    own = {key: part for key, part in own.items() if isinstance(part, _KEYWORDS.get(key, ()))}
    if "required" in own:
        own["required"] = list(map(str, own["required"]))
    if "description" in own:
        own["description"] = [own["description"]]
    return own


def _intersect(ours: JsonObject, theirs: JsonObject) -> Iterator[JsonObject]:
    """The alternative that holds where both do, if there is one."""
    both = theirs | ours
    for key in ours.keys() & theirs.keys():
        one, other = ours[key], theirs[key]
        if key == "type" and one != other:
            if {one, other} != {"integer", "number"}:
                return
            both[key] = "integer"
        elif key in (*LOWER_BOUNDS, *UPPER_BOUNDS):
            both[key] = max(one, other) if key in LOWER_BOUNDS else min(one, other)
        elif key in ("required", "description"):
            both[key] = list(dict.fromkeys(one + other))
        elif key == "enum":
            both[key] = [value for value in one if value in other]
        elif key in SUBSCHEMAS:
            both[key] = {"allOf": [one, other]}
        elif key == "properties":
            shared = {name: {"allOf": [one[name], other[name]]} for name in one if name in other}
            both[key] = one | other | shared
    yield both


def _typed(alternative: JsonObject) -> Iterator[JsonObject]:
    """One that names no type is of every type, unless it plainly describes an object or a list."""
    implied = {"properties": "object", "items": "array"}
    names = [alternative["type"]] if "type" in alternative else []
    for name in names or [implied[key] for key in implied if key in alternative] or _ALL_TYPES:
        values = alternative.get("enum", {"null": [None], "boolean": [True, False]}.get(name))
        kind = "number" if name == "integer" else name
        if values is None:
            yield alternative | {"type": name}
        elif own := [value for value in values if kind_of(value) == kind]:
            yield alternative | {"type": name, "enum": own}
