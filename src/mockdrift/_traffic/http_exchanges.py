"""HTTP requests and answers as fixtures hold them. Serves httpx and its fork, httpx2, alike."""

import json
import re
from types import ModuleType
from typing import Any
from urllib.parse import parse_qsl

from mockdrift._core.values.json import Json, JsonObject, parse_nested_json
from mockdrift._core.values.secrets import is_secret_key
from mockdrift._traffic.cassette import Cassette

# Those of the wire, and those that differ each time and would make every save a diff.
_UNKEPT = re.compile(
    r"^(?:content-length|connection|keep-alive|date|server|age|expires|via|nel|alt-svc|report-to)$"
    r"|encoding|request-?id|correlation|trace|cf-ray|rate-?limit|timing|runtime|-time$|cache|x-amz"
)


def request_to_json(request: Any) -> JsonObject:
    """What tells a request from others. The host is left out: it differs between machines."""
    body = _body(request.content)
    if "x-www-form-urlencoded" in request.headers.get("content-type", ""):
        body = _parameters(parse_qsl(request.content.decode(errors="replace")))
    parts = {
        "http": f"{request.method} {request.url.path}",
        "query": _parameters(request.url.params.multi_items()),
        "body": body,
    }
    return {key: value for key, value in parts.items() if value}


def response_to_json(response: Any, content: bytes) -> JsonObject:
    headers = {
        name: value
        for name, value in sorted(response.headers.items())
        if not _UNKEPT.search(name) and not is_secret_key(name)
    }
    body = _body(content)
    form = "text" if isinstance(body, str) else "json"
    return {"status": response.status_code, "headers": headers, form: body}


def mock_transport(httpx: ModuleType, cassette: Cassette) -> Any:
    """A transport, sync and async, that answers from the cassette."""

    def answer(request: Any) -> Any:
        saved = cassette.play(request_to_json(request))
        text = json.dumps(saved["json"]) if "json" in saved else saved.get("text", "")
        content = text.encode(errors="surrogateescape")
        return httpx.Response(
            saved.get("status", 200), headers=saved.get("headers"), content=content
        )

    return httpx.MockTransport(answer)


def _body(content: bytes) -> Json:
    return parse_nested_json(content.decode(errors="surrogateescape"))


def _parameters(items: list[tuple[str, str]]) -> JsonObject:
    values: dict[str, list[str]] = {}
    for name, value in sorted(items, key=lambda item: item[0]):
        values.setdefault(name, []).append(value)
    return {name: found if found[1:] else found[0] for name, found in values.items()}
