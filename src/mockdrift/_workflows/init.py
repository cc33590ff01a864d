"""`drift init`: a first configuration, from the scenarios and the code that are there."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mockdrift._config.effects import effect_of_name
from mockdrift._config.model import table_of
from mockdrift._core.scenarios import Recording, recordings_by_tool
from mockdrift._store.files import write
from mockdrift._store.scenarios import load_scenarios

_NOT_OURS = re.compile(r"\..*|venv|env|node_modules|site-packages|build|dist|__pycache__")
_DISPATCH = re.compile(rb"(?m)^(?:async )?def ((?:call|dispatch|run|execute|invoke)_tool)\(")
_HEAD = """\
# Where mockdrift finds the real tools. Paths are relative to this file.
# ${{VAR}} and ${{VAR:-default}} are read from the environment.
version = 1
scenarios = {scenarios}

# A service is where tools run. Keep those that you need.

{python}

# [services.api]
# kind = "http"
# url = "${{API_URL}}"
# headers = {{ Authorization = "Bearer ${{API_TOKEN}}" }}

# [services.aws]
# kind = "aws"
# region = "eu-west-1"

# [services.server]
# kind = "mcp"
# command = ["my-mcp-server"]

# [services.cli]
# kind = "command"

# Only tools that are known to read are ever called. An HTTP method, an AWS operation or an MCP
# server's hint can say so; for any other tool, confirm the guess by uncommenting its `effect`.
"""
_PYTHON = """\
[services.app]
kind = "python"
dispatch = {dispatch}
default = true  # serves every tool that names no service"""


def init(folder: Path) -> int:
    """Write `drift.toml`, and return the number of tools in it."""
    scenarios = _scenario_folder(folder)
    tools = recordings_by_tool(load_scenarios(folder / scenarios, folder))
    dispatch = next(_dispatchers(folder), None)
    python = _PYTHON.format(dispatch=_quoted(dispatch or "my_agent.tools:call_tool"))
    head = _HEAD.format(
        scenarios=_quoted(scenarios), python=python if dispatch else re.sub("(?m)^", "# ", python)
    )
    tables = (_table(name, recordings, served=bool(dispatch)) for name, recordings in tools.items())
    write(folder / "drift.toml", "\n".join([head, *tables]))
    return len(tools)


def _table(name: str, recordings: list[Recording], *, served: bool) -> str:
    effect = effect_of_name(name)
    lines = [table_of(name)]
    if not served:
        shared = [
            arg for arg in recordings[0].call.args if all(arg in r.call.args for r in recordings)
        ]
        route = "/".join(["", name, *(f"{{{arg}}}" for arg in shared[:1] if effect != "write")])
        lines += [
            '# service = "api"',
            f"# call = {_quoted(('POST ' if effect == 'write' else 'GET ') + route)}",
        ]
    if effect == "write":
        lines.append('effect = "write"  # named like a write, so it is not called')
    else:
        hint = "named like a read" if effect else "or write: its name does not say"
        lines.append(f'# effect = "read"  # {hint}')
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _files(folder: Path, suffix: str) -> Iterator[tuple[Path, bytes]]:
    """The project's own files of one kind, each with its start."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _NOT_OURS.fullmatch(name))
        for path in (Path(parent, name) for name in sorted(names) if name.endswith(suffix)):
            if path.is_file() and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    yield path.relative_to(folder), file.read(200_000)


def _scenario_folder(folder: Path) -> str:
    if not (folder / "tests/scenarios").is_dir():
        for path, start in _files(folder, ".json"):
            if path.parent.parts and all(key in start for key in (b'"tool_calls"', b'"tool"')):
                named = [parent for parent in path.parents if "scenario" in parent.name]
                return (named[-1] if named else path.parent).as_posix()
    return "tests/scenarios"


def _dispatchers(folder: Path) -> Iterator[str]:
    for path, start in _files(folder, ".py"):
        parts = [part for part in path.with_suffix("").parts if part not in ("src", "__init__")]
        if not any(part.startswith("test") for part in parts) and (
            match := _DISPATCH.search(start)
        ):
            yield f"{'.'.join(parts)}:{match[1].decode()}"
