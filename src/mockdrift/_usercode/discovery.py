"""From `module:object` to the user's functions and tools."""

import inspect
import os
import pkgutil
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.values.secrets import secret_variables
from mockdrift._usercode import DISPATCH
from mockdrift._usercode.adapters import tools_in
from mockdrift._usercode.interception import code_behind
from mockdrift._usercode.references import is_own_file
from mockdrift._usercode.runners import runner_of
from mockdrift._usercode.search import Search
from mockdrift._usercode.tool import OutOfReach, PythonTool
from mockdrift.errors import ConfigError, MockdriftError

REACHED = ".*"
"""After a function in `tools`, it stands for the tools that the function reaches."""
_WITHOUT_IT = "Name the function tools instead, and build the agent without that part for replays."


def make_importable(root: Path) -> None:
    sys.path[:0] = [folder for folder in map(str, (root, root / "src")) if folder not in sys.path]


@contextmanager
def using(spec: str, role: str, place: str) -> Iterator[Any]:
    """Import something. What goes wrong in that, or with it, is the configuration's fault."""
    try:
        yield pkgutil.resolve_name(spec)
    except MockdriftError:
        raise
    except (Exception, SystemExit) as error:
        redactor = Redactor(frozenset(secret_variables(os.environ).values()))
        cause = f"cannot use {spec} as {role}: {redactor.text(describe_error(error))}"
        raise ConfigError(cause, place=place) from error


def load_dispatch(spec: str, place: str) -> Callable[..., Any]:
    return _load_function(spec, DISPATCH, place, "name", {})


def load_context_factory(spec: str, place: str) -> Callable[..., Any]:
    return _load_function(spec, "context(given)", place, {})


def _load_function(spec: str, role: str, place: str, *args: Any) -> Callable[..., Any]:
    """A function that takes arguments like these."""
    with using(spec, role, place) as function:
        inspect.signature(function).bind(*args)
        found: Callable[..., Any] = function
        return found


def load_tools(specs: Iterable[str], place: str) -> dict[str, PythonTool]:
    tools: dict[str, PythonTool] = {}
    origins: dict[str, str] = {}
    for spec in specs:
        with using(spec.removesuffix(REACHED), "tools", place) as thing:
            is_searched = spec.endswith(REACHED)
            try:
                found = Search(thing).tools() if is_searched else list(tools_in(thing))
            except OutOfReach as part:
                cause = f"{spec} holds a tool or toolset, {part}, that a replay could not stop"
                raise ConfigError(cause, place=place, next_step=_WITHOUT_IT) from None
            code = [list(map(code_behind, tool.bodies)) for tool in found]
        if not found and not is_searched and not runner_of(thing):
            raise ConfigError(f"{spec} holds no tools", place=place)
        for tool, own in zip(found, code, strict=True):
            if own != list(map(code_behind, tools.setdefault(tool.name, tool).bodies)):
                raise ConfigError(
                    f"two tools are named '{tool.name}', in {origins[tool.name]} and {spec}",
                    place=place,
                    next_step='Rename one, or name those to check: tools = ["module:tool", ...]',
                )
            origins[tool.name] = spec
    return tools


def aliases_of(spec: str) -> Iterator[str]:
    """A name, and the same in each other module that was imported from its file."""
    yield spec
    name, colon, attribute = spec.partition(":")
    file = colon and getattr(sys.modules.get(name), "__file__", None)
    for other in _modules_by_file(tuple(sys.modules)).get(file, ()) if file else ():
        if sys.modules.get(other) not in (None, sys.modules[name]):
            with suppress(AttributeError, ValueError):
                pkgutil.resolve_name(f"{other}:{attribute}".removesuffix(REACHED))
                yield f"{other}:{attribute}"


@lru_cache(maxsize=1)
def _modules_by_file(names: tuple[str, ...]) -> dict[object, list[str]]:
    found = defaultdict(list)
    for name in names:
        if type(module := sys.modules.get(name)) is ModuleType:
            found[vars(module).get("__file__")].append(name)
    return found


def load_seams(spec: str) -> Iterator[Callable[..., Any]]:
    """The function under each of its aliases. A method comes with all that override it."""
    for alias in aliases_of(spec):
        yield pkgutil.resolve_name(alias)
        holder, _, name = alias.rpartition(".")
        if ":" in holder and isinstance(owner := pkgutil.resolve_name(holder), type):
            yield from (getattr(kind, name) for kind in subclasses_of(owner) if name in vars(kind))


def subclasses_of(kind: type) -> Iterator[type]:
    """All that are loaded, each before its bases."""
    children: list[type] = type.__subclasses__(kind)
    for child in children:
        yield from subclasses_of(child)
        yield child


def describe_error(error: BaseException) -> str:
    """An exception, with the last line of the project's own code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.filename.startswith(str(Path.cwd())) and is_own_file(f.filename)]
    place = f" ({os.path.relpath(own[-1].filename)}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
