"""What a function's annotations say of its parameters, and JSON as the types that they name."""

import dataclasses
import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from mockdrift._core.values.json import Json
from mockdrift._usercode.interception import code_behind

REQUIRED: Any = inspect.Parameter.empty
_ANY: TypeAdapter[Any] = TypeAdapter(Any)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Parameter(NamedTuple):
    annotation: Any = Any
    default: Any = REQUIRED
    alias: str | None = None
    """What the model calls it, if not by its name."""


def parameters_of(target: Callable[..., Any]) -> dict[str, Parameter]:
    """The named parameters that a callable leaves open."""
    function, leading, keywords = code_behind(target)
    return {
        name: _parameter(hint_of(function, name), parameter.default)
        for name, parameter in inspect.signature(partial(function, *leading)).parameters.items()
        if parameter.kind not in _VARIADIC and name not in keywords
    }


def fields_of(kind: Any) -> dict[str, Parameter]:
    """The fields of a pydantic model, a dataclass or a typed dictionary."""
    if hasattr(kind, "model_fields"):
        fields = kind.model_fields.items()
        return {name: _parameter(field.rebuild_annotation(), field) for name, field in fields}
    defaults = getattr(kind, "__dataclass_fields__", {})
    with suppress(NameError, TypeError):
        hints = typing.get_type_hints(kind).items()
        return {name: _parameter(hint, defaults.get(name, REQUIRED)) for name, hint in hints}
    return {}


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


def build(annotation: Any, value: Json) -> Any:
    """JSON as the type that an annotation names; raise ValueError if it cannot be."""
    if annotation in (Any, None, type(value)):
        return value
    try:
        return TypeAdapter(annotation).validate_python(value, by_alias=True, by_name=True)
    except (PydanticUserError, TypeError, NameError) as error:
        raise ValueError(str(error)) from None


def try_build(annotation: Any, value: Json) -> Any:
    with suppress(ValueError):
        return build(annotation, value)
    return value


def dump(value: Any) -> Any:
    """A value with its models and dataclasses taken apart, so that `build` can make it again."""
    return _ANY.dump_python(value, by_alias=True, round_trip=True, warnings=False)


def _parameter(annotation: Any, default: Any) -> Parameter:
    """A `Field` may stand in the annotation or in the default's place."""
    given: Any = PydanticUndefined if default is REQUIRED else default
    field = FieldInfo.from_annotated_attribute(annotation, given)
    alias = field.validation_alias if isinstance(field.validation_alias, str) else None
    if isinstance(default, FieldInfo | dataclasses.Field):
        default = REQUIRED
    with suppress(ValueError):  # Its factory wants the other fields.
        if default is REQUIRED and not field.is_required():
            default = field.get_default(call_default_factory=True)
    return Parameter(annotation, default, alias)
