"""A scenario's context, as the class that an agent or a tool declares."""

import inspect
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any

from pydantic import ValidationError

from mockdrift._core.values.json import JsonObject, preview
from mockdrift._usercode.annotations import build, fields_of, hint_of, try_build
from mockdrift._usercode.tool import Context, Fields, MissingContext

CONTEXT_ADVICE = (
    'Give the scenario a "context" object. For what JSON cannot hold, such as a client, add '
    '`context = "module:function"` to the service: a function from that object to the real context.'
)
_NO_FIELDS = ("builtins", "typing", "collections.abc")
"""The modules of `dict`, `Any` and their like, which have no defaults to fall back on."""


def build_context(kind: Any, given: JsonObject | None) -> Context:
    """Raise MissingContext if what is given does not make one."""
    if given is None and not kind:
        return Context(None, Fields())
    if given is not None or getattr(kind, "__module__", "") not in _NO_FIELDS:
        with suppress(ValueError, TypeError):
            value = _build(kind, given or {})
            fields = Fields(given or {})
            return Context(Fields(value) if type(value) is dict else value, fields)
    name = getattr(kind, "__name__", kind)
    if declared := isinstance(kind, type) and fields_of(kind):
        name = f"{name}({', '.join(declared)})"
    if given is None:
        raise MissingContext("a context that nobody gave" + f": a {name}" * bool(declared))
    raise MissingContext(f"a {name}, which {preview(given)} does not make")


def adopt_context(kind: Any, made: Any) -> Context:
    """What a factory has made."""
    fields = Fields(made if isinstance(made, Mapping) else getattr(made, "__dict__", {}))
    return Context(try_build(kind, made) if type(made) is dict else made, fields)


def as_declared(run: Callable[..., Any], given: JsonObject) -> Any:
    """The `context` of a function that runs an agent: its dataclass or model, or else the JSON."""
    with suppress(MissingContext, TypeError):
        kind = hint_of(run, "context")
        for each in typing.get_args(kind) if type(None) in typing.get_args(kind) else [kind]:
            if is_dataclass(each) or hasattr(each, "model_fields"):
                return build_context(each, given).value
    return given


def _build(kind: Any, given: JsonObject) -> Any:
    if kind in (str, int, float, bool):  # A context is an object, so this is its only entry.
        [value] = given.values()
        return build(kind, value)
    try:
        return build(kind, given)
    except ValidationError:
        raise
    except ValueError:  # pydantic does not know the class, or the client among its fields.
        hints = {name: field.annotation for name, field in fields_of(kind).items()}
        taken = given.keys() & inspect.signature(kind).parameters.keys()
        return kind(**{name: try_build(hints.get(name), given[name]) for name in taken})
