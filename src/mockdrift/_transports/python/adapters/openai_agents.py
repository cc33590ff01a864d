"""The function tools and agents of openai-agents."""

import inspect
import json
from typing import Any

from agents import Agent, FunctionTool, RunContextWrapper
from agents.tool_context import ToolContext

from mockdrift._core.values import JsonObject
from mockdrift._transports.python.annotations import argument_of, generic_of, parameters_of
from mockdrift._transports.python.tool import CALL_ID, PythonTool

_CONTEXTS = (RunContextWrapper, ToolContext)


def adapt(thing: Any) -> Any:
    if isinstance(thing, Agent):
        return _reachable(thing, [])
    if isinstance(thing, FunctionTool):
        return _tool(thing)
    # A hosted tool runs at the model's vendor, and no result of it passes through here.
    return [] if type(thing).__module__ == "agents.tool" else None


def _reachable(agent: Any, seen: list[Any]) -> list[Any]:
    """An agent's tools, and those of the agents that it hands over to or uses as tools."""
    if any(agent is other for other in seen):
        return []
    seen.append(agent)
    inner = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
    others = (other for other in (*agent.handoffs, *inner) if isinstance(other, Agent))
    own = [tool for tool, within in zip(agent.tools, inner, strict=True) if within is None]
    return own + [tool for other in others for tool in _reachable(other, seen)]


def _tool(tool: Any) -> PythonTool:
    def invoke(args: JsonObject, context: Any) -> Any:
        text = json.dumps(args)
        details = {"tool_name": tool.name, "tool_call_id": CALL_ID, "tool_arguments": text}
        return tool.on_invoke_tool(ToolContext(context, **details), text)

    function = _decorated_function(tool)
    parameters = parameters_of(function or tool.on_invoke_tool)
    first = next(iter(parameters), "")
    takes_context = bool(first) and generic_of(parameters[first].annotation) in _CONTEXTS
    context = argument_of(parameters.pop(first).annotation) if takes_context else None
    if function:
        return PythonTool(tool.name, [function], invoke, parameters, context, takes_context)
    return PythonTool(
        tool.name,
        [tool.on_invoke_tool],
        invoke,
        context=context,
        takes_context=takes_context,
        packed=lambda given: json.loads(list(given.values())[1] or "{}"),
    )


def _decorated_function(tool: Any) -> Any:
    """What `@function_tool` was put on. Older releases keep it only in a closure."""
    function = getattr(tool, "__wrapped__", None)
    invoker = getattr(tool.on_invoke_tool, "_invoke_tool_impl", tool.on_invoke_tool)
    while function is None and inspect.isfunction(invoker):
        held = inspect.getclosurevars(invoker).nonlocals
        function, invoker = held.get("the_func"), held.get("_on_invoke_tool_impl")
    return function
