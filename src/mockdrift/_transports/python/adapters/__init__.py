"""A module per framework. Each has `adapt(thing)`, which gives a tool, its parts, or None."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from mockdrift._transports.python.adapters import functions
from mockdrift._transports.python.tool import PythonTool

_ADAPTERS = {
    "langchain_core": "langchain",
    "agents.tool_context": "openai_agents",
    "pydantic_ai": "pydantic_ai",
    "strands": "strands",
}
"""By the module that shows a framework to be in use. No other framework is ever imported."""


def tools_in(thing: Any) -> Iterator[PythonTool]:
    """The tools in a tool, a toolset, an agent or a collection; raise TypeError if it is none."""
    in_use = (name for module, name in _ADAPTERS.items() if module in sys.modules)
    for adapter in (*(import_module(f"{__name__}.{name}") for name in in_use), functions):
        if isinstance(found := adapter.adapt(thing), PythonTool):
            yield found
        elif found is not None:
            yield from _tools_among(found)
        if found is not None:
            return
    raise TypeError(f"{_described(thing)} is not a tool, a toolset or a list of them")


def _tools_among(parts: Iterable[Any]) -> Iterator[PythonTool]:
    if not isinstance(parts, Mapping):
        yield from (tool for part in parts for tool in tools_in(part))
        return
    for name, part in parts.items():
        tools = list(tools_in(part))
        yield from tools if tools[1:] else (replace(tool, name=name) for tool in tools)


def _described(thing: Any) -> str:
    if isinstance(thing, type):
        return f"the class {thing.__name__}"
    return f"an object of type {type(thing).__name__}"
