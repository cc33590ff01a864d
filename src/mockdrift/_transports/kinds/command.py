"""Tools that are command lines."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.protocols.routes import PLACEHOLDER
from mockdrift._core.values.json import JsonObject, parse_nested_json, to_text
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import STRINGS, Binding, Kind, ToolRequest, Transport

if TYPE_CHECKING:
    from mockdrift._traffic.cassette import Cassette

_PLACEHOLDER = re.compile(rf"\{{\{{[\w-]+\}}\}}|(?<!\$){PLACEHOLDER.pattern}")
"""`{name}`; or `{{name}}`, which stands for that text in single braces."""
_OPTION = re.compile(r"-(?![\d.]+$)")


class Command(Transport):
    def __init__(self, binding: Binding) -> None:
        self._folder, self._env = binding.root, (binding.live or {}).get("env", {})

    async def call(self, request: ToolRequest, cassette: "Cassette") -> Call:
        from mockdrift._transports.processes import run_command

        argv = command_line(request.target, request.args)
        answer = await cassette.through(
            {"command": argv}, partial(run_command, argv, self._folder, self._env)
        )
        output, code = answer.get("stdout", ""), answer.get("exit", 0)
        if not code:
            return Call(request.tool, request.args, output, omitted=NotCaptured.RESULT_TYPE)
        body = None if isinstance(value := parse_nested_json(output), str) else value
        message = answer.get("stderr", "").strip() or output.strip()
        return Call(request.tool, request.args, error=Failure(f"exit_{code}", message, body))


def command_line(template: Sequence[str], args: JsonObject) -> list[str]:
    """The template with the arguments in place. An argument never becomes an option."""
    argv: list[str] = []
    for word in template:
        if missing := [name for name in _PLACEHOLDER.findall(word) if name and name not in args]:
            raise Unreachable(
                f"the command needs the argument '{missing[0]}', which a call lacks", unsent=True
            )
        filled = _PLACEHOLDER.sub(lambda m: to_text(args[m[1]]) if m[1] else m[0][1:-1], word)
        if word.startswith("{") and _OPTION.match(filled) and "--" not in argv:
            raise Unreachable(
                f'the value of {word} would be read as an option; put "--" before it', unsent=True
            )
        argv.append(filled)
    return argv


def _failure_of(error: Any) -> Failure | None:
    return Failure(f"exit_{error.returncode}", str(error)) if hasattr(error, "returncode") else None


KIND = Kind(
    "command",
    {"env": STRINGS},
    Command,
    call_example='["buildctl", "show", "{build_id}"]',
    read_call=lambda call, _: None if isinstance(call, str) else call,
    raises=["subprocess:CalledProcessError"],
    failure_of=_failure_of,
)
