"""Values against a JSON Schema that someone declared: a contract, a server's, or the user's own.

jsonschema's own messages quote the value, which may be a secret. Ours name the path and the rule.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, NamedTuple

import jsonschema_rs

from mockdrift._core.values.json import Json, canonical, kind_of, try_parse
from mockdrift._core.values.key_names import is_data_key
from mockdrift._core.values.paths import Each, Path, Step

# jsonschema takes longer to import than all of mockdrift, and most runs validate nothing.
if TYPE_CHECKING:
    from jsonschema import ValidationError


MISSING, NOT_ALLOWED = "is missing", "is not allowed"


class Violation(NamedTuple):
    path: Path
    problem: str


def find_violations(schema: Json, values: Iterable[Json]) -> Iterator[Violation]:
    """What is wrong with each value, once per place and problem. No `$ref` is ever fetched."""
    for value in filterfalse(compile_quick_check(schema), values):
        from referencing import Registry

        errors = _reading_json_text(_draft(schema))(schema, registry=Registry()).iter_errors(value)
        yield from dict.fromkeys(found for error in errors for found in _explain(error))


def schema_problem(schema: Json) -> str | None:
    """Why a schema cannot be used, if it cannot."""
    if not isinstance(schema, dict | bool):
        return "a JSON Schema is an object"
    from jsonschema import SchemaError

    try:
        _draft(schema).check_schema(schema)
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    return next(_find_dangling_refs(schema), None)


def _draft(schema: Json) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, Draft202012Validator)


@cache
def _reading_json_text(draft: Any) -> Any:
    """The validator of a draft, made to apply `contentSchema`, which is otherwise an annotation."""
    from jsonschema import validators

    def content(validator: Any, inner: Json, value: Json, _: Json) -> Iterator[ValidationError]:
        if isinstance(value, str):
            yield from validator.descend(try_parse(value), inner)

    return validators.extend(draft, {"contentSchema": content})  # type: ignore[no-untyped-call]


def _find_dangling_refs(schema: Json) -> Iterator[str]:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    pending = [(root, Registry[Json]().resolver_with_root(root))]
    for resource, resolver in pending:
        pending += [(child, resolver.in_subresource(child)) for child in resource.subresources()]
        if isinstance(resource.contents, dict) and (ref := resource.contents.get("$ref")):
            try:
                resolver.lookup(ref)
            except Unresolvable:
                yield f"$ref {ref} is not within the schema, and references are never fetched"


def _explain(error: ValidationError) -> Iterator[Violation]:
    path = tuple(map(_step, error.absolute_path))
    rule, value = error.validator_value, error.instance
    if branch := _nearest_branch(error):
        yield from (found for inner in branch for found in _explain(inner))
    elif error.validator == "required" and isinstance(rule, list) and isinstance(value, dict):
        yield from (Violation((*path, key), MISSING) for key in rule if key not in value)
    elif error.validator == "additionalProperties":
        extra = _find_undeclared(value, error.schema)
        yield from (Violation((*path, _step(key)), NOT_ALLOWED) for key in extra)
    elif error.schema is False:
        yield Violation(path, "is, or holds, something that is not allowed")
    elif error.validator == "type":
        wanted = " or ".join(rule) if isinstance(rule, list) else rule
        yield Violation(path, f"is of type {kind_of(value)}, where {wanted} is expected")
    elif error.validator in ("anyOf", "oneOf"):
        yield Violation(path, f"is of type {kind_of(value)}, and fits none of the alternatives")
    elif error.validator == "pattern" and isinstance(error.schema, dict):
        yield Violation(path, f"is not {error.schema.get('description') or f'of the form {rule}'}")
    else:
        yield Violation(path, f"breaks {error.validator}: {canonical(rule)[:80]}")


def _find_undeclared(record: Json, schema: Json) -> list[str]:
    names, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    return [k for k in record if k not in names and not any(re.search(p, k) for p in patterns)]


def _step(step: str | int) -> Step:
    """A key that is data is a value like any other, and is not quoted."""
    if isinstance(step, int):
        return Each.ITEM
    return Each.VALUE if is_data_key(step) else step


def _nearest_branch(error: ValidationError) -> list[ValidationError]:
    """Of the alternatives that are of the value's type, the complaints of the first."""
    branches: dict[str | int, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    fitting = (
        b for b in branches.values() if not any(e.validator == "type" and not e.path for e in b)
    )
    return next(fitting, [])


def compile_quick_check(schema: Json) -> Callable[[Json], bool]:
    """A test that is true only of valid values. Where it is false, ask jsonschema.

    Nearly all that is validated is valid. jsonschema-rs says so hundreds of times faster than
    jsonschema, which is then imported only to say what is wrong.
    """
    try:
        validator = jsonschema_rs.validator_for(
            schema, validate_formats=False, keywords={"contentSchema": _Content}, offline=True
        )
    except ValueError:
        return lambda _: False

    def passes(value: Json) -> bool:
        with suppress(ValueError):  # Half a surrogate pair, say.
            return validator.is_valid(value)
        return False

    return passes


class _Content:
    """Applies `contentSchema`, which is otherwise an annotation."""

    def __init__(self, _parent: Json, inner: Json, _path: Json) -> None:
        self._passes = compile_quick_check(inner)

    def validate(self, instance: Json) -> None:
        if isinstance(instance, str) and not self._passes(try_parse(instance)):
            raise ValueError
