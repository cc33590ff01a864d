"""Tools that are command lines."""

import asyncio
import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from mockdrift._core.calls import Call, Failure, Lost
from mockdrift._core.routes import PLACEHOLDER
from mockdrift._core.values import MAX_BYTES, JsonObject, opened, spelt
from mockdrift._transports import processes
from mockdrift._transports.base import Request, Transport
from mockdrift._transports.tape import Tape
from mockdrift._transports.unreachable import Unreachable, decodable, too_large

_PLACEHOLDER = re.compile(rf"\{{\{{[\w-]+\}}\}}|(?<!\$){PLACEHOLDER.pattern}")
"""`{name}`; or `{{name}}`, which stands for that text in single braces."""
_OPTION = re.compile(r"-(?![\d.]+$)")


class Command(Transport):
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env

    async def call(self, request: Request, tape: Tape) -> Call:
        argv = command_line(request.target, request.args)
        answer = await tape.through({"command": argv}, partial(run, argv, self._folder, self._env))
        output, code = answer.get("stdout", ""), answer.get("exit", 0)
        if not code:
            return Call(request.tool, request.args, output, lost=Lost.RESULT_TYPE)
        body = None if isinstance(value := opened(output), str) else value
        message = answer.get("stderr", "").strip() or output.strip()
        return Call(request.tool, request.args, error=Failure(f"exit_{code}", message, body))


async def run(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> JsonObject:
    """A command's `exit` code and `stdout`, and its `stderr` if it failed."""
    # Files, not pipes: a child that outlives the command cannot hold the call open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = await processes.start(
            argv,
            folder,
            env,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
        exited = asyncio.ensure_future(process.wait())
        try:
            while not exited.done():
                await asyncio.wait([exited], timeout=0.05)
                if max(out.tell(), err.tell()) > MAX_BYTES:
                    raise too_large()
        finally:
            await processes.end(process)
        if (code := exited.result()) < 0:
            raise Unreachable(f"{argv[0]} was ended by signal {-code}", retry=True)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (
            decodable(file.read()).decode("utf-8-sig", "replace") for file in (out, err)
        )
    return {"exit": code, "stdout": stdout, **({"stderr": stderr} if code else {})}


def command_line(template: Sequence[str], args: JsonObject) -> list[str]:
    """The template with the arguments in place. An argument never becomes an option."""
    argv: list[str] = []
    for word in template:
        if missing := [name for name in _PLACEHOLDER.findall(word) if name and name not in args]:
            raise Unreachable(
                f"the command needs the argument '{missing[0]}', which a call lacks", unsent=True
            )
        filled = _PLACEHOLDER.sub(lambda m: spelt(args[m[1]]) if m[1] else m[0][1:-1], word)
        if word.startswith("{") and _OPTION.match(filled) and "--" not in argv:
            raise Unreachable(
                f'the value of {word} would be read as an option; put "--" before it', unsent=True
            )
        argv.append(filled)
    return argv
