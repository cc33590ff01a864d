"""Tools that are HTTP routes."""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import quote

import httpx

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.protocols import graphql
from mockdrift._core.protocols.routes import PLACEHOLDER, Route, http_failure
from mockdrift._core.protocols.streams import decode_body, is_stream
from mockdrift._core.values.json import MAX_BYTES, Json, JsonObject, to_text
from mockdrift._traffic.cassette import OFFLINE_URL, Cassette
from mockdrift._traffic.exchange import Response
from mockdrift._traffic.fixtures import Player, Recorder
from mockdrift._traffic.hooks.httpx import from_httpx, to_httpx
from mockdrift._traffic.outages import Unreachable, check_size, outage_of_status, too_large
from mockdrift._transports.base import ToolRequest, Transport
from mockdrift._transports.kinds.http import is_graphql
from mockdrift._transports.tokens import Tokens

_MAX_REDIRECTS = 5


class Http(Transport):
    def __init__(self, url: str, headers: Mapping[str, str], tokens: Tokens | None) -> None:
        self._url = httpx.URL(url)
        self._headers, self._tokens = headers, tokens
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []

    async def call(self, request: ToolRequest, cassette: Cassette) -> Call:
        try:
            if cassette.offline:
                transport = httpx.MockTransport(partial(_play, cassette))
                async with httpx.AsyncClient(transport=transport) as client:
                    response, content = await self._fetch(client, request, cassette)
            else:
                with self._own_client() as client:
                    response, content = await self._fetch(client, request, cassette)
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            # Its text may quote a header.
            raise Unreachable(f"the request cannot be sent ({type(error).__name__})") from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(
                f"no answer from {self._url.netloc.decode()}: {cause}",
                retry=True,
                unsent=isinstance(error, httpx.ConnectError),
            ) from None
        if outage := outage_of_status(response.status_code, response.headers):
            raise outage
        kind = response.headers.get("content-type", "")
        body = decode_body(content.decode(response.encoding or "utf-8", "replace"), kind)
        if response.is_error:
            return Call(request.tool, request.args, error=http_failure(response.status_code, body))
        if is_graphql(request.target):
            return _graphql_call(request, body)
        result, streamed = body if content else None, is_stream(kind)
        omitted = NotCaptured.NOTHING if "json" in kind or streamed else NotCaptured.RESULT_TYPE
        return Call(request.tool, request.args, result, omitted=omitted, streamed=streamed)

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()

    @contextmanager
    def _own_client(self) -> Iterator[httpx.AsyncClient]:
        """A shared one would poll every connection of its pool several times for each request."""
        if not self._idle:
            self._clients.append(self._connect())
            self._idle.append(self._clients[-1])
        client = self._idle.pop()
        try:
            yield client
        finally:
            self._idle.append(client)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """The certificates are slow to load, and no call leaves its service's origin."""
        is_secure = self._url.scheme == "https"
        return httpx.create_ssl_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _connect(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Accept-Encoding": "gzip, deflate", **self._headers},
            auth=self._tokens.auth(httpx) if self._tokens else None,
            timeout=None,
            verify=self._tls,
            # One call's cookies must not change the next one's answer.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )

    async def _fetch(
        self, client: httpx.AsyncClient, request: ToolRequest, cassette: Cassette
    ) -> tuple[httpx.Response, bytes]:
        """Follow redirects within the origin only, so that no credential goes elsewhere."""
        first = outgoing = self._build(client, request, self._url)
        for _ in range(_MAX_REDIRECTS):
            response = await client.send(outgoing, stream=True)
            content = await _read(response)
            if not response.next_request:
                if cassette.keeps:
                    relative = self._build(client, request, httpx.URL(OFFLINE_URL))
                    answer = Response(response.status_code, response.headers, content)
                    Recorder(cassette).note(from_httpx(httpx, relative), answer)
                return response, content
            outgoing = response.next_request
            if (outgoing.url.scheme, outgoing.url.netloc) != (first.url.scheme, first.url.netloc):
                origin = f"{outgoing.url.scheme}://{outgoing.url.netloc.decode()}"
                raise Unreachable(f"redirected to another origin, {origin}, which is not followed")
        raise Unreachable(f"redirected {_MAX_REDIRECTS} times, and followed no further")

    def _build(
        self, client: httpx.AsyncClient, request: ToolRequest, base: httpx.URL
    ) -> httpx.Request:
        route = Route.parse(str(request.target))
        if route is None:
            document = {"query": request.target, "variables": request.args}
            return client.build_request("POST", base, json=document)
        named = PLACEHOLDER.findall(route.path)
        if missing := [name for name in named if name not in request.args]:
            raise Unreachable(
                f"the route needs the argument '{missing[0]}', which a call lacks", unsent=True
            )
        path = PLACEHOLDER.sub(lambda m: quote(to_text(request.args[m[1]]), safe=""), route.path)
        if {".", ".."} & {*path.partition("?")[0].split("/")}:
            raise Unreachable("an argument of '.' or '..' would lead to another route", unsent=True)
        rest = {name: value for name, value in request.args.items() if name not in named}
        url = httpx.URL(re.split("[?#]", str(base))[0].rstrip("/") + path)
        if query := [*base.params.multi_items(), *([] if route.has_body else _query(rest))]:
            url = url.copy_merge_params(tuple(query))
        return client.build_request(route.method, url, json=rest if route.has_body else None)


def _play(cassette: Cassette, request: httpx.Request) -> Any:
    return to_httpx(httpx, Player(cassette).answer(from_httpx(httpx, request)))


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    try:
        # httpx inflates a whole chunk at once, which each further layer makes 1000 times as large.
        if "," in response.headers.get("content-encoding", ""):
            raise Unreachable("the answer is compressed more than once")
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_BYTES:
                raise too_large()
    finally:
        await response.aclose()
    return check_size(bytes(content))


def _graphql_call(request: ToolRequest, body: Json) -> Call:
    """The whole answer, or only its `data` if that is what the recordings hold."""
    recorded = request.like if isinstance(request.like, dict) else {"data": None}
    failure = graphql.failure_in(body)
    if failure and graphql.is_outage(failure):
        raise Unreachable(f"it answered {failure.type}: {failure.message}", retry=True)
    if failure and not recorded.get("errors"):
        return Call(request.tool, request.args, error=failure)
    if graphql.finds_nothing(body) and not graphql.finds_nothing(recorded) and request.like:
        return Call(request.tool, request.args, error=Failure("graphql_null", "not found"))
    is_bare = not recorded.keys() & {"data", "errors"} and isinstance(body, dict)
    return Call(request.tool, request.args, body.get("data", body) if is_bare else body)


def _query(args: JsonObject) -> list[tuple[str, str]]:
    return [
        (name, to_text(item))
        for name, value in args.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
