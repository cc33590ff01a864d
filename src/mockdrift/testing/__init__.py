"""A scripted model, so that an agent's tests need no key, no quota and no network."""

from mockdrift._models.errors import (
    MalformedReplyError,
    ModelError,
    ModelRateLimitError,
    ModelTimeoutError,
    ModelTransportError,
    RequestRefusedError,
    ScriptExhaustedError,
)
from mockdrift._models.provider import FakeModelProvider
from mockdrift._models.turns import Fault, ScriptedTurn
from mockdrift._models.values import (
    Capability,
    Message,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolResult,
)

__all__ = [
    "Capability",
    "FakeModelProvider",
    "Fault",
    "MalformedReplyError",
    "Message",
    "ModelError",
    "ModelRateLimitError",
    "ModelReply",
    "ModelRequest",
    "ModelTimeoutError",
    "ModelTransportError",
    "RequestRefusedError",
    "ScriptExhaustedError",
    "ScriptedTurn",
    "ToolCall",
    "ToolResult",
]
