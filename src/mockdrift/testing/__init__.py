"""A scripted model, so that an agent's tests need no key, no quota and no network."""

from mockdrift.testing._errors import (
    MalformedReplyError,
    ModelError,
    ModelRateLimitError,
    ModelTimeoutError,
    ModelTransportError,
    RequestRefusedError,
    ScriptExhaustedError,
)
from mockdrift.testing._provider import FakeModelProvider
from mockdrift.testing._turns import Fault, ScriptedTurn
from mockdrift.testing._values import (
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
