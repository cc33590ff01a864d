"""A process for the user's code, which can be killed: a line of JSON in, a line of JSON out."""

import asyncio
import atexit
import gc
import json
import os
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from mockdrift._core.values.json import JsonObject
from mockdrift._traffic.outages import Unreachable, check_size, too_large
from mockdrift._transports import processes
from mockdrift.errors import ConfigError, MockdriftError


class Worker:
    """The parent's side. Any failure to get an answer ends the process."""

    def __init__(self, module: str, folder: Path) -> None:
        self._module, self._folder = module, folder
        self._process: Process | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (`close` closes it)

    @property
    def is_running(self) -> bool:
        return self._process is not None

    async def start(self, env: Mapping[str, str]) -> None:
        argv = [sys.executable, "-P", "-m", self._module]
        self._process = await processes.start(
            argv, self._folder, env, stdin=PIPE, stdout=PIPE, stderr=self._log
        )

    async def ask(self, message: JsonObject) -> JsonObject:
        assert self._process
        assert self._process.stdin
        assert self._process.stdout
        try:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            line = await self._process.stdout.readline()
        except ValueError:
            await self.stop()
            raise too_large() from None
        except asyncio.CancelledError:
            await self.stop()
            raise
        if not line.endswith(b"\n"):
            await self.stop()
            raise Unreachable(f"it ended its process{processes.last_words(self._log)}")
        reply: JsonObject = json.loads(check_size(line))
        if "problem" in reply:
            raise ConfigError(**reply["problem"])
        return reply

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            await processes.end(process)

    async def close(self) -> None:
        if self._process and self._process.stdin:
            # The end of its input lets the worker run its exit handlers.
            self._process.stdin.close()
            await asyncio.wait([asyncio.ensure_future(self._process.wait())], timeout=2)
        await self.stop()
        self._log.close()


def problem_of(error: MockdriftError) -> JsonObject:
    """The reply that raises this in the parent."""
    fields = {"cause": error.cause, "place": error.place, "next_step": error.next_step}
    return {"problem": {**fields, "file": error.file and str(error.file)}}


def serve(answer: Callable[[Iterator[JsonObject]], Iterator[JsonObject]]) -> None:
    """The child's side. The user's code gets standard streams that cannot disturb ours."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    gc.set_threshold(50_000)  # Importing a framework would start many collections.
    atexit.register(gc.freeze)
    for reply in answer(map(json.loads, requests)):
        print(json.dumps(reply), file=replies, flush=True)
