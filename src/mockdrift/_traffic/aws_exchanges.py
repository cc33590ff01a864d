"""Noting and replaying what botocore's clients ask, those that the user's code builds included."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from botocore.client import BaseClient
from botocore.eventstream import EventStream
from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError
from botocore.response import StreamingBody
from botocore.stub import Stubber

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.outcomes import OUTAGE, is_outage_status, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.json import MAX_BYTES, Json, JsonObject
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable, too_large

_locks: "WeakKeyDictionary[BaseClient, threading.RLock]" = WeakKeyDictionary()
"""A hook sees all calls of its client, so they take turns."""


class _LenientStubber(Stubber):  # type: ignore[misc]
    """Real answers do not always satisfy the model: they lack required members, or hold null."""

    def _validate_response(self, shape: Any, response: Any) -> None:
        return


def taped_call(
    make_call: Callable[..., JsonObject],
    client: BaseClient,
    operation: str,
    params: JsonObject,
    cassette: Cassette,
) -> JsonObject:
    """Make one API call through the cassette. `make_call` is `BaseClient._make_api_call`."""
    if not cassette.offline and not cassette.keeps:
        return make_call(client, operation, params)
    sendable = {name: value for name, value in params.items() if not hasattr(value, "read")}
    request = {
        "aws": f"{client.meta.service_model.service_name}.{operation}",
        "params": to_jsonable(sendable),
    }
    if cassette.offline:
        hook = _stubbed(client, operation, cassette.play(request))
    else:
        hook = _noting(client, operation, partial(cassette.note, request))
    with _locks.setdefault(client, threading.RLock()), hook:
        return make_call(client, operation, params)


def aws_failure_of(error: ClientError) -> Failure:
    body = to_jsonable({k: v for k, v in error.response.items() if k != "ResponseMetadata"})
    details = error.response.get("Error", {})
    return Failure(str(details.get("Code") or "ClientError"), details.get("Message") or "", body)


def aws_outage_of(error: BaseException) -> Unreachable | None:
    """The outage that one of botocore's exceptions stands for, if it is one."""
    if isinstance(error, ClientError):
        failure = aws_failure_of(error)
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
        if is_outage_status(status) or outcome_of(Call("", {}, error=failure), Policy()) == OUTAGE:
            return Unreachable(f"AWS answered {failure.type}", retry=status not in (401, 403))
    elif isinstance(error, BotoCoreError) and not isinstance(error, ParamValidationError):
        return Unreachable(str(error), retry="Credential" not in type(error).__name__)
    return None


@contextmanager
def _noting(
    client: BaseClient, operation: str, note: Callable[[JsonObject], None]
) -> Iterator[None]:
    """Note the answer before botocore's handlers decode it, since a replay runs them again."""

    def watch(http_response: Any, parsed: JsonObject, **_: Any) -> None:
        answer = {key: _save(parsed, key) for key in parsed if key != "ResponseMetadata"}
        note({"status": http_response.status_code, "parsed": answer})

    event = f"after-call.{client.meta.service_model.service_id.hyphenize()}.{operation}"
    client.meta.events.register_first(event, watch)
    try:
        yield
    finally:
        client.meta.events.unregister(event, watch)


def _save(holder: Any, key: Any) -> Json:
    value = holder[key]
    if isinstance(value, EventStream):
        raise Unreachable("an AWS event stream cannot be saved for offline use")
    if hasattr(value, "read"):
        value = read_stream(value)
        holder[key] = StreamingBody(io.BytesIO(value), len(value))
    if isinstance(value, dict):
        return {name: _save(value, name) for name in value}
    if isinstance(value, list):
        return [_save(value, position) for position in range(len(value))]
    return (
        value.decode(errors="surrogateescape") if isinstance(value, bytes) else to_jsonable(value)
    )


def read_stream(stream: Any) -> bytes:
    content: bytes = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise too_large()
    return content


def _stubbed(client: BaseClient, operation: str, saved: JsonObject) -> Stubber:
    stubber, answer = _LenientStubber(client), saved.get("parsed", {})
    method = next(m for m, name in client.meta.method_to_api_mapping.items() if name == operation)
    if (status := saved.get("status", 200)) < 300:
        shape = client.meta.service_model.operation_model(operation).output_shape
        metadata = {"ResponseMetadata": {"HTTPStatusCode": status, "HTTPHeaders": {}}}
        stubber.add_response(method, _restore(answer, shape) | metadata)
    else:
        error = answer.get("Error", {})
        rest = {key: value for key, value in answer.items() if key != "Error"}
        stubber.add_client_error(
            method, error.get("Code"), error.get("Message"), status, error, modeled_fields=rest
        )
    return stubber


def _restore(value: Json, shape: Any) -> Any:
    """A saved answer with its times, bytes and streams as the parser makes them."""
    kind = shape and shape.type_name
    if isinstance(value, dict):
        members = (
            shape.members.get if kind == "structure" else lambda _: getattr(shape, "value", None)
        )
        return {key: _restore(child, members(key)) for key, child in value.items()}
    if isinstance(value, list):
        return [_restore(item, getattr(shape, "member", None)) for item in value]
    if kind == "timestamp" and isinstance(value, str):
        return datetime.fromisoformat(value)
    if kind == "blob" and isinstance(value, str):
        data = value.encode(errors="surrogateescape")
        return (
            StreamingBody(io.BytesIO(data), len(data))
            if shape.serialization.get("streaming")
            else data
        )
    return value
