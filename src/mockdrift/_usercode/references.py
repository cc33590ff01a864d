"""What the user's code refers to, found without running it."""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mockdrift._core.values.json import KINDS
from mockdrift._usercode.interception import own_code

_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + "/", "<")


def is_own(thing: Any) -> bool:
    """Whether a function, a class or a module is the project's, and not a library's."""
    if isinstance(thing, FunctionType):
        return is_own_file(own_code(thing).co_filename)
    module = sys.modules.get(thing.__module__) if isinstance(thing, type) else thing
    return isinstance(module, ModuleType) and is_own_file(_file_of(module))


def reached_from(*roots: Any) -> list[tuple[str, Any]]:
    """All that they lead to through the project's own code, each with a name that it goes by."""
    found = [("", root) for root in roots]
    seen = set(map(id, roots))
    for _, holder in found:
        for name, thing in _references(holder):
            if id(thing) not in seen and not _is_scalar(thing):
                seen.add(id(thing))
                found.append((str(name), thing))
    return found


def scope_of(function: FunctionType) -> dict[str, Any]:
    """The globals, closure and modules' attributes that a function's code names."""
    code = own_code(function)
    names = names_in(code)
    scope = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It is empty.
            scope[name] = cell.cell_contents
    scope |= {name: sys.modules[name] for name in _imports(function) if name in sys.modules}
    modules = [thing for thing in scope.values() if type(thing) is ModuleType and is_own(thing)]
    for module in modules:
        for name in (name for name in names if name in vars(module)):
            thing = vars(module)[name]
            scope[f"{module.__name__}.{name}" if name in scope else name] = thing
            if type(thing) is ModuleType and is_own(thing) and thing not in modules:
                modules.append(thing)
    return scope


def names_in(code: CodeType) -> list[str]:
    return [name for each in _nested(code) for name in each.co_names]


def import_lazy_modules(root: Any) -> None:
    """Import the project's modules that the functions would import once they run."""
    tried: set[str] = set()
    while True:
        things = (thing for _, thing in reached_from(root))
        functions = (each for each in things if type(each) is FunctionType and is_own(each))
        wanted = {name for function in functions for name in _imports(function)}
        if not (new := wanted - tried - sys.modules.keys()):
            return
        tried |= new
        for name in sorted(new):
            spec = find_spec(name.partition(".")[0])
            if spec and is_own_file(
                spec.origin or next(iter(spec.submodule_search_locations or ()))
            ):
                with suppress(ImportError):  # It is an attribute, or the code can do without.
                    import_module(name)


def _references(thing: Any) -> Iterator[tuple[Any, Any]]:
    # `isinstance` would ask a lazy proxy for its class, and so make it connect.
    kind = type(thing)
    if kind is FunctionType and is_own(thing):
        yield from scope_of(thing).items()
        parameters = inspect.signature(thing).parameters.values()
        yield from ((each.name, each.default) for each in parameters)
    elif issubclass(kind, dict):
        yield from list(thing.items())
    elif issubclass(kind, list | tuple | set | frozenset):
        yield from (("", item) for item in list(thing))
    elif kind is partial:
        yield from (("", thing.func), ("", thing.args), *thing.keywords.items())
    elif kind.__name__ == "method":
        yield from (("", thing.__func__), ("", thing.__self__))
    elif issubclass(kind, type):
        yield from (item for base in thing.__mro__ if is_own(base) for item in vars(base).items())
    elif is_own(kind):
        yield from (("", kind), *getattr(thing, "__dict__", {}).items())
    elif kind is FunctionType or kind.__module__ in ("functools", "builtins"):
        attributes: Mapping[str, Any] = getattr(thing, "__dict__", {})
        yield "", attributes.get("__wrapped__")


def _imports(function: FunctionType) -> Iterator[str]:
    """The modules that it imports in its body, and what may be their submodules."""
    for code in _nested(own_code(function)):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for n, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                level, members = steps[n - 2].argval, steps[n - 1].argval
                with suppress(ImportError):
                    package = function.__globals__.get("__package__")
                    module = resolve_name("." * level + step.argval, package)
                    yield from (module, *(f"{module}.{member}" for member in members or ()))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_scalar(thing: Any) -> bool:
    return type(thing) in KINDS and type(thing) not in (list, dict)


def _file_of(module: ModuleType) -> str:
    return str(vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), ""))


@cache
def is_own_file(file: str) -> bool:
    """Whether it is the project's: no library's, not ours, and no code made at run time."""
    is_installed = "site-packages" in file or "dist-packages" in file
    return "/" in file and not is_installed and not file.startswith(_LIBRARIES)
