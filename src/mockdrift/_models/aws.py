"""Answering botocore's Bedrock clients, above the signing and the retries."""

import io
import json
import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mockdrift._core.values.json import JsonObject
from mockdrift._models import bedrock, wire
from mockdrift._models.errors import (
    MalformedReplyError,
    ModelRateLimitError,
    ModelTimeoutError,
    ModelTransportError,
)
from mockdrift._models.values import Capability, ModelRequest
from mockdrift._traffic.patches import Patches

_SERVICE = "bedrock-runtime"
_OPERATIONS = ("Converse", "ConverseStream")
_STRING = 7
"""The type of a header's value in an event stream."""


def tap_aws(patches: Patches, answer: wire.Answer) -> None:
    from botocore.client import BaseClient
    from botocore.session import Session

    patches.default("AWS_EC2_METADATA_DISABLED", "true")
    patches.wrap(Session, "create_client", _create_client)
    patches.wrap(BaseClient, "_make_request", partial(_make_request, answer))


def _create_client(
    create: Callable[..., Any],
    session: Any,
    service_name: str,
    region_name: str | None = None,
    *args: Any,
    **options: Any,
) -> Any:
    """Only Bedrock's clients get stand-ins: keys in the environment would reach the tools too."""
    if service_name == _SERVICE:
        configured = getattr(options.get("config"), "region_name", None)
        region_name = (
            region_name or configured or session.get_config_variable("region") or "us-east-1"
        )
        if not args and not options.get("aws_access_key_id"):
            options |= dict.fromkeys(
                ("aws_access_key_id", "aws_secret_access_key"), wire.PLACEHOLDER
            )
    return create(session, service_name, region_name, *args, **options)


def _make_request(
    answer: wire.Answer,
    send: Callable[..., Any],
    client: Any,
    operation: Any,
    request: JsonObject,
    context: JsonObject,
) -> Any:
    from botocore.exceptions import EndpointConnectionError, ReadTimeoutError
    from botocore.parsers import ResponseParserError

    if operation.service_model.service_name != _SERVICE:
        return send(client, operation, request, context)
    try:
        reply = answer(partial(_read, operation, request))
    except ModelTimeoutError as error:
        raise ReadTimeoutError(endpoint_url=request["url"]) from error
    except ModelTransportError as error:
        raise EndpointConnectionError(endpoint_url=request["url"]) from error
    except ModelRateLimitError as error:
        content = wire.encode(error.payload, {"message": "Scripted."})
        return _response(operation, 429, content, {"x-amzn-errortype": "ThrottlingException"})
    except MalformedReplyError as error:
        # Left to itself, botocore makes an empty result of a body that is not JSON.
        content = wire.encode(error.payload, wire.CUT_OFF)
        raise ResponseParserError(f"Unable to parse response: {content!r}") from error
    if operation.has_event_stream_output:
        return _response(operation, 200, b"".join(map(_frame, bedrock.events(reply))), {})
    return _response(operation, 200, wire.encode(bedrock.whole(reply)), {})


def _read(operation: Any, request: JsonObject) -> ModelRequest:
    if operation.name not in _OPERATIONS:
        wire.refuse(f"{_SERVICE} {operation.name}")
    read = bedrock.read(json.loads(request["body"] or "{}"))
    if operation.has_event_stream_output:
        return replace(read, needs=read.needs | {Capability.STREAMING})
    return read


def _response(
    operation: Any, status: int, content: bytes, headers: dict[str, str]
) -> tuple[Any, JsonObject]:
    """A response, and what botocore's own parser makes of it."""
    from botocore.awsrequest import AWSResponse
    from botocore.endpoint import convert_to_response_dict
    from botocore.parsers import create_parser
    from urllib3 import HTTPResponse

    body = HTTPResponse(io.BytesIO(content), preload_content=False)
    response = AWSResponse(None, status, headers, body)
    parser = create_parser(operation.metadata["protocol"])
    parsed = parser.parse(convert_to_response_dict(response, operation), operation.output_shape)
    parsed["ResponseMetadata"]["RetryAttempts"] = 0
    return response, parsed


def _frame(event: wire.Event) -> bytes:
    """One message of an event stream: two lengths, the headers and the data, with checksums."""
    name, data = event
    headers = _header(":message-type", "event") + _header(":event-type", name)
    content = wire.encode(data)
    lengths = struct.pack("!II", 16 + len(headers) + len(content), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + content)


def _header(name: str, value: str) -> bytes:
    size = struct.pack("!BH", _STRING, len(value))
    return bytes([len(name)]) + name.encode() + size + value.encode()


def _with_checksum(content: bytes) -> bytes:
    return content + struct.pack("!I", zlib.crc32(content))
