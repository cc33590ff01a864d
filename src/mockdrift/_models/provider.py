"""The fake model, as a test holds it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from types import TracebackType
from typing import Self

from mockdrift._core.values.json import Json, JsonObject
from mockdrift._models.reading import read_request
from mockdrift._models.script import Script
from mockdrift._models.switchboard import SWITCHBOARD
from mockdrift._models.turns import Turn, check_turns
from mockdrift._models.values import Capability, ModelReply, ModelRequest

_EVERYTHING = frozenset(Capability)


class FakeModelProvider:
    """A model that answers from a script: directly, and inside `with` through the real SDKs.

    A turn is a `ScriptedTurn`, or a function of the `ModelRequest` that returns one.
    """

    def __init__(
        self, *turns: Turn, strict: bool = True, capabilities: Iterable[Capability] = _EVERYTHING
    ) -> None:
        self._script = Script(strict=strict, capabilities=capabilities)
        self.script(*turns)

    @classmethod
    def factory(
        cls, *turns: Turn, strict: bool = True, capabilities: Iterable[Capability] = _EVERYTHING
    ) -> Callable[[], Self]:
        """A function that makes a fresh provider with this script, for each of several runs."""
        return partial(cls, *check_turns(turns), strict=strict, capabilities=tuple(capabilities))

    def script(self, *turns: Turn) -> Self:
        """Add turns to the end of the script."""
        self._script.turns.extend(check_turns(turns))
        return self

    @property
    def remaining(self) -> int:
        """The number of turns left."""
        return len(self._script.turns) - self._script.taken

    @property
    def requests(self) -> tuple[ModelRequest, ...]:
        """The requests so far, oldest first, whether or not they were answered."""
        return tuple(self._script.requests)

    @property
    def calls(self) -> int:
        """The number of requests so far."""
        return len(self._script.requests)

    def complete(
        self,
        messages: str | Sequence[Mapping[str, Json]],
        *,
        tools: Iterable[str | Mapping[str, Json]] = (),
        schema: JsonObject | None = None,
        stream: bool = False,
    ) -> ModelReply:
        """Answer a prompt, or messages in the form of Chat Completions, with the next turn.

        Tools are names or definitions. `stream` only asks for the capability: the reply is whole.
        """
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        body: JsonObject = {
            "messages": [dict(message) for message in messages],
            "tools": [{"name": tool} if isinstance(tool, str) else dict(tool) for tool in tools],
            "stream": stream,
        }
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
        return self._script.answer(read_request(deepcopy(body)))

    async def acomplete(
        self,
        messages: str | Sequence[Mapping[str, Json]],
        *,
        tools: Iterable[str | Mapping[str, Json]] = (),
        schema: JsonObject | None = None,
        stream: bool = False,
    ) -> ModelReply:
        """`complete`, for async code."""
        return self.complete(messages, tools=tools, schema=schema, stream=stream)

    def __enter__(self) -> Self:
        """Answer the openai, anthropic and Bedrock clients until the block ends."""
        SWITCHBOARD.connect(self._script)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Raise what went wrong beneath an SDK, if it was swallowed or wrapped on its way out."""
        problem = SWITCHBOARD.disconnect(self._script)
        if problem is None or problem is error:
            return
        if error is None or problem in _causes(error):
            raise problem
        error.add_note(
            f"Before this, the scripted model raised {type(problem).__name__}: {problem}"
        )


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return chain
