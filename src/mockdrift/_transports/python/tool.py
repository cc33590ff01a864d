"""A Python tool, whichever framework it was written for."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from mockdrift._core.declared_changes import Effect
from mockdrift._core.values import Json, JsonObject, canonical
from mockdrift._transports.plain import plain
from mockdrift._transports.python.annotations import REQUIRED, Parameter, built_if_possible, hint_of

CALL_ID = "mockdrift"
"""Stands for the id that a model gives its call."""


class MissingContext(Exception):
    """A tool cannot be called without this."""


@dataclass(frozen=True)
class PythonTool:
    name: str
    bodies: Sequence[Callable[..., Any]]
    """The user's own code: what the framework runs, and whose return value is the result."""
    invoke: Callable[[JsonObject, Any], Any]
    """Call it as its framework would, with a model's arguments and a context."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """Those that the model gives."""
    context: Any = None
    """The type of the context, if it cannot do without one."""
    takes_context: bool = False
    effect: Effect | None = None
    packed: Callable[[dict[str, Any]], Any] | None = None
    """Finds the model's arguments, where the body gets them as one value."""
    unwrap: Callable[[Any], Any] = lambda value: value
    """Takes off a return value what is only there for the framework."""
    wrap: Callable[[Any, dict[str, Any]], Any] = lambda value, _: value
    """The reverse, given what the body was called with."""

    def args_of(self, bound: inspect.BoundArguments) -> JsonObject:
        """The model's arguments, out of all that the body is called with."""
        if self.packed:
            return self.normal(plain(self.packed(bound.arguments)))
        args: JsonObject = {}
        for name, value in bound.arguments.items():
            if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                args |= value
            elif name in self.parameters:
                args[name] = value
        return self.normal(plain(args))

    def normal(self, args: JsonObject) -> JsonObject:
        """Arguments as they are once the framework has converted them, less their defaults."""
        normal = {}
        for name, value in args.items():
            annotation, default = self.parameters.get(name, Parameter())
            value = plain(built_if_possible(annotation, value))
            if default is REQUIRED or canonical(value) != canonical(plain(default)):
                normal[name] = value
        return normal

    def returning(self, result: Json, bound: inspect.BoundArguments) -> Any:
        """A recorded result as the body would return it."""
        return self.wrap(revived(self.bodies[0], result), bound.arguments)


def revived(function: Callable[..., Any], result: Json) -> Any:
    """A copy of a result, as the function's return type if that loses and changes nothing."""
    value = built_if_possible(hint_of(function, "return"), deepcopy(result))
    is_faithful = not isinstance(value, Iterator) and plain(value, result) == result
    return value if is_faithful else deepcopy(result)
