"""botocore's clients, above the signing and the retries. botocore is imported only in a call."""

import io
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from types import ModuleType
from typing import Any

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.outcomes import OUTAGE, is_outage_status, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.json import MAX_BYTES, Json, JsonObject
from mockdrift._traffic import chain
from mockdrift._traffic.exchange import Exchange, NoAnswer, Request, Response
from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable, cut_off, too_large
from mockdrift._traffic.patches import Patches

_ANSWER_IN_A_STREAM = re.compile(r"(?i)validation|notfound")
"""Any other error that ends an event stream, after its status of 200, is the service's own."""


def hook_botocore(patches: Patches, module: ModuleType) -> None:
    patches.wrap(module.BaseClient, "_make_api_call", _make_api_call)
    patches.wrap(module.BaseClient, "_make_request", _make_request)


def request_of(client: Any, operation: str, params: JsonObject) -> Request:
    sendable = {name: value for name, value in params.items() if not hasattr(value, "read")}
    service = client.meta.service_model.service_name
    return Request(operation, operation=f"{service}.{operation}", params=to_jsonable(sendable))


def response_of(status: int, parsed: JsonObject) -> Response:
    """To be taken before botocore's handlers decode the answer, since a replay runs them again."""
    return Response(status, parsed={k: _save(parsed, k) for k in parsed if k != "ResponseMetadata"})


def to_botocore(response: Response, operation: Any) -> JsonObject:
    """A saved answer as botocore's parser makes it."""
    parsed: JsonObject = _restore(response.parsed, response.status < 300 and operation.output_shape)
    return parsed | {"ResponseMetadata": {"HTTPStatusCode": response.status, "HTTPHeaders": {}}}


def aws_failure_of(error: Any) -> Failure:
    body = to_jsonable({k: v for k, v in error.response.items() if k != "ResponseMetadata"})
    details = error.response.get("Error", {})
    return Failure(str(details.get("Code") or "ClientError"), details.get("Message") or "", body)


def outage_of(error: Exception) -> Unreachable | None:
    """The outage that one of botocore's exceptions stands for, if it is one."""
    from botocore.eventstream import ParserError
    from botocore.exceptions import (
        BotoCoreError,
        ClientError,
        EventStreamError,
        IncompleteReadError,
        ParamValidationError,
        ResponseStreamingError,
    )
    from botocore.parsers import ResponseParserError
    from urllib3.exceptions import HTTPError

    broken = IncompleteReadError | ResponseStreamingError | HTTPError
    if isinstance(error, ParserError | ResponseParserError | broken):
        return Unreachable(f"the answer is cut off or garbled ({type(error).__name__})", retry=True)
    if isinstance(error, EventStreamError):
        if not _ANSWER_IN_A_STREAM.search(code := aws_failure_of(error).type):
            return Unreachable(f"AWS ended the stream with {code}", retry=True)
    elif isinstance(error, ClientError):
        failure = aws_failure_of(error)
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
        if is_outage_status(status) or outcome_of(Call("", {}, error=failure), Policy()) == OUTAGE:
            return Unreachable(f"AWS answered {failure.type}", retry=status not in (401, 403))
    elif isinstance(error, BotoCoreError) and not isinstance(error, ParamValidationError):
        return Unreachable(str(error), retry="Credential" not in type(error).__name__)
    return None


def read_whole(value: Any) -> Any:
    """A stream's bytes or its list of events; any other member of a response as it is."""
    if hasattr(value, "read"):
        content = value.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise too_large()
        return content + value.read()  # Only a read to the end notices that bytes are missing.
    if type(value).__name__ == "EventStream":
        raw = value._raw_stream
        raw.stream = partial(_whole_messages, raw, raw.stream())
        return list(value)
    return list(value) if isinstance(value, Iterator) else value


def _whole_messages(raw: Any, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """botocore drops half a message in silence. Each begins with its length."""
    content, end = bytearray(), 0
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise too_large()
        yield chunk
    while end < len(content):
        end += max(int.from_bytes(content[end : end + 4]), 16)
    if end > len(content) or raw.length_remaining:
        raise cut_off()


def _make_api_call(call: Callable[..., Any], client: Any, operation: str, params: Any) -> Any:
    """Only here are the caller's arguments known, and all the ways to fail."""
    request = request_of(client, operation, params if chain.reads_bodies() else {})
    with chain.exchanging(request, outage_of):
        return call(client, operation, params)


def _make_request(send: Any, client: Any, operation: Any, sent: JsonObject, context: Any) -> Any:
    from botocore.exceptions import EndpointConnectionError, ReadTimeoutError

    exchange = chain.under_way.get() or Exchange(request_of(client, operation.name, {}))
    body = sent["body"] if isinstance(sent["body"], bytes) else b""
    exchange.request = exchange.request._replace(url=sent["url"], body=body)
    try:
        if response := chain.answer(exchange):
            return _parse(response, operation)
    except NoAnswer as failure:
        kind = ReadTimeoutError if failure.timed_out else EndpointConnectionError
        raise kind(endpoint_url=sent["url"]) from failure.__cause__
    raw, parsed = send(client, operation, sent, context)
    if chain.reads_bodies():
        exchange.response = response_of(raw.status_code, parsed)
    return raw, parsed


def _parse(response: Response, operation: Any) -> tuple[Any, JsonObject]:
    from botocore.awsrequest import AWSResponse
    from botocore.endpoint import convert_to_response_dict
    from botocore.parsers import create_parser
    from urllib3 import HTTPResponse

    if response.parsed is not None:
        return AWSResponse(None, response.status, {}, None), to_botocore(response, operation)
    body = HTTPResponse(io.BytesIO(response.body), preload_content=False)
    raw = AWSResponse(None, response.status, response.headers, body)
    parser = create_parser(operation.metadata["protocol"])
    parsed = parser.parse(convert_to_response_dict(raw, operation), operation.output_shape)
    parsed["ResponseMetadata"]["RetryAttempts"] = 0
    return raw, parsed


def _stream(data: bytes) -> Any:
    from botocore.response import StreamingBody

    return StreamingBody(io.BytesIO(data), len(data))


def _save(holder: Any, key: Any) -> Json:
    value = holder[key]
    if type(value).__name__ == "EventStream":
        value = read_whole(value)
        holder[key] = (event for event in value)
    elif hasattr(value, "read"):
        holder[key] = _stream(value := read_whole(value))
    if isinstance(value, dict):
        return {name: _save(value, name) for name in value}
    if isinstance(value, list):
        return [_save(value, position) for position in range(len(value))]
    return to_jsonable(value.decode(errors="surrogateescape") if type(value) is bytes else value)


def _restore(value: Json, shape: Any) -> Any:
    kind = shape and shape.type_name
    if isinstance(value, dict) and kind == "structure":
        return {key: _restore(child, shape.members.get(key)) for key, child in value.items()}
    if isinstance(value, dict):
        return {key: _restore(child, getattr(shape, "value", None)) for key, child in value.items()}
    if isinstance(value, list) and kind == "structure":  # An event stream.
        return (_restore(event, shape) for event in value)
    if isinstance(value, list):
        return [_restore(item, getattr(shape, "member", None)) for item in value]
    if kind == "timestamp" and isinstance(value, str):
        return datetime.fromisoformat(value)
    if kind == "blob" and isinstance(value, str):
        data = value.encode(errors="surrogateescape")
        return _stream(data) if shape.serialization.get("streaming") else data
    return value
