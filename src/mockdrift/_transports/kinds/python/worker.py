"""The process in which a Python service's tools run."""

from collections.abc import Iterator
from pathlib import Path

from mockdrift._core.calls.call import Failure
from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.taps import Taps
from mockdrift._transports.base import ToolRequest
from mockdrift._transports.kinds.python.service import ToolHost
from mockdrift._transports.workers import problem_of, serve
from mockdrift._usercode.discovery import describe_exception, make_importable
from mockdrift._usercode.loop import Loop
from mockdrift.errors import ConfigError


def _answers(messages: Iterator[JsonObject]) -> Iterator[JsonObject]:
    setup = next(messages)
    at_import = Cassette(setup["saved"], setup["keeps"])
    taps = Taps(at_import)
    make_importable(Path.cwd())
    with Loop() as loop:
        try:
            service = ToolHost(setup, loop)
        except ConfigError as error:
            outage = taps.outage(error) or (
                taps.inconclusive_reason and Unreachable(taps.inconclusive_reason)
            )
            yield _unreachable(outage) if outage else problem_of(error)
            return
        tools = {name: tool.effect for name, tool in (service.tools or {}).items()}
        yield {"noted": at_import.noted, "tools": tools or None}
        for message in messages:
            saved, keeps = message.pop("saved"), message.pop("keeps")
            if at_import.saved:  # A token that another tool fetched, say, is cached in here.
                saved += at_import.saved
            yield _call(service, ToolRequest(**message), taps, Cassette(saved, keeps))


def _call(service: ToolHost, request: ToolRequest, taps: Taps, cassette: Cassette) -> JsonObject:
    taps.begin(cassette)
    failure = None
    try:
        reply = {"result": service.call(request)}
    except ConfigError as error:
        return problem_of(error)
    except (Exception, SystemExit) as error:
        failure = error
        reply = {"error": Failure(type(error).__name__, str(error)).to_json()}
    outage = taps.outage(failure)
    if isinstance(failure, ImportError):  # This machine's fault, and none of the tool's.
        outage = Unreachable(describe_exception(failure))
    inconclusive_reason = taps.inconclusive_reason or service.inconclusive_reason(request)
    return (
        _unreachable(outage)
        if outage
        else {**reply, "noted": cassette.noted, "inconclusive_reason": inconclusive_reason}
    )


def _unreachable(outage: Unreachable) -> JsonObject:
    return {"unreachable": vars(outage)}


if __name__ == "__main__":
    serve(_answers)
