"""A module per framework. Each has `adapt(thing)`, which gives a tool, its parts, or None.

It raises `OutOfReach` for what is its framework's, and cannot be replaced.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from mockdrift._usercode.adapters import functions
from mockdrift._usercode.tool import PythonTool

_ADAPTERS = {
    "langchain_core": "langchain",
    "agents.tool_context": "openai_agents",
    "pydantic_ai": "pydantic_ai",
    "strands": "strands",
}
"""By the module that shows a framework to be in use. No other framework is ever imported."""


def tools_in(thing: Any) -> Iterator[PythonTool]:
    """The tools in a tool, a toolset, an agent or a collection; raise TypeError if it is none."""
    for adapter in (*_adapters(thing), functions):
        if isinstance(found := adapter.adapt(thing), PythonTool):
            yield found
        elif found is not None:
            yield from _tools_among(found)
        if found is not None:
            return
    raise TypeError(f"{_describe(thing)} is not a tool, a toolset or a list of them")


def _adapters(thing: Any) -> Iterator[Any]:
    """One that does not fit its framework's version stands in the way of that one's tools only."""
    for module, name in _ADAPTERS.items():
        try:
            if module in sys.modules:
                yield import_module(f"{__name__}.{name}")
        except ImportError as error:
            if type(thing).__module__.startswith(package := module.partition(".")[0]):
                raise TypeError(f"this version of {package} is not supported ({error})") from None


def _tools_among(parts: Iterable[Any]) -> Iterator[PythonTool]:
    if not isinstance(parts, Mapping):
        yield from (tool for part in parts for tool in tools_in(part))
        return
    for name, part in parts.items():
        tools = list(tools_in(part))
        yield from tools if tools[1:] else (replace(tool, name=name) for tool in tools)


def _describe(thing: Any) -> str:
    if isinstance(thing, type):
        return f"the class {thing.__name__}"
    return f"an object of type {type(thing).__name__}"
