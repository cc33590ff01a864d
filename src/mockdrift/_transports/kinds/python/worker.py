"""The process in which a Python service's tools run."""

from collections.abc import Iterator
from pathlib import Path

from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.fixtures import Player, Recorder
from mockdrift._traffic.guards import OutageWatch, Seal
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.running import running_call
from mockdrift._transports.base import ToolRequest
from mockdrift._transports.kinds.python.service import ToolHost
from mockdrift._transports.workers import problem_of, serve
from mockdrift._usercode.discovery import describe_error, make_importable
from mockdrift._usercode.failures import failure_of
from mockdrift._usercode.loop import Loop
from mockdrift.errors import ConfigError


def _answers(messages: Iterator[JsonObject]) -> Iterator[JsonObject]:
    setup = next(messages)
    at_import, watch = Cassette(setup["saved"], setup["keeps"]), OutageWatch()
    fixtures = Player(at_import) if at_import.offline else Recorder(at_import)
    chain = [fixtures, Seal()] if at_import.offline else [fixtures] * at_import.keeps
    intercept(watch, *chain)  # For good: exit handlers must stay offline too.
    make_importable(Path.cwd())
    with Loop() as loop:
        with running_call() as importing:
            try:
                service = ToolHost(setup, loop)
            except ConfigError as error:
                unset = _unset_credential(watch)
                outage = importing.outage(error) or (unset and Unreachable(unset))
                yield _unreachable(outage) if outage else problem_of(error)
                return
        tools = {name: tool.effect for name, tool in (service.tools or {}).items()}
        yield {"noted": at_import.noted, "tools": tools or None}
        for message in messages:
            saved, keeps = message.pop("saved"), message.pop("keeps")
            if at_import.saved:  # A token that another tool fetched, say, is cached in here.
                saved += at_import.saved
            fixtures.cassette = Cassette(saved, keeps)
            yield _call(service, ToolRequest(**message), watch) | {"noted": fixtures.cassette.noted}


def _call(service: ToolHost, request: ToolRequest, watch: OutageWatch) -> JsonObject:
    failure = None
    with running_call() as call:
        try:
            reply = {"result": service.call(request)}
        except ConfigError as error:
            return problem_of(error)
        except (Exception, SystemExit) as error:
            failure, reply = error, {"error": failure_of(error).to_json()}
    outage = call.outage(failure)
    if isinstance(failure, ImportError):  # This machine's fault, and none of the tool's.
        outage = Unreachable(describe_error(failure))
    reason = _unset_credential(watch) or service.inconclusive_reason(request)
    return _unreachable(outage) if outage else {**reply, "inconclusive_reason": reason}


def _unset_credential(watch: OutageWatch) -> str | None:
    name = watch.unset_credential
    return name and f"it failed, and the environment variable {name} is not set"


def _unreachable(outage: Unreachable) -> JsonObject:
    return {"unreachable": vars(outage)}


if __name__ == "__main__":
    serve(_answers)
