"""Child processes. Each leads a group of its own, so that what it starts ends with it."""

import asyncio
import os
import signal
import tempfile
from asyncio.subprocess import DEVNULL, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from mockdrift._core.values.json import MAX_BYTES, JsonObject
from mockdrift._traffic.outages import Unreachable, check_size, too_large

_GRACE = 2.0
_POLL = 0.02


async def start(
    argv: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    *,
    stdin: int,
    stdout: int | IO[bytes],
    stderr: IO[bytes],
) -> Process:
    """Start a program, never through a shell, with `env` added to our environment."""
    try:
        return await asyncio.create_subprocess_exec(
            *argv,
            cwd=folder,
            env={**os.environ, **env},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            limit=2 * MAX_BYTES,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Unreachable(f"cannot run {argv[0]}: {cause}", unsent=True) from None


async def end(process: Process) -> None:
    """Ask the process and its group to end, kill what does not, and reap the process."""
    await end_group(process.pid)
    await process.wait()


async def end_group(leader: int) -> None:
    try:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM)
            for _ in range(round(_GRACE / _POLL)):
                await asyncio.sleep(_POLL)
                os.killpg(leader, 0)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def last_words(log: IO[bytes]) -> str:
    """The last line that a process wrote to its log, ready to follow a reason."""
    size = os.fstat(log.fileno()).st_size
    tail = os.pread(log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace").strip()
    return f": {tail.splitlines()[-1].strip()}" if tail else ""


async def run_command(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> JsonObject:
    """A command's `exit` code and `stdout`, and its `stderr` if it failed."""
    # Files, not pipes: a child that outlives the command cannot hold the call open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = await start(argv, folder, env, stdin=DEVNULL, stdout=out, stderr=err)
        exited = asyncio.ensure_future(process.wait())
        try:
            while not exited.done():
                await asyncio.wait([exited], timeout=0.05)
                if max(out.tell(), err.tell()) > MAX_BYTES:
                    raise too_large()
        finally:
            await end(process)
        if (code := exited.result()) < 0:
            raise Unreachable(f"{argv[0]} was ended by signal {-code}", retry=True)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (check_size(f.read()).decode("utf-8-sig", "replace") for f in (out, err))
    return {"exit": code, "stdout": stdout, **({"stderr": stderr} if code else {})}
