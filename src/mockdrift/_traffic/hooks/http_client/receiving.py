"""A server's answer. The tool reads the same bytes, and meets the same failure, as without us."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, Request, Response
from mockdrift._traffic.hooks.bodies import Body, note_response
from mockdrift._traffic.hooks.http_client.sending import Answered, Held, sent
from mockdrift._traffic.hooks.messages import failures_of, headers_of
from mockdrift._traffic.outages import Unreachable, cut_off, no_answer


def get_response(original: Callable[[Any], Any], connection: Any) -> Any:
    if isinstance(connection.sock, Held):  # Less was written than the headers promised.
        connection.sock.release()
    if isinstance(connection.sock, Answered):
        try:
            return original(connection)
        except TimeoutError:
            connection.close()
            raise
    if not (request := sent.pop(connection, None)):
        return _status_only(original, connection)
    with chain.exchanging(request, failures_of(request)) as exchange:
        response = original(connection)
        headers = headers_of(response.headers.items())
        if response.length == 0:
            exchange.response = Response(response.status, headers)
        elif not chain.wants_body(headers):
            exchange.response = Response(response.status, headers)
            _watch(exchange, response)
        elif (body := _read_ahead(exchange, connection, response)) is not None:
            note_response(exchange, response.status, headers, body)
        return response


def _status_only(original: Callable[[Any], Any], connection: Any) -> Any:
    name = f"a request to {connection.host}:{connection.port}"
    with chain.exchanging(Request(name), partial(no_answer, name, OSError)) as exchange:
        response = original(connection)
        exchange.response = Response(response.status, dict(response.headers))
    return response


def _watch(exchange: Exchange, response: Any) -> None:
    """Leave the reading to the tool, and see if it fails."""
    source, has_known_end = response.fp, response.chunked or response.length

    def read(size: int) -> bytes:
        try:
            data: bytes = source.read1(size)
        except OSError as error:
            chain.break_off(exchange, failures_of(exchange.request)(error))
            raise
        if has_known_end and not data:
            chain.break_off(exchange, cut_off())
        return data

    response.fp = io.BufferedReader(_Tap(source, read))


def _read_ahead(exchange: Exchange, connection: Any, response: Any) -> bytes | None:
    """The body, or None after an outage. Either way the response is as if it were unread."""
    source, length = response.fp, response.length
    wire, body, failure = io.BytesIO(), Body(), None

    def copy(size: int) -> bytes:
        wire.write(data := source.read1(size))
        return bytes(data)

    def replay(size: int) -> bytes:
        if not (data := wire.read(size)) and isinstance(failure, OSError):
            raise failure
        return data

    with io.BufferedReader(_Tap(source, copy)) as response.fp:
        try:
            while chunk := response.read(2**16):
                body.add(chunk)
        except Unreachable:
            connection.close()
            raise
        except Exception as error:
            exchange.outage = failures_of(exchange.request)(failure := error)
    if response.length and not failure:
        exchange.outage = cut_off()
    wire.seek(0)
    response.fp = io.BufferedReader(_Tap(wire, replay))
    response.length, response.chunk_left = length, None
    return None if exchange.outage else bytes(body)


class _Tap(io.RawIOBase):
    """A file that is read through a function."""

    def __init__(self, source: Any, read: Callable[[int], bytes]) -> None:
        self._source, self._read = source, read

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._source.fileno())

    def close(self) -> None:
        super().close()
        self._source.close()

    @property
    def _sock(self) -> Any:
        """Docker's client, for one, reaches for this."""
        return self._source.raw._sock
