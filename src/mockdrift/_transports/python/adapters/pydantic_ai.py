"""The tools, toolsets and agents of pydantic-ai."""

import inspect
from dataclasses import replace
from typing import Any

from pydantic_ai import Agent, RunContext, Tool, toolsets
from pydantic_ai.models.test import TestModel
from pydantic_ai.usage import RunUsage

from mockdrift._core.values import JsonObject
from mockdrift._transports.python.adapters import tools_in
from mockdrift._transports.python.annotations import (
    argument_of,
    fields_of,
    generic_of,
    parameters_of,
)
from mockdrift._transports.python.tool import CALL_ID, PythonTool


def adapt(thing: Any) -> Any:
    if isinstance(thing, Agent | toolsets.CombinedToolset):
        return [toolset for toolset in thing.toolsets if adapt(toolset) is not None]
    if isinstance(thing, toolsets.FunctionToolset):
        return list(thing.tools.values())
    if isinstance(thing, toolsets.WrapperToolset) and adapt(thing.wrapped) is not None:
        return [replace(tool, name=_renamed(thing, tool.name)) for tool in tools_in(thing.wrapped)]
    if inspect.isroutine(thing) and _takes_context(thing):
        return _tool(Tool(thing))
    return _tool(thing) if isinstance(thing, Tool) else None


def _renamed(wrapper: Any, name: str) -> str:
    if isinstance(wrapper, toolsets.PrefixedToolset):
        return f"{wrapper.prefix}_{name}"
    return next((new for new, old in getattr(wrapper, "name_map", {}).items() if old == name), name)


def _takes_context(function: Any) -> bool:
    annotations = [parameter.annotation for parameter in parameters_of(function).values()]
    return bool(annotations) and generic_of(annotations[0]) is RunContext


def _tool(tool: Any) -> PythonTool:
    schema, parameters = tool.function_schema, parameters_of(tool.function)

    def invoke(args: JsonObject, context: Any) -> Any:
        details: dict[str, Any] = {"tool_name": tool.name, "tool_call_id": CALL_ID}
        run = RunContext(deps=context, model=TestModel(), usage=RunUsage(), **details)
        return schema.call(schema.validator.validate_python(args), run)

    first = next(iter(parameters), "")
    context = argument_of(parameters.pop(first).annotation) if tool.takes_ctx and first else None
    adapted = PythonTool(tool.name, [tool.function], invoke, parameters, context, tool.takes_ctx)
    if single := schema.single_arg_name:  # The model gives the fields of the only parameter.
        fields = fields_of(parameters[single].annotation)
        return replace(adapted, parameters=fields, packed=lambda given: given[single])
    return adapted
