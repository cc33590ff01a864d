"""Tools that are AWS operations."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any, TypeVar

import boto3
from botocore.client import BaseClient
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectionClosedError,
    ParamValidationError,
    SSLError,
)
from botocore.stub import Stubber

from mockdrift._core.calls.call import Call, Description, Failure
from mockdrift._core.protocols.streams import is_cut_off
from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.fixtures import Player, Recorder
from mockdrift._traffic.hooks import aws
from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable, check_limits, cut_off
from mockdrift._transports.base import Binding, Target, ToolRequest, Transport
from mockdrift._transports.kinds.aws.models import operation_model, result_schema
from mockdrift._transports.tls import Tls, load_tls

_T = TypeVar("_T")


class _LenientStubber(Stubber):  # type: ignore[misc]
    """Real answers do not always satisfy the model: they lack required members, or hold null."""

    def _validate_response(self, shape: Any, response: Any) -> None:
        return


class Aws(Transport):
    def __init__(self, binding: Binding) -> None:
        live = binding.live or {}
        given = {"region_name": live.get("region"), "profile_name": live.get("profile")}
        self._session = {key: value for key, value in given.items() if value}
        if binding.live is None:
            keys = dict.fromkeys(("aws_access_key_id", "aws_secret_access_key"), "offline")
            self._session = {**keys, "region_name": "us-east-1"}
        self._endpoint_url = live.get("endpoint_url") or None
        self._binding, self._tls = binding, Tls()
        self._clients: dict[str, BaseClient] = {}
        self._turn = threading.Lock()

    async def describe(self, target: Target, cassette: Cassette) -> Description:
        service = str(target).partition(".")[0]
        if service not in self._clients:
            self._clients[service] = await _in_thread(lambda: self._connect(service))
        model = result_schema(operation_model(str(target))) if cassette.offline else None
        return Description(output_model=model)

    async def call(self, request: ToolRequest, cassette: Cassette) -> Call:
        return await _in_thread(lambda: self._call(request, cassette))

    async def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _connect(self, service: str) -> BaseClient:
        self._tls = tls = load_tls(self._binding)
        config = Config(
            client_cert=(tls.client_cert, tls.client_key) if tls.client_key else tls.client_cert,
            connect_timeout=self._binding.timeout,
            read_timeout=self._binding.timeout,
            max_pool_connections=self._binding.concurrency,
            retries={"mode": "standard", "total_max_attempts": 1},
        )
        try:
            session = boto3.Session(**self._session)
            client = session.client(
                service, endpoint_url=self._endpoint_url, verify=tls.ca_bundle, config=config
            )
        except (BotoCoreError, ValueError) as error:
            raise Unreachable(str(error)) from None
        if self._binding.live is not None:
            client.meta.events.register("after-call.*.*", _refuse_half_an_answer)
        return client

    def _call(self, request: ToolRequest, cassette: Cassette) -> Call:
        service, _, method = str(request.target).partition(".")
        client = self._clients[service]
        try:
            with self._through(cassette, client, method, request.args):
                answer = getattr(client, method)(**deepcopy(request.args))
            answer.pop("ResponseMetadata", None)
            result = {key: aws.read_whole(value) for key, value in answer.items()}
        except ParamValidationError as error:
            return Call(request.tool, request.args, error=Failure(type(error).__name__, str(error)))
        except (SSLError, ConnectionClosedError) as error:
            advice = self._tls.advice if client.meta.endpoint_url.startswith("https") else ""
            dropped = Unreachable(str(error).removesuffix(".") + advice, retry=True)
            raise self._tls.refusal_in(str(error)) or dropped from None
        except Exception as error:
            if outage := aws.outage_of(error):
                raise outage from None
            if not isinstance(error, ClientError):
                raise
            return Call(request.tool, request.args, error=aws.aws_failure_of(error))
        return Call(request.tool, request.args, check_limits(to_jsonable(result, request.like)))

    @contextmanager
    def _through(self, cassette: Cassette, client: Any, method: str, args: Any) -> Iterator[None]:
        """Answer a call from the cassette, or note it. A client's calls then take turns."""
        if not (cassette.offline or cassette.keeps):
            yield
            return
        model = client.meta.service_model.operation_model(client.meta.method_to_api_mapping[method])
        request = aws.request_of(client, model.name, args)
        event = f"after-call.{model.service_model.service_id.hyphenize()}.{model.name}"

        def note(http_response: Any, parsed: JsonObject, **_: Any) -> None:
            Recorder(cassette).note(request, aws.response_of(http_response.status_code, parsed))

        with self._turn, ExitStack() as stack:
            if cassette.keeps:
                client.meta.events.register_first(event, note)
                stack.callback(client.meta.events.unregister, event, note)
            if cassette.offline:
                saved = Player(cassette).answer(request)
                stubber = stack.enter_context(_LenientStubber(client))
                parsed = aws.to_botocore(saved, model)
                if saved.status < 300:
                    stubber.add_response(method, parsed)
                else:
                    stubber.add_client_error(method, "", "", saved.status, modeled_fields=parsed)
            yield


def _refuse_half_an_answer(http_response: Any, parsed: JsonObject, **_: Any) -> None:
    """botocore reads JSON that stops short as an empty response."""
    if parsed.keys() <= {"ResponseMetadata"} and is_cut_off(http_response.text, "json"):
        raise cut_off()


async def _in_thread(work: Callable[[], _T]) -> _T:
    """Unlike a pool's, a daemon thread that is stuck in a call does not keep the program alive."""
    future: Future[_T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
