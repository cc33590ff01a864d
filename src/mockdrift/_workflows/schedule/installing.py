"""How a job installs a project. mockdrift is not on PyPI, so it is never asked for by name."""

import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from mockdrift._core.values.json import JsonObject
from mockdrift._store.files import fault_in, read_text

_LOCKED = {
    "uv.lock": ["pip install uv", "uv sync --locked --active --inexact --all-extras"],
    "poetry.lock": ["pip install poetry", "poetry install --all-extras"],
}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_FOR_TESTS = ("dev", "test", "tests")
_OLDEST_MINOR = 11


class Install(NamedTuple):
    commands: list[str]
    has_mockdrift: bool = True


def detect_install(folders: list[Path], *, with_pytest: bool) -> Install:
    """What the nearest manifests ask for, and what they leave out. Runs in the first folder."""
    found = (list(_installers(folder, folders[0])) for folder in folders)
    installers = next(filter(None, found), [])
    commands = [command for own, _ in installers for command in own]
    declared = " ".join(text for _, text in installers)
    if with_pytest and not _mentions(declared, "pytest"):
        commands.append("pip install pytest")
    if _mentions(declared, "mockdrift"):
        return Install(commands)
    if origin := _own_origin():
        return Install([*commands, shlex.join(["pip", "install", origin])])
    return Install(commands, has_mockdrift=False)


def python_version(folders: list[Path]) -> str:
    """The version that the project pins, else the oldest that it supports, else this one."""
    pinned = (_text(folder / ".python-version") for folder in folders)
    required = (_pyproject(f).get("project", {}).get("requires-python", "") for f in folders)
    minors = re.findall(r"(?m)(?:^|[>~=]=\s*)3\.(\d+)", "\n".join([*pinned, *required]))
    return f"3.{max(int(minors[0]), _OLDEST_MINOR) if minors else sys.version_info.minor}"


def _installers(folder: Path, start: Path) -> Iterator[tuple[list[str], str]]:
    """Commands for each manifest in a folder, with the text that names what they install."""
    for name, commands in _LOCKED.items():
        if (folder / name).is_file():
            yield commands, _text(folder / name)
            return
    for path in (folder / name for name in _REQUIREMENTS):
        if path.is_file():
            yield [_pip("-r", os.path.relpath(path, start))], re.sub(r"(?m)^#.*", "", _text(path))
    document, here = _pyproject(folder), os.path.relpath(folder, start)
    if project := document.get("project"):
        extras = _for_tests(project.get("optional-dependencies", {}))
        target = f"{here}[{','.join(extras)}]" if extras else here
        yield [_pip("-e", target)], str([project.get("name"), project.get("dependencies"), extras])
    if groups := _for_tests(document.get("dependency-groups", {})):
        flags = (f"--group={Path(here, 'pyproject.toml')}:{name}" for name in groups)
        yield [_pip("pip>=25.1"), _pip(*flags)], str(groups)


def _own_origin() -> str | None:
    """The commit that this mockdrift came from (PEP 610), unless that is a local path."""
    record = json.loads(distribution("mockdrift").read_text("direct_url.json") or "{}")
    url, source = urlsplit(record.get("url", "")), record.get("vcs_info")
    if not source or url.scheme not in ("https", "ssh"):
        return None
    user = "git@" if url.username == "git" else ""  # Any other may be a token.
    host = url.netloc.rpartition("@")[2]
    folder = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    return f"{source['vcs']}+{url.scheme}://{user}{host}{url.path}@{source['commit_id']}{folder}"


def _pip(*args: str) -> str:
    return shlex.join(["pip", "install", *args])


def _for_tests(groups: JsonObject) -> JsonObject:
    return {name: groups[name] for name in _FOR_TESTS if name in groups}


def _mentions(text: str, package: str) -> bool:
    return bool(re.search(rf"(?i)\b{package}\b", text))


def _text(path: Path) -> str:
    return read_text(path)[0] if path.is_file() else ""


def _pyproject(folder: Path) -> JsonObject:
    path = folder / "pyproject.toml"
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise fault_in(path, f"not valid TOML: {error}") from None
