"""HTTP messages, for the hooks that sit beneath a library's own parser."""

from collections.abc import Callable, Iterable
from functools import partial
from http import HTTPStatus
from urllib.parse import urlsplit

from mockdrift._traffic.exchange import Request, Response
from mockdrift._traffic.outages import Unreachable, no_answer

_REASONS = {status.value: status.phrase for status in HTTPStatus}


def request_of(method: str, url: str, fields: Iterable[tuple[str, str]] = ()) -> Request:
    parts = urlsplit(url)
    name = f"{method} {parts.netloc.rpartition('@')[2]}{parts.path}"
    return Request(name, method, url, headers_of(fields))


def headers_of(fields: Iterable[tuple[str, str]]) -> dict[str, str]:
    """As httpx has them: the names in lower case, and the values of a repeated one joined."""
    values: dict[str, list[str]] = {}
    for name, value in fields:
        values.setdefault(name.lower(), []).append(value.strip())
    return {name: ", ".join(found) for name, found in values.items()}


def is_upgrade(request: Request) -> bool:
    """What follows, on a WebSocket for one, is no HTTP, and so cannot be kept or answered."""
    return "upgrade" in request.headers


def failures_of(request: Request) -> Callable[[Exception], Unreachable | None]:
    """For a step in which any exception means that no answer came."""
    return partial(no_answer, request.name, Exception)


def to_wire(response: Response, method: str) -> bytes:
    """A handler's answer, as from a server that then closes the connection."""
    has_body = method != "HEAD" and response.status not in (204, 304)
    body = response.body if has_body else b""
    headers = {**response.headers, "content-length": str(len(body)), "connection": "close"}
    lines = [f"HTTP/1.1 {response.status} {_REASONS.get(response.status, '')}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode("latin-1", errors="replace") + body
