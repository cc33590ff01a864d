"""What a function's annotations say of its parameters, and JSON as the types that they name."""

import inspect
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from mockdrift._core.values import Json
from mockdrift._transports.python.interception import code_behind

REQUIRED: Any = inspect.Parameter.empty
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Parameter(NamedTuple):
    annotation: Any = Any
    default: Any = REQUIRED


def parameters_of(target: Callable[..., Any]) -> dict[str, Parameter]:
    """The named parameters that a callable leaves open."""
    function, leading, keywords = code_behind(target)
    return {
        name: Parameter(hint_of(function, name), _default(parameter.default))
        for name, parameter in inspect.signature(partial(function, *leading)).parameters.items()
        if parameter.kind not in _VARIADIC and name not in keywords
    }


def fields_of(model: Any) -> dict[str, Parameter]:
    """The fields of a pydantic model."""
    fields = getattr(model, "model_fields", {})
    return {name: Parameter(field.annotation, _default(field)) for name, field in fields.items()}


def hint_of(target: Callable[..., Any], name: str) -> Any:
    """One annotation. Another, of a type that is imported only for checkers, does not spoil it."""
    function = inspect.unwrap(code_behind(target)[0])
    hint = getattr(function, "__annotations__", {}).get(name, Any)
    holder = type("Holder", (), {"__annotations__": {name: hint}})
    try:
        scope = getattr(function, "__globals__", {})
        return typing.get_type_hints(holder, scope, scope, include_extras=True)[name]
    except (NameError, AttributeError, TypeError, SyntaxError):
        return Any


def generic_of(annotation: Any) -> Any:
    """`RunContext` for `RunContext[Deps]`."""
    return typing.get_origin(annotation) or annotation


def argument_of(annotation: Any) -> Any:
    """`Deps` for `RunContext[Deps]`, and None where the type is left open."""
    argument = next(iter(typing.get_args(annotation)), None)
    is_open = argument in (Any, object, type(None)) or isinstance(argument, TypeVar)
    return None if is_open else argument


def built(annotation: Any, value: Json) -> Any:
    """JSON as the type that an annotation names; raise ValueError if it cannot be."""
    if annotation in (Any, None, type(value)):
        return value
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(annotation).validate_python(value)
    except (PydanticUserError, TypeError, NameError) as error:
        raise ValueError(str(error)) from None


def built_if_possible(annotation: Any, value: Json) -> Any:
    with suppress(ValueError):
        return built(annotation, value)
    return value


def _default(default: Any) -> Any:
    fields = sys.modules.get("pydantic.fields")
    if not fields or not isinstance(default, fields.FieldInfo):
        return default
    with suppress(ValueError):  # Its factory wants the other fields.
        return REQUIRED if default.is_required() else default.get_default(call_default_factory=True)
    return REQUIRED
