"""What the model does when it is next called."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Self, TypeAlias

from mockdrift._core.values.json import Json
from mockdrift._models import errors
from mockdrift._models.values import ModelReply, ModelRequest, ToolCall


class Fault(StrEnum):
    """A way in which a call to a model fails."""

    TIMEOUT = "timeout"
    RATE_LIMIT = "rate_limit"
    TRANSPORT = "transport"
    MALFORMED = "malformed"


_ERRORS: dict[Fault, type[errors.ModelError]] = {
    Fault.TIMEOUT: errors.ModelTimeoutError,
    Fault.RATE_LIMIT: errors.ModelRateLimitError,
    Fault.TRANSPORT: errors.ModelTransportError,
    Fault.MALFORMED: errors.MalformedReplyError,
}


@dataclass(frozen=True)
class ScriptedTurn:
    """One step of a script. Make it with `saying`, `calling`, `returning` or `failing`."""

    _reply: ModelReply
    _fault: Fault | None = None

    @classmethod
    def saying(
        cls, text: str, *, input_tokens: int = 0, output_tokens: int = 0, cost: float | Decimal = 0
    ) -> Self:
        """Answer with text."""
        if not isinstance(text, str):
            raise TypeError(f"saying() takes text, not {text!r}; for a payload use returning()")
        return cls(
            ModelReply(text=text, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
        )

    @classmethod
    def calling(
        cls,
        name: str,
        arguments: Mapping[str, Json] | None = None,
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cost: float | Decimal = 0,
    ) -> Self:
        """Ask for a tool to be run, whether or not the request offers it."""
        silent = cls.saying("", input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
        return silent.and_calling(name, arguments)

    @classmethod
    def returning(
        cls,
        payload: Json,
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cost: float | Decimal = 0,
    ) -> Self:
        """Answer with structured output, whether or not it follows the requested schema."""
        text = json.dumps(payload, ensure_ascii=False)
        said = cls.saying(text, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
        return cls(replace(said._reply, payload=json.loads(text)))

    @classmethod
    def failing(
        cls,
        fault: Fault,
        *,
        payload: Json = None,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cost: float | Decimal = 0,
    ) -> Self:
        """Fail at once. `payload` is what came from the vendor: text, bytes or a JSON value."""
        silent = cls.saying("", input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
        return cls(replace(silent._reply, payload=deepcopy(payload)), Fault(fault))

    def and_calling(self, name: str, arguments: Mapping[str, Json] | None = None) -> Self:
        """This turn with one more tool call."""
        if self._fault:
            raise ValueError("a failing turn cannot call a tool")
        if not isinstance(arguments, Mapping | None):
            raise TypeError(f"the arguments of {name} must be a mapping, not {arguments!r}")
        call = ToolCall(name, json.loads(json.dumps(dict(arguments or {}))))
        return type(self)(replace(self._reply, tool_calls=(*self._reply.tool_calls, call)))


Turn: TypeAlias = ScriptedTurn | Callable[[ModelRequest], ScriptedTurn]


def check_turns(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    for turn in turns:
        if not isinstance(turn, ScriptedTurn) and not callable(turn):
            raise TypeError(f"a turn is a ScriptedTurn or a function that returns one: {turn!r}")
    return turns


def play(turn: Turn, request: ModelRequest, stamp: str) -> ModelReply:
    """A fresh copy of the turn's reply, with ids made from `stamp`. Raises the turn's fault."""
    scripted = turn if isinstance(turn, ScriptedTurn) else turn(request)
    if not isinstance(scripted, ScriptedTurn):
        raise TypeError(f"{turn!r} must return a ScriptedTurn, not {scripted!r}")
    reply = deepcopy(scripted._reply)
    if scripted._fault:
        raise _ERRORS[scripted._fault](
            f"the script has a {scripted._fault} fault here",
            payload=reply.payload,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=reply.cost,
        )
    calls = (replace(call, id=f"call_{stamp}_{n}") for n, call in enumerate(reply.tool_calls))
    return replace(reply, id=stamp, tool_calls=tuple(calls))
