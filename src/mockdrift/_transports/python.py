"""Tools that are the user's Python code. They run in a worker process, which can be killed."""

import asyncio
import json
import os
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from pathlib import Path

from mockdrift._core.calls import Call, failure_from_json
from mockdrift._core.declared_changes import Description
from mockdrift._core.values import JsonObject
from mockdrift._transports import processes
from mockdrift._transports.base import Request, Target, Transport
from mockdrift._transports.tape import Tape
from mockdrift._transports.unreachable import Unreachable, too_large
from mockdrift.errors import ConfigError

_OFFLINE_ENV = {
    "AWS_ACCESS_KEY_ID": "offline",
    "AWS_SECRET_ACCESS_KEY": "offline",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Python(Transport):
    def __init__(self, dispatch: str, root: Path) -> None:
        self._dispatch, self._root = dispatch, root
        self._worker: Process | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (`close` closes it)
        self._at_import: list[JsonObject] = []

    async def open(self, tape: Tape) -> None:
        if self._worker:
            return
        argv = [sys.executable, "-P", "-m", "mockdrift._transports.python_worker"]
        env = {}
        if tape.offline:
            env = {
                "AWS_DEFAULT_REGION": "us-east-1",
                **os.environ,
                **tape.variables(),
                **_OFFLINE_ENV,
            }
        self._worker = await processes.start(
            argv, self._root, env, stdin=PIPE, stdout=PIPE, stderr=self._log
        )
        try:
            reply = await self._ask(
                {"dispatch": self._dispatch, "saved": tape.saved, "keeps": tape.keeps}
            )
        except Unreachable:
            await self._stop()
            raise
        if "problem" in reply:
            raise ConfigError(reply["problem"], place="dispatch")
        self._at_import = reply["noted"]

    async def describe(self, target: Target, tape: Tape) -> Description:
        tape.noted += self._at_import
        return Description()

    async def call(self, request: Request, tape: Tape) -> Call:
        reply = await self._ask(
            {
                "name": request.target,
                "args": request.args,
                "like": request.like,
                "saved": tape.saved,
                "keeps": tape.keeps,
            }
        )
        tape.noted += reply["noted"]
        tape.excuse = reply["excuse"]
        error = failure_from_json(reply["error"]) if "error" in reply else None
        return Call(request.tool, request.args, reply.get("result"), error)

    async def close(self) -> None:
        if self._worker and self._worker.stdin:
            # The end of its input lets the worker run its exit handlers.
            self._worker.stdin.close()
            await asyncio.wait([asyncio.ensure_future(self._worker.wait())], timeout=2)
        await self._stop()
        self._log.close()

    async def _ask(self, message: JsonObject) -> JsonObject:
        assert self._worker
        assert self._worker.stdin
        assert self._worker.stdout
        try:
            self._worker.stdin.write(json.dumps(message).encode() + b"\n")
            line = await self._worker.stdout.readline()
        except ValueError:
            await self._stop()
            raise too_large() from None
        except asyncio.CancelledError:
            await self._stop()
            raise
        if not line.endswith(b"\n"):
            await self._stop()
            raise Unreachable(f"the tool ended its process{processes.last_words(self._log)}")
        reply: JsonObject = json.loads(line)
        if "unreachable" in reply:
            raise Unreachable(reply["unreachable"], retry=reply["retry"], wait=reply["wait"])
        return reply

    async def _stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await processes.end(worker)
