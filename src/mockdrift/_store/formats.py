"""Holding a file against its format, with messages in the user's terms."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from mockdrift._core.values.json import Json, JsonObject, canonical, loads
from mockdrift._core.values.validation import compile_quick_check
from mockdrift._store.files import fault_in, show_path
from mockdrift.errors import InputError, MockdriftError

if TYPE_CHECKING:
    from jsonschema import ValidationError

_T = TypeVar("_T")
_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a table of keys and values",
    "string": "a string",
}


def validate(
    document: Json, schema: JsonObject, path: Path, kind: type[MockdriftError] = InputError
) -> None:
    """Raise `kind` for the first fault. A schema's `x-problem` words a fault in that part."""
    if _quick_check(canonical(schema))(document):
        return
    from jsonschema import Draft202012Validator

    errors = Draft202012Validator(schema).iter_errors(document)
    # A misspelt key also leaves the right one missing, and is the better thing to hear.
    if error := min(errors, key=lambda e: e.validator != "additionalProperties", default=None):
        place, cause, next_step = _explain(error)
        raise kind(cause, file=show_path(path), place=place_of(place), next_step=next_step)


@cache
def _quick_check(schema: str) -> Callable[[Json], bool]:
    return compile_quick_check(loads(schema))


def decode(document: Json, kind: type[_T], version: int, path: Path) -> _T:
    """A file of our own making, as its type."""
    if isinstance(document, dict):
        require_version(document.get("version"), version, path)
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise fault_in(path, cause, place=place.strip(".`")) from None


def require_version(
    found: Json, known: int, path: Path, kind: type[MockdriftError] = InputError
) -> None:
    if found != known:
        raise kind(
            f"has format version {found!r}, and this release reads version {known}",
            file=show_path(path),
            next_step="Upgrade mockdrift.",
        )


def place_of(steps: Iterable[str | int]) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).removeprefix(".")


def suggest(word: str, options: Sequence[str]) -> str:
    if close := get_close_matches(word, options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else ""


def _explain(error: "ValidationError") -> tuple[list[str | int], str, str | None]:
    place, rule, value = list(error.absolute_path), error.validator_value, error.instance
    schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties" and isinstance(value, dict):
        key = next(key for key in value if key not in schema["properties"])
        return [*place, key], "unknown key", suggest(key, list(schema["properties"]))
    if error.validator == "required" and isinstance(rule, list) and isinstance(value, dict):
        return place, f"'{next(key for key in rule if key not in value)}' is missing", None
    if error.validator == "enum" and isinstance(rule, list):
        return place, f"cannot be {value!r}", suggest(str(value), rule)
    if error.validator == "type":
        wanted = " or ".join(
            _TYPES[str(name)] for name in (rule if isinstance(rule, list) else [rule])
        )
        return place, f"must be {wanted}", None
    return place, schema.get("x-problem", error.message), None
