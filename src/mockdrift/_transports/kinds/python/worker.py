"""The process in which a Python service's tools run."""

import re
from collections import defaultdict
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
    at_import = Cassette(setup["saved"], setup["keeps"])
    fixtures = Player(at_import) if at_import.offline else Recorder(at_import)
    seal = [Seal()] * at_import.offline
    intercept(OutageWatch(), fixtures, *seal)  # For good: exit handlers must stay offline too.
    make_importable(Path.cwd())
    with Loop() as loop:
        with running_call() as importing:
            try:
                service = ToolHost(setup, loop)
            except ConfigError as error:
                unset = _unset_credential(importing.unset_credentials, str(error))
                outage = importing.outage(error) or (unset and Unreachable(unset))
                yield _unreachable(outage) if outage else problem_of(error)
                return
        tools = {name: tool.effect for name, tool in (service.tools or {}).items()}
        yield {"noted": at_import.noted, "tools": tools or None}
        # A tool may keep what it found, so its first call speaks for its later ones.
        unset_by_tool: dict[str, dict[str, bool]] = defaultdict(importing.unset_credentials.copy)
        for message in messages:
            saved, keeps = message.pop("saved"), message.pop("keeps")
            if at_import.saved:  # A token that another tool fetched, say, is cached in here.
                saved += at_import.saved
            fixtures.cassette = Cassette(saved, keeps)
            request = ToolRequest(**message)
            reply = answer_call(service, request, unset_by_tool[request.tool])
            yield reply | {"noted": fixtures.cassette.noted}


def answer_call(service: ToolHost, request: ToolRequest, unset: dict[str, bool]) -> JsonObject:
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
    if outage:
        return _unreachable(outage)
    unset |= call.unset_credentials
    is_let_in = call.status and call.status < 300
    reason = None if is_let_in else _unset_credential(unset, str(reply)[:2000])
    reason = reason or service.inconclusive_reason(request, failure)
    return {**reply, "inconclusive_reason": reason, "status": call.status}


def _unset_credential(unset: dict[str, bool], failure: str) -> str | None:
    """Libraries look for many that they can do without, so there the failure must speak of one."""
    speaks_of_one = re.search(r"(?i)api.?key|token\b|credential", failure)
    names = [name for name in unset if name in failure]
    names += [name for name, is_own in reversed(unset.items()) if is_own or speaks_of_one]
    return f"it failed, and the environment variable {names[0]} is not set" if names else None


def _unreachable(outage: Unreachable) -> JsonObject:
    return {"unreachable": vars(outage)}


if __name__ == "__main__":
    serve(_answers)
