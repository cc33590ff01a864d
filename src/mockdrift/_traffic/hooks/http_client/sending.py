"""A request, taken from the bytes that are written, whatever its body was made from."""

import errno
import io
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from mockdrift._core.values.json import MAX_BYTES
from mockdrift._traffic import chain
from mockdrift._traffic.exchange import NoAnswer, Request
from mockdrift._traffic.hooks.http_client.connecting import is_botocores, url_of
from mockdrift._traffic.hooks.messages import failures_of, is_upgrade, request_of, to_wire

sent: WeakKeyDictionary[Any, Request] = WeakKeyDictionary()
"""By connection, the request that is on its way to a server."""


def end_headers(original: Callable[..., None], connection: Any, *args: Any, **kwargs: Any) -> None:
    sent.pop(connection, None)
    # A stand-in for the class, such as another recorder's, has no buffer.
    if (lines := vars(connection).get("_buffer")) and not is_botocores(connection):
        request = _request_of(connection, [line.decode("latin-1") for line in lines])
        if not is_upgrade(request):
            connection.sock = Held(connection, request)
    original(connection, *args, **kwargs)


def send(original: Callable[[Any, Any], None], connection: Any, data: Any) -> None:
    if not (request := sent.get(connection)):
        return original(connection, data)
    with chain.sending(request, failures_of(request)):
        return original(connection, data)


class Held:
    """Takes the socket's place until the handlers have what they need to answer or to pass."""

    def __init__(self, connection: Any, request: Request) -> None:
        self._connection, self._socket, self._request = connection, connection.sock, request
        self._written = bytearray()
        self._is_chunked = "chunked" in request.headers.get("transfer-encoding", "").lower()
        length = request.headers.get("content-length", "")
        self._length = int(length) if length.isdecimal() else 0
        is_stream = self._is_chunked or self._length > MAX_BYTES
        self._wants_body = chain.reads_bodies() or (chain.may_answer() and not is_stream)

    def sendall(self, data: bytes) -> None:
        self._written += memoryview(data)
        if not self._wants_body or self._is_whole():
            self.release()

    send = sendall

    def settimeout(self, timeout: float | None) -> None:
        if self._socket:
            self._socket.settimeout(timeout)

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def release(self) -> None:
        connection, request = self._connection, self._request._replace(body=self._body()[0])
        try:
            connection.sock = self._answer(request) or self._socket
        except BaseException:
            connection.close()
            raise
        if isinstance(connection.sock, Answered):
            self.close()
        else:
            sent[connection] = request
            connection.send(bytes(self._written))

    def _answer(self, request: Request) -> "Answered | None":
        with chain.sending(request, failures_of(request)) as exchange:
            try:
                response = chain.answer(exchange)
            except NoAnswer as failure:
                if failure.timed_out:
                    return Answered(_TimingOut(failure.__cause__))
                cause = failure.__cause__
                raise ConnectionRefusedError(errno.ECONNREFUSED, str(cause)) from cause
        return response and Answered(io.BytesIO(to_wire(response, request.method)))

    def _is_whole(self) -> bool:
        if self._is_chunked:
            return self._written.endswith(b"0\r\n\r\n") and self._body()[1]
        return len(self._written) >= self._written.index(b"\r\n\r\n") + 4 + self._length

    def _body(self) -> tuple[bytes, bool]:
        """The body so far, and whether its last chunk has come."""
        written = bytes(self._written.partition(b"\r\n\r\n")[2])
        if not self._is_chunked:
            return written, False
        stream, chunks = io.BytesIO(written), []
        while (line := stream.readline()) and (size := int(line.partition(b";")[0], 16)):
            chunks.append(stream.read(size))
            stream.readline()
        return b"".join(chunks), bool(line)


class Answered:
    """Takes the socket's place with a handler's answer, which the library then parses."""

    def __init__(self, answer: io.BytesIO) -> None:
        self._answer = answer

    def makefile(self, *_: Any) -> io.BufferedReader:
        return io.BufferedReader(self._answer)

    def _ignore(self, *_: Any) -> None:
        pass

    sendall = send = settimeout = shutdown = close = _ignore


class _TimingOut(io.BytesIO):
    def __init__(self, cause: BaseException | None) -> None:
        self._cause = cause

    def readinto(self, _: Any) -> int:
        raise TimeoutError("timed out") from self._cause


def _request_of(connection: Any, lines: list[str]) -> Request:
    method, target, _ = lines[0].split(" ", 2)
    fields = (line.partition(":")[::2] for line in lines[1:])
    return request_of(method, url_of(connection, target), fields)
