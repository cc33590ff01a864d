"""aiohttp's client, where it asks for a connection and where it reads the answer from one."""

import errno
import io
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, NoAnswer, Request, Response
from mockdrift._traffic.hooks.bodies import Body, note_response
from mockdrift._traffic.hooks.messages import (
    failures_of,
    headers_of,
    is_upgrade,
    request_of,
    to_wire,
)
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches


@dataclass
class _Pending:
    request: Request
    answer: Response | NoAnswer | None
    """A handler's. With none, the request goes to the server."""
    reads_body: bool
    auto_decompress: bool = True


_pending: WeakKeyDictionary[Any, _Pending] = WeakKeyDictionary()
"""By the connection's protocol."""


def hook_aiohttp(patches: Patches, aiohttp: ModuleType) -> None:
    patches.wrap(aiohttp.BaseConnector, "connect", partial(_connect, aiohttp))
    patches.wrap(aiohttp.client_proto.ResponseHandler, "set_response_params", _set_params)
    patches.wrap(aiohttp.ClientResponse, "start", partial(_start, aiohttp))


async def _connect(
    aiohttp: ModuleType, connect: Any, connector: Any, req: Any, *args: Any, **kwargs: Any
) -> Any:
    request = request_of(req.method, str(req.url), req.headers.items())
    if is_upgrade(request):
        request = Request(request.name)
    else:
        request = request._replace(body=await _body_of(aiohttp, req))
    with chain.sending(request, failures_of(request)) as exchange:
        if answer := _answer(aiohttp, exchange, req):
            protocol = aiohttp.client_proto.ResponseHandler(req.loop)
            protocol.connection_made(_NullTransport())
            protocol.force_close()
            key = req.connection_key
            connection = aiohttp.connector.Connection(connector, key, protocol, req.loop)
        else:
            connection = await _unless_cancelled(exchange, connect(connector, req, *args, **kwargs))
        reads_body = bool(request.url) and chain.reads_bodies()
    _pending[connection.protocol] = _Pending(request, answer, reads_body)
    return connection


def _set_params(set_params: Any, protocol: Any, **params: Any) -> None:
    """aiohttp would not notice gzip that stops short, so a body that we read comes to us raw."""
    if (pending := _pending.get(protocol)) and pending.reads_body:
        pending.auto_decompress, params["auto_decompress"] = params["auto_decompress"], False
    set_params(protocol, **params)


async def _start(aiohttp: ModuleType, start: Any, response: Any, connection: Any) -> Any:
    if not (pending := _pending.pop(connection.protocol, None)):
        return await start(response, connection)
    request, answer = pending.request, pending.answer
    if isinstance(answer, NoAnswer):
        kind = getattr(aiohttp, "SocketTimeoutError", aiohttp.ServerTimeoutError)
        raise kind(str(answer.__cause__)) from answer.__cause__
    if answer:
        from asyncio import sleep

        await chain.until_due(answer)
        await sleep(0)  # aiohttp 3.10 fails if the answer comes before its writer has run.
        connection.protocol.data_received(to_wire(answer, request.method))
        return await start(response, connection)
    with chain.exchanging(request, failures_of(request)) as exchange:
        await _unless_cancelled(exchange, start(response, connection))
        headers = headers_of(response.headers.items())
        if pending.reads_body and (chain.wants_body(headers) or "content-encoding" in headers):
            await _unless_cancelled(exchange, _read_ahead(aiohttp, exchange, response, pending))
        else:
            exchange.response = Response(response.status, headers)
            connection.add_callback(partial(_check_body_end, aiohttp, exchange, response))
        return response


def _answer(aiohttp: ModuleType, exchange: Exchange, req: Any) -> Response | NoAnswer | None:
    try:
        return chain.answer(exchange) if exchange.request.url else None
    except NoAnswer as failure:
        if failure.timed_out:
            return failure
        refusal = ConnectionRefusedError(errno.ECONNREFUSED, str(failure.__cause__))
        raise aiohttp.ClientConnectorError(req.connection_key, refusal) from failure.__cause__


async def _unless_cancelled(exchange: Exchange, step: Any) -> Any:
    """aiohttp's own `total` timeout cancels the task, as those of asyncio do."""
    from asyncio import CancelledError

    try:
        return await step
    except CancelledError:
        exchange.outage = failures_of(exchange.request)(TimeoutError())
        raise


async def _body_of(aiohttp: ModuleType, req: Any) -> bytes:
    payload, sink = req.body, _Sink()
    if not isinstance(payload, aiohttp.Payload):
        return bytes(payload or b"")
    if isinstance(payload, aiohttp.BytesPayload):
        await payload.write(sink)
    elif chain.reads_bodies():
        await payload.write(sink)
        if hasattr(payload, "close"):
            await payload.close()
        # A stream can be read only once. Since 3.12, `body` is a property that warns when set.
        copy = aiohttp.BytesIOPayload(io.BytesIO(sink), headers=payload.headers)
        setattr(req, "_body" if hasattr(req, "_body") else "body", copy)
    return bytes(sink)


async def _read_ahead(
    aiohttp: ModuleType, exchange: Exchange, response: Any, pending: _Pending
) -> None:
    """Note the body or the outage, and leave the response as if it were unread."""
    source, body, chunks = response.content, Body(), []
    try:
        while not source.at_eof():
            chunk, _ = await source.readchunk()
            body.add(chunk)
            chunks.append(chunk)
    except Unreachable:
        raise
    except Exception as error:
        exchange.outage = failures_of(exchange.request)(error)
        source.set_exception(error)
        return
    raw = bytes(body)
    note_response(exchange, response.status, headers_of(response.headers.items()), raw)
    if pending.auto_decompress and not exchange.response:
        source.set_exception(aiohttp.ClientPayloadError(str(exchange.outage)))
    elif pending.auto_decompress and exchange.response and exchange.response.body != raw:
        response.content = _refilled(aiohttp, source, [exchange.response.body])
    elif raw:
        response.content = _refilled(aiohttp, source, chunks)


def _refilled(aiohttp: ModuleType, source: Any, chunks: list[bytes]) -> Any:
    reader = aiohttp.StreamReader(_NullTransport(), source.get_read_buffer_limits()[0])
    for chunk in chunks:
        reader.begin_http_chunk_receiving()
        reader.feed_data(chunk)
        reader.end_http_chunk_receiving()
    reader.feed_eof()
    return reader


def _check_body_end(aiohttp: ModuleType, exchange: Exchange, response: Any) -> None:
    """When the tool lets go of a connection, which it may do before the body's end."""
    if response.content.is_eof():
        return
    error = response.content.exception()
    if getattr(response._timer, "_cancelled", False):
        error = TimeoutError()
    if isinstance(error, aiohttp.ClientPayloadError | OSError):
        chain.break_off(exchange, failures_of(exchange.request)(error))


class _Sink(bytearray):
    async def write(self, chunk: bytes) -> None:
        self.extend(chunk)


class _NullTransport:
    """The transport beneath a handler's answer, and the protocol beneath a body that was read."""

    connected, _reading_paused = True, False

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    write = writelines = close = abort = is_closing = get_extra_info = _ignore
    pause_reading = resume_reading = _ignore
