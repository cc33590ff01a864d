"""httpx and its fork, httpx2, at their transports."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from types import ModuleType
from typing import Any

from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, NoAnswer, Request, Response
from mockdrift._traffic.outages import no_answer
from mockdrift._traffic.patches import Patches


def hook_httpx(patches: Patches, httpx: ModuleType) -> None:
    patches.wrap(httpx.HTTPTransport, "handle_request", partial(_send, httpx))
    patches.wrap(httpx.AsyncHTTPTransport, "handle_async_request", partial(_send_async, httpx))


def from_httpx(httpx: ModuleType, sent: Any) -> Request:
    name = f"{sent.method} {sent.url.netloc.decode()}{sent.url.path}"
    request = Request(name, sent.method, str(sent.url), sent.headers)
    with suppress(httpx.RequestNotRead):
        return request._replace(body=sent.content)
    return request


def to_httpx(httpx: ModuleType, response: Response) -> Any:
    headers = {**response.headers, "content-length": str(len(response.body))}
    return httpx.Response(response.status, headers=headers, stream=httpx.ByteStream(response.body))


def _send(httpx: ModuleType, send: Callable[..., Any], transport: Any, request: Any) -> Any:
    if reads := chain.reads_bodies():
        request.read()
    with _exchanging(httpx, request) as exchange:
        if not (response := _answer(httpx, exchange, request)):
            response = send(transport, request)
            body = response.read() if reads else b""
            exchange.response = Response(response.status_code, response.headers, body)
    return response


async def _send_async(httpx: ModuleType, send: Any, transport: Any, request: Any) -> Any:
    if reads := chain.reads_bodies():
        await request.aread()
    with _exchanging(httpx, request) as exchange:
        if not (response := _answer(httpx, exchange, request)):
            response = await send(transport, request)
            body = await response.aread() if reads else b""
            exchange.response = Response(response.status_code, response.headers, body)
    return response


def _exchanging(httpx: ModuleType, sent: Any) -> AbstractContextManager[Exchange]:
    request = from_httpx(httpx, sent)
    return chain.exchanging(request, partial(no_answer, request.name, httpx.TransportError))


def _answer(httpx: ModuleType, exchange: Exchange, sent: Any) -> Any:
    try:
        response = chain.answer(exchange)
    except NoAnswer as silence:
        kind = httpx.ReadTimeout if silence.timed_out else httpx.ConnectError
        raise kind(str(silence.__cause__), request=sent) from silence.__cause__
    return response and to_httpx(httpx, response)
