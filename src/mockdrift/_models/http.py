"""Answering the openai and anthropic clients at the transports of httpx and httpx2."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from mockdrift._core.values.json import Json, JsonObject, try_parse
from mockdrift._models import anthropic, openai_chat, openai_responses, wire
from mockdrift._models.errors import (
    MalformedReplyError,
    ModelRateLimitError,
    ModelTimeoutError,
    ModelTransportError,
)
from mockdrift._models.values import ModelReply, ModelRequest
from mockdrift._traffic.patches import Patches

_DIALECTS: dict[str, wire.Dialect] = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/v1/messages": anthropic,
}
_VENDOR_HOST = re.compile(
    r"(.+\.)?(api\.openai\.com|api\.anthropic\.com|openai\.azure\.com|services\.ai\.azure\.com)"
    r"|bedrock-(runtime|mantle)\b.*\.(amazonaws\.com|api\.aws)"
    r"|(.+-)?(aiplatform|generativelanguage)\.googleapis\.com"
)
_VENDOR_CLIENT = re.compile(r"(Async)?\w*(OpenAI|Anthropic)\w*/Python")
_MODEL_PATHS = ("/embeddings", "/completions", "/moderations", "/input_tokens", "/compact")
_ENVIRONMENT = {
    "OPENAI_API_KEY": wire.PLACEHOLDER,
    "AZURE_OPENAI_API_KEY": wire.PLACEHOLDER,
    "ANTHROPIC_API_KEY": wire.PLACEHOLDER,
    # Given any key, openai-agents uploads its traces, from a thread that outlives the block.
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}
_RATE_LIMITED = {
    "type": "error",
    "error": {"type": "rate_limit_error", "code": "rate_limit_exceeded", "message": "Scripted."},
}

_last_failure: ContextVar[Exception | None] = ContextVar("mockdrift_failure", default=None)
"""An SDK retries in the thread or task that made the first attempt."""


def tap_http(patches: Patches, answer: wire.Answer) -> None:
    for name, value in _ENVIRONMENT.items():
        patches.default(name, value)
    for name in filter(importlib.util.find_spec, ("httpx", "httpx2")):
        httpx = importlib.import_module(name)
        tap = _Tap(httpx, patches, answer)
        patches.wrap(httpx.HTTPTransport, "handle_request", tap.handle)
        patches.wrap(httpx.AsyncHTTPTransport, "handle_async_request", tap.handle_async)


@dataclass(frozen=True)
class _Tap:
    httpx: ModuleType
    patches: Patches
    answer: wire.Answer

    def handle(self, send: Callable[..., Any], transport: Any, request: Any) -> Any:
        return self._response(request) or send(transport, request)

    async def handle_async(self, send: Callable[..., Any], transport: Any, request: Any) -> Any:
        return self._response(request) or await send(transport, request)

    def _response(self, request: Any) -> Any:
        """The scripted response, or None if the request is not for a model."""
        path = request.url.path.rstrip("/")
        dialect = next((d for end, d in _DIALECTS.items() if path.endswith(end)), None)
        body = self._json(request) if dialect or path.endswith(_MODEL_PATHS) else {}
        # A survey tool may well post to /responses, but it names no model.
        if "model" not in body and not _is_for_vendor(request):
            return None
        if not dialect or not body:
            endpoint = f"{request.method} {request.url.host}{path}"
            return self._reply(request, partial(wire.refuse, endpoint))
        try:
            reply = self._reply(request, partial(dialect.read, body))
        except ModelTimeoutError as error:
            raise self.httpx.ReadTimeout(str(error), request=request) from error
        except ModelTransportError as error:
            raise self.httpx.ConnectError(str(error), request=request) from error
        except ModelRateLimitError as error:
            return self._whole(429, wire.encode(error.payload, _RATE_LIMITED))
        except MalformedReplyError as error:
            content = wire.encode(error.payload, wire.CUT_OFF)
            # Anthropic's client skips events of other names, and OpenAI's minds no name.
            events = [("message_start", content)]
            return self._stream(events) if body.get("stream") else self._whole(200, content)
        if body.get("stream"):
            return self._stream(dialect.events(reply, body))
        return self._whole(200, dialect.whole(reply, body))

    def _reply(self, request: Any, read: Callable[[], ModelRequest]) -> ModelReply:
        """One call of an SDK takes one turn: its own retries meet the same failure, at once."""
        retried = request.headers.get("x-stainless-retry-count", "0") != "0"
        if retried and (failure := _last_failure.get()):
            raise failure
        _last_failure.set(None)
        try:
            return self.answer(read)
        except Exception as error:
            _last_failure.set(error)
            _skip_backoff(self.patches)
            raise

    def _json(self, request: Any) -> JsonObject:
        try:
            body = try_parse(request.content.decode(errors="replace"))
        except self.httpx.RequestNotRead:
            return {}
        return body if isinstance(body, dict) else {}

    def _whole(self, status: int, data: Json, media_type: str = "application/json") -> Any:
        stream = self.httpx.ByteStream(wire.encode(data))
        return self.httpx.Response(status, headers={"content-type": media_type}, stream=stream)

    def _stream(self, events: Iterable[wire.Event]) -> Any:
        return self._whole(200, b"".join(map(_server_sent, events)), "text/event-stream")


def _is_for_vendor(request: Any) -> bool:
    return bool(
        _VENDOR_HOST.fullmatch(request.url.host)
        or _VENDOR_CLIENT.match(request.headers.get("user-agent", ""))
        or "anthropic-version" in request.headers
    )


def _skip_backoff(patches: Patches) -> None:
    """Done at a failure rather than on entry, as the agent may import its SDK late."""
    for sdk in ("openai", "anthropic"):
        client = getattr(sys.modules.get(f"{sdk}._base_client"), "BaseClient", object)
        if hasattr(client, "_calculate_retry_timeout"):
            patches.wrap(client, "_calculate_retry_timeout", lambda *_, **__: 0.0)


def _server_sent(event: wire.Event) -> bytes:
    name, data = event
    head = f"event: {name}\n".encode() if name else b""
    return head + b"".join(b"data: %s\n" % line for line in wire.encode(data).split(b"\n")) + b"\n"
