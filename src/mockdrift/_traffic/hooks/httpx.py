"""httpx and its fork, httpx2, at their transports."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, aclosing, closing, contextmanager, suppress
from functools import cache, partial
from types import ModuleType
from typing import Any

from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, NoAnswer, Request, Response
from mockdrift._traffic.hooks.bodies import Body, note_response
from mockdrift._traffic.hooks.messages import failures_of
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
    if chain.reads_bodies():
        request.read()
    with _exchanging(httpx, request) as exchange:
        if answer := _answer(httpx, exchange, request):
            return to_httpx(httpx, answer)
        response, body = send(transport, request), Body()
        if not chain.wants_body(response.headers):
            return _watched(httpx, exchange, response)
        with closing(response.stream) as stream:
            for chunk in stream:
                body.add(chunk)
        return _noted(httpx, exchange, response, bytes(body))


async def _send_async(httpx: ModuleType, send: Any, transport: Any, request: Any) -> Any:
    if chain.reads_bodies():
        await request.aread()
    with _exchanging(httpx, request) as exchange:
        if answer := _answer(httpx, exchange, request):
            await chain.until_due(answer)
            return to_httpx(httpx, answer)
        response, body = await send(transport, request), Body()
        if not chain.wants_body(response.headers):
            return _watched(httpx, exchange, response)
        async with aclosing(response.stream) as stream:
            async for chunk in stream:
                body.add(chunk)
        return _noted(httpx, exchange, response, bytes(body))


def _exchanging(httpx: ModuleType, sent: Any) -> AbstractContextManager[Exchange]:
    request = from_httpx(httpx, sent)
    return chain.exchanging(request, partial(no_answer, request.name, httpx.TransportError))


def _answer(httpx: ModuleType, exchange: Exchange, sent: Any) -> Response | None:
    try:
        return chain.answer(exchange)
    except NoAnswer as failure:
        kind = httpx.ReadTimeout if failure.timed_out else httpx.ConnectError
        raise kind(str(failure.__cause__), request=sent) from failure.__cause__


def _noted(httpx: ModuleType, exchange: Exchange, response: Any, raw: bytes) -> Any:
    note_response(exchange, response.status_code, response.headers, raw)
    response.stream = httpx.ByteStream(raw)
    return response


def _watched(httpx: ModuleType, exchange: Exchange, response: Any) -> Any:
    exchange.response = Response(response.status_code, response.headers)
    response.stream = _watched_stream(httpx)(response.stream, exchange)
    return response


@cache
def _watched_stream(httpx: ModuleType) -> type:
    """Each of the two libraries insists on its own base classes."""
    bases = (_WatchedStream, httpx.SyncByteStream, httpx.AsyncByteStream)
    return type("WatchedStream", bases, {"httpx": httpx})


class _WatchedStream:
    """A body that the tool reads at its own pace."""

    httpx: ModuleType

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._source, self._exchange = stream, exchange

    def __iter__(self) -> Iterator[bytes]:
        with self._watching():
            yield from self._source

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._watching():
            async for chunk in self._source:
                yield chunk

    def close(self) -> None:
        self._source.close()

    async def aclose(self) -> None:
        await self._source.aclose()

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except self.httpx.TransportError as error:
            chain.break_off(self._exchange, failures_of(self._exchange.request)(error))
            raise
