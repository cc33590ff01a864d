"""What the vendors' replies have in common."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NoReturn, Protocol, TypeAlias

from mockdrift._core.values.json import Json, JsonObject
from mockdrift._models.errors import RequestRefusedError
from mockdrift._models.values import ModelReply, ModelRequest

Answer: TypeAlias = Callable[[Callable[[], ModelRequest]], ModelReply]
"""Takes a function that reads a request, and gives the reply of whichever script is due."""
Event: TypeAlias = tuple[str, Json]
"""The name and the data of one event in a stream."""

PLACEHOLDER = "mockdrift-scripted-model"
"""Stands in for a key, or for the name of a model."""
CREATED = 1_767_225_600
"""The time of every reply: the start of 2026."""
CUT_OFF = '{"id": "cut-off'
"""The body of a malformed reply whose turn has no payload."""


class Dialect(Protocol):
    """A module that writes one vendor's format over HTTP."""

    def whole(self, reply: ModelReply, body: JsonObject) -> JsonObject:
        """The answer to a request that does not stream."""

    def events(self, reply: ModelReply, body: JsonObject) -> Iterator[Event]:
        """The answer to a request that streams."""


def refuse(endpoint: str) -> NoReturn:
    raise RequestRefusedError(
        f"a scripted model cannot answer {endpoint}",
        next_step="Replace that call in the test; it was not sent.",
    )


def split_words(text: str) -> list[str]:
    """Text cut before each word, so that a reader of a stream has to join it."""
    return re.findall(r"\s*\S+|\s+", text)


def cost_of(reply: ModelReply) -> JsonObject:
    """No vendor has a field for the cost, so there is one only if the turn was given a cost."""
    return {"cost": float(reply.cost)} if reply.cost else {}


def encode(payload: Json, default: Json = None) -> bytes:
    """Bytes and text as they are, and anything else as JSON."""
    payload = default if payload is None else payload
    if isinstance(payload, bytes):
        return payload
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()
