"""The process in which the user's Python tools run: a line of JSON in, a line of JSON out."""

import asyncio
import inspect
import json
import os
import pkgutil
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Any

from mockdrift._core.calls import Failure
from mockdrift._core.values import JsonObject
from mockdrift._transports.plain import plain
from mockdrift._transports.python_taps import Taps
from mockdrift._transports.tape import Tape
from mockdrift._transports.unreachable import Unreachable


def main() -> None:
    # The tools get standard streams that cannot disturb ours.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for reply in _serve(map(json.loads, requests)):
        print(json.dumps(reply), file=replies, flush=True)


def _serve(messages: Iterator[JsonObject]) -> Iterator[JsonObject]:
    setup = next(messages)
    at_import = Tape(setup["saved"], setup["keeps"])
    taps = Taps(at_import)
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "src")]
    try:
        dispatch = pkgutil.resolve_name(setup["dispatch"])
        inspect.signature(dispatch).bind("name", {})
    except (Exception, SystemExit) as error:
        outage = taps.outage(error) or (taps.excuse and Unreachable(taps.excuse))
        problem = f"cannot use {setup['dispatch']} as call_tool(name, args): {_described(error)}"
        yield _unreachable(outage) if outage else {"problem": problem}
        return
    yield {"noted": at_import.noted}
    with asyncio.Runner() as runner:  # One loop, since tools keep clients that are bound to it.
        for message in messages:
            if at_import.saved:  # A token that another tool fetched, say, is cached in here.
                message["saved"] += at_import.saved
            yield _call(dispatch, message, taps, runner)


def _call(
    dispatch: Callable[..., Any], message: JsonObject, taps: Taps, runner: asyncio.Runner
) -> JsonObject:
    tape = taps.begin(Tape(message["saved"], message["keeps"]))
    failure = None
    try:
        value = dispatch(message["name"], message["args"])
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            value = runner.run(_awaited(value))
        reply = {"result": plain(value, message["like"])}
    except (Exception, SystemExit) as error:
        failure = error
        reply = {"error": Failure(type(error).__name__, str(error)).to_json()}
    outage = taps.outage(failure)
    if isinstance(failure, ImportError):  # This machine's fault, and none of the tool's.
        outage = Unreachable(_described(failure))
    return _unreachable(outage) if outage else {**reply, "noted": tape.noted, "excuse": taps.excuse}


async def _awaited(value: Any) -> Any:
    value = await value if inspect.isawaitable(value) else value
    return [item async for item in value] if isinstance(value, AsyncIterator) else value


def _described(error: BaseException) -> str:
    own = [
        f
        for f in traceback.extract_tb(error.__traceback__)
        if f.filename.startswith(str(Path.cwd()))
    ]
    own = [
        frame
        for frame in own
        if "site-packages" not in frame.filename and frame.filename != __file__
    ]
    place = f" ({os.path.relpath(own[-1].filename)}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def _unreachable(outage: Unreachable) -> JsonObject:
    return {"unreachable": outage.reason, "retry": outage.retry, "wait": outage.wait}


if __name__ == "__main__":
    main()
