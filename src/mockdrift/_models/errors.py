"""Faults that the script asked for, and requests that the script cannot answer."""

from decimal import Decimal

from mockdrift._core.values.json import Json
from mockdrift._models.values import Capability
from mockdrift.errors import MockdriftError


class ModelError(MockdriftError):
    """A scripted fault, with the raw payload and the usage that its turn was given."""

    def __init__(
        self,
        cause: str,
        *,
        payload: Json = None,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cost: float | Decimal = 0,
    ) -> None:
        super().__init__(cause)
        self.payload = payload
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens
        self.cost = cost


class ModelTimeoutError(ModelError):
    """`Fault.TIMEOUT`: no answer came in time."""


class ModelRateLimitError(ModelError):
    """`Fault.RATE_LIMIT`: the vendor turned the request away."""


class ModelTransportError(ModelError):
    """`Fault.TRANSPORT`: the connection failed."""


class MalformedReplyError(ModelError):
    """`Fault.MALFORMED`: an answer came, and cannot be read."""


class ScriptExhaustedError(MockdriftError):
    """The model was called more often than its script has turns."""

    def __init__(self, scripted: int, calls: int) -> None:
        super().__init__(
            f"the script has run out (turns: {scripted}, calls: {calls})",
            next_step="Script another turn, or pass strict=False for an empty final reply.",
        )
        self.args = (scripted, calls)  # What pickle rebuilds it from.
        self.scripted = scripted
        self.calls = calls


class RequestRefusedError(MockdriftError):
    """The fake cannot answer a request. `missing` holds any capabilities that it lacks."""

    def __init__(
        self,
        cause: str,
        *,
        missing: frozenset[Capability] = frozenset(),
        next_step: str | None = None,
    ) -> None:
        super().__init__(cause, next_step=next_step)
        self.missing = missing
