"""The tools and agents of Strands."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from strands import Agent
from strands.agent.state import AgentState
from strands.tools.decorator import DecoratedFunctionTool
from strands.tools.loader import load_tools_from_module
from strands.tools.tools import PythonAgentTool

from mockdrift._core.values import KINDS, JsonObject
from mockdrift._transports.python.annotations import parameters_of
from mockdrift._transports.python.tool import CALL_ID, PythonTool

_ID = "toolUseId"


def adapt(thing: Any) -> Any:
    if isinstance(thing, Agent):
        return [tool for tool in thing.tool_registry.registry.values() if adapt(tool)]
    if isinstance(thing, ModuleType):
        try:
            return load_tools_from_module(thing, thing.__name__.rpartition(".")[2])
        except AttributeError:
            return None
    return _tool(thing) if isinstance(thing, DecoratedFunctionTool | PythonAgentTool) else None


def _tool(tool: Any) -> PythonTool:
    function, visible = tool._tool_func, tool.tool_spec["inputSchema"]["json"].get("properties", {})
    own = parameters_of(function)
    adapted = PythonTool(
        tool.tool_name,
        [function],
        partial(_invoke, tool),
        {name: parameter for name, parameter in own.items() if name in visible},
        takes_context=bool(own.keys() - visible.keys()),
        unwrap=_without_id,
    )
    if isinstance(tool, PythonAgentTool):  # It gets the whole request, and answers with its id.
        return replace(
            adapted,
            takes_context=False,
            packed=lambda given: _first(given)["input"],
            wrap=lambda value, given: {**value, _ID: _first(given)[_ID]},
        )
    if inspect.isasyncgenfunction(function):  # All that it yields before the last is progress.
        return replace(
            adapted, unwrap=lambda items: _without_id(items[-1]), wrap=lambda value, _: [value]
        )
    return adapted


async def _invoke(tool: Any, args: JsonObject, context: Any) -> Any:
    known = dict(context if isinstance(context, Mapping) else getattr(context, "__dict__", {}))
    # A real Agent would build a model's client, and look for credentials.
    state = AgentState({key: value for key, value in known.items() if type(value) in KINDS})
    agent = SimpleNamespace(state=state, messages=[], name="mockdrift")
    use = {_ID: CALL_ID, "name": tool.tool_name, "input": args}
    events = [event async for event in tool.stream(use, {"agent": agent, **known})]
    return events[-1]["tool_result"]["content"][0].get("text")


def _first(given: dict[str, Any]) -> Any:
    return next(iter(given.values()))


def _without_id(value: Any) -> Any:
    return {k: v for k, v in value.items() if k != _ID} if isinstance(value, dict) else value
