"""The keys that lines of code may read, going by their text.

It stands in where an SDK has made objects of an answer, so that no look-up can be watched.
"""

import ast
import linecache
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from mockdrift._usercode.reads import place_of
from mockdrift._usercode.references import is_own_file

_A_RESPONSE = re.compile(r"r|res|resp|response|e|err|error|exc|self")
_OF_A_RESPONSE = {"status", "text", "url", "content", "headers", "ok", "reason", "code"}


def mentions_in(lines: Iterable[tuple[str, int]]) -> dict[str, list[str]]:
    """Each key with its places. The fields of the project's classes that these lines name count."""
    ran = set(lines)
    nodes = [
        (file, node)
        for file in {file for file, _ in ran}
        for node in _nodes(file)
        if any((file, n) in ran for n in _lines_of(node))
    ]
    found = defaultdict(list)
    for file, node in nodes:
        for key, line in _keys_in(node):
            found[key].append(place_of(file, line))
    for file, field in _fields_of({node.id for _, node in nodes if isinstance(node, ast.Name)}):
        aliases = (
            n.value for n in ast.walk(field) if isinstance(n, ast.keyword) and "alias" in str(n.arg)
        )
        for key in (ast.unparse(field.target), *(getattr(alias, "value", "") for alias in aliases)):
            found[str(key)].append(place_of(file, field.lineno))
    return found


@cache
def _nodes(file: str) -> list[ast.AST]:
    """Less the names of the methods that are called."""
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
        methods = {
            n.func for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
        }
        return [node for node in nodes if node not in methods]
    return []


def _lines_of(node: ast.AST) -> range:
    is_placed = isinstance(node, ast.expr)
    return range(node.lineno, (node.end_lineno or 0) + 1) if is_placed else range(0)  # type: ignore[attr-defined]


def _keys_in(node: ast.AST) -> Iterator[tuple[str, int]]:
    given: list[ast.expr] = []
    match node:
        case ast.Attribute(ctx=ast.Load(), attr=name, value=holder):
            if not (name in _OF_A_RESPONSE and _A_RESPONSE.fullmatch(ast.unparse(holder))):
                yield name, node.end_lineno or node.lineno
        case (
            ast.Subscript(ctx=ast.Load(), slice=key)
            | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()])
        ):
            given = [key]
        case ast.Call(
            func=ast.Attribute(attr="get" | "pop" | "search" | "find" | "findtext"), args=[key, *_]
        ):
            given = [key]
        case ast.Call(func=ast.Name(id="getattr" | "hasattr" | "itemgetter" | "attrgetter")):
            given = node.args[:2]
    for text in given:
        if isinstance(text, ast.Constant) and isinstance(text.value, str) and "/" not in text.value:
            yield from (
                (key, text.lineno) for key in {text.value, *re.split(r"[.\[\]]", text.value)} - {""}
            )


def _fields_of(names: set[str]) -> Iterator[tuple[str, ast.AnnAssign]]:
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    classes = {
        node.name: (file, node)
        for file in files
        if isinstance(file, str) and is_own_file(file)
        for node in _nodes(file)
        if isinstance(node, ast.ClassDef)
    }
    pending = sorted(names)
    for name in pending:
        if name in classes:
            file, node = classes.pop(name)
            yield from ((file, line) for line in node.body if isinstance(line, ast.AnnAssign))
            pending += [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]
