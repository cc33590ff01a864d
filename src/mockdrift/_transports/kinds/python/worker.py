"""The process in which a Python service's tools run."""

from collections.abc import Iterator
from pathlib import Path

from mockdrift._core.calls.calls import Failure
from mockdrift._core.values.values import JsonObject
from mockdrift._traffic.tape import Tape
from mockdrift._traffic.taps import Taps
from mockdrift._traffic.unreachable import Unreachable
from mockdrift._transports.base import Request
from mockdrift._transports.kinds.python.service import Service
from mockdrift._transports.workers import problem_of, serve
from mockdrift._usercode.finding import described, make_importable
from mockdrift._usercode.loop import Loop
from mockdrift.errors import ConfigError


def _answers(messages: Iterator[JsonObject]) -> Iterator[JsonObject]:
    setup = next(messages)
    at_import = Tape(setup["saved"], setup["keeps"])
    taps = Taps(at_import)
    make_importable(Path.cwd())
    with Loop() as loop:
        try:
            service = Service(setup, loop)
        except ConfigError as error:
            outage = taps.outage(error) or (taps.excuse and Unreachable(taps.excuse))
            yield _unreachable(outage) if outage else problem_of(error)
            return
        tools = {name: tool.effect for name, tool in (service.tools or {}).items()}
        yield {"noted": at_import.noted, "tools": tools or None}
        for message in messages:
            saved, keeps = message.pop("saved"), message.pop("keeps")
            if at_import.saved:  # A token that another tool fetched, say, is cached in here.
                saved += at_import.saved
            yield _call(service, Request(**message), taps, Tape(saved, keeps))


def _call(service: Service, request: Request, taps: Taps, tape: Tape) -> JsonObject:
    taps.begin(tape)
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
        outage = Unreachable(described(failure))
    excuse = taps.excuse or service.excuse(request)
    return _unreachable(outage) if outage else {**reply, "noted": tape.noted, "excuse": excuse}


def _unreachable(outage: Unreachable) -> JsonObject:
    return {"unreachable": vars(outage)}


if __name__ == "__main__":
    serve(_answers)
