"""LangChain's tools and toolkits, with what LangGraph injects into them."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, BaseToolkit, InjectedToolArg, InjectedToolCallId, Tool

from mockdrift._core.declared_changes import EFFECT_OF_HINT
from mockdrift._core.values import JsonObject
from mockdrift._transports.python.annotations import (
    REQUIRED,
    Parameter,
    argument_of,
    fields_of,
    generic_of,
    parameters_of,
)
from mockdrift._transports.python.tool import CALL_ID, MissingContext, PythonTool


def adapt(thing: Any) -> Any:
    if isinstance(thing, BaseToolkit):
        return thing.get_tools()
    if hasattr(thing, "tools_by_name"):  # A ToolNode.
        return list(thing.tools_by_name.values())
    if hasattr(thing, "builder") and hasattr(thing, "nodes"):  # A compiled graph.
        nodes = (getattr(node, "bound", None) for node in thing.nodes.values())
        return [node for node in nodes if hasattr(node, "tools_by_name")] or None
    return _tool(thing) if isinstance(thing, BaseTool) else None


def _tool(tool: Any) -> PythonTool:
    if hasattr(tool, "coroutine"):
        bodies, is_async = list(filter(None, (tool.func, tool.coroutine))), not tool.func
    else:
        is_async = type(tool)._arun is not BaseTool._arun
        bodies = [tool._arun, tool._run] if is_async else [tool._run]
    own = parameters_of(bodies[0])
    injected = {name: p for name, p in own.items() if _marker(p) or _is_runtime(p)}
    visible = {
        name: own.get(name, Parameter(default=schema.get("default", REQUIRED)))
        for name, schema in tool.args.items()
    }
    adapted = PythonTool(
        tool.name,
        bodies,
        partial(_invoke, tool.ainvoke if is_async else tool.invoke, tool.name, injected),
        visible | fields_of(tool.tool_call_schema),
        _context_type(injected),
        bool(own.keys() - visible.keys()) and not isinstance(tool, Tool),
        EFFECT_OF_HINT.get((tool.metadata or {}).get("readOnlyHint")),
    )
    if isinstance(tool, Tool):  # It takes one value, which its function may call anything.
        key = next(iter(tool.args)) if tool.args_schema else "__arg1"
        adapted = replace(adapted, packed=lambda given: {key: next(iter(given.values()))})
    if tool.response_format == "content_and_artifact":  # No model and no trace sees the artifact.
        adapted = replace(adapted, unwrap=lambda pair: pair[0], wrap=lambda value, _: (value, None))
    return adapted


def _invoke(
    run: Any, name: str, injected: Mapping[str, Parameter], args: JsonObject, context: Any
) -> Any:
    known = dict(context if isinstance(context, Mapping) else getattr(context, "__dict__", {}))
    config: dict[str, Any] = {"configurable": dict(known)}
    if graph := sys.modules.get("langgraph.runtime"):  # For `get_runtime()`.
        runtime = graph.Runtime(context=context, store=known.get("store"))
        config["configurable"]["__pregel_runtime"] = runtime
    state, given = {"messages": [], **known}, {}
    for key, parameter in injected.items():
        marker = _marker(parameter)
        field = getattr(marker, "field", key)
        if _is_runtime(parameter):
            given[key] = generic_of(parameter.annotation)(
                state=state,
                context=context,
                config=config,
                stream_writer=lambda _: None,
                tool_call_id=CALL_ID,
                store=known.get("store"),
            )
        elif field is None or field in state:
            given[key] = state[field] if field else state
        elif parameter.default is REQUIRED and not isinstance(marker, InjectedToolCallId):
            raise MissingContext(f"'{field}' in its context")
    return run({"type": "tool_call", "id": CALL_ID, "name": name, "args": args | given}, config)


def _marker(parameter: Parameter) -> Any:
    """The `InjectedToolArg` in `Annotated[str, ...]`, which may stand there as its class."""
    marks = getattr(parameter.annotation, "__metadata__", ())
    own = (mark for mark in marks if issubclass(_class_of(mark), InjectedToolArg))
    return next((mark() if isinstance(mark, type) else mark for mark in own), None)


def _class_of(thing: Any) -> type:
    return thing if isinstance(thing, type) else type(thing)


def _is_runtime(parameter: Parameter) -> bool:
    return getattr(generic_of(parameter.annotation), "__name__", "") == "ToolRuntime"


def _context_type(injected: Mapping[str, Parameter]) -> Any:
    runtimes = (argument_of(p.annotation) for p in injected.values() if _is_runtime(p))
    by_name = any(
        p.default is REQUIRED
        and (marker := _marker(p))
        and not isinstance(marker, InjectedToolCallId)
        and getattr(marker, "field", "") not in (None, "messages")
        for p in injected.values()
    )
    return next(filter(None, runtimes), Any if by_name else None)
