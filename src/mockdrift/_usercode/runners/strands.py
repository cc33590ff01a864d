"""Running an agent of Strands, which keeps its conversation from one run to the next."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

from strands import Agent
from strands.agent import AgentResult

from mockdrift._core.values.json import Json, to_text
from mockdrift._usercode.runners import RunResult
from mockdrift._usercode.tool import Context

_MEMORY = ("messages", "state", "_interrupt_state", "_model_state")
_initial_memory: "WeakKeyDictionary[Any, dict[str, Any]]" = WeakKeyDictionary()


def is_agent(thing: Any) -> bool:
    return isinstance(thing, Agent)


def context_type(agent: Any) -> None:
    return None


def run(agent: Any, question: Json, context: Context) -> RunResult:
    # The project's other tests may have talked to it since it was first seen.
    vars(agent).update(deepcopy(_initial_memory.setdefault(agent, deepcopy(_memory_of(agent)))))
    for name, value in context.fields.items():
        with suppress(ValueError):  # The state holds only JSON.
            agent.state.set(name, value)
    given = question if isinstance(question, list) else to_text(question)
    result = agent(given, invocation_state=dict(context.fields))
    blocks = (block for message in agent.messages for block in message["content"])
    return RunResult(_answer(result), [b["toolUse"]["name"] for b in blocks if "toolUse" in b])


def read(result: Any) -> RunResult | None:
    return RunResult(_answer(result)) if isinstance(result, AgentResult) else None


def parts_of(agent: Any) -> list[Any]:
    """Its tools' functions, and the agents that it uses as tools."""
    tools = agent.tool_registry.registry.values()
    return [getattr(tool, "_tool_func", None) or getattr(tool, "agent", None) for tool in tools]


@contextmanager
def forgetting(agent: Any) -> Iterator[None]:
    """Leave the agent as it was found."""
    messages, manager = agent.messages, vars(agent.conversation_manager)
    state, counts, memory = agent.state, dict(manager), deepcopy(_memory_of(agent))
    try:
        yield
    finally:
        # The user's code may hold these two as well, so they stay the same objects.
        messages[:] = memory["messages"]
        vars(state).update(vars(memory["state"]))
        vars(agent).update(memory, messages=messages, state=state)
        manager.update(counts)


def _memory_of(agent: Any) -> dict[str, Any]:
    return {name: vars(agent)[name] for name in _MEMORY if name in vars(agent)}


def _answer(result: Any) -> Any:
    if pauses := getattr(result, "interrupts", None):
        return {"interrupts": [pause.reason for pause in pauses]}
    return getattr(result, "structured_output", None) or str(result).removesuffix("\n")
