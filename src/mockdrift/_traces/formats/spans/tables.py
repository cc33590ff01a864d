"""Exports that have a row for each span, described by the names of their columns.

A column may be nested. `a.b.c` is the column of that name, or `b.c` within `a`, or `c` within
`a.b`, where JSON text counts as the object that it spells.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from mockdrift._core.values.json import Json, JsonObject, parse_nested_json, to_text, try_parse
from mockdrift._traces.formats.fields import seconds
from mockdrift._traces.formats.outcomes import text_of
from mockdrift._traces.formats.spans.exports import (
    ERROR_TYPE,
    INPUT,
    IS_TOOL,
    MOVED_INPUT,
    MOVED_OUTPUT,
    OUTPUT,
    SCOPE,
    TABLE,
    Span,
)

Columns: TypeAlias = str | tuple[str, ...]
"""A column, or several of which the first that has a value counts."""

Condition: TypeAlias = Mapping[str, tuple[str, ...]]
"""Columns, each with the values that it may have, as text in lower case."""

_NONE: Condition = {}
_NOTHING: tuple[Json, ...] = (None, "", [], "[]")
_TOOL_WORDS = ("tool", "TOOL", "function")


class Table(NamedTuple):
    name: str
    signs: tuple[str, ...]
    """The columns that tell this table from others."""
    tool: Columns = ()
    """A table without it holds only the content of another table's spans."""
    args: Columns = ()
    result: Columns = ()
    error: Columns = ()
    """The message of a failure. Unless there is `error_when`, to have one is to have failed."""
    error_type: Columns = ()
    error_when: Condition = _NONE
    time: Columns = ()
    run: Columns = ()
    id: Columns = ()
    parent: Columns = ()
    where: Condition = _NONE
    """What makes a row a tool call. With neither this nor `attributes`, every row is one."""
    attributes: Columns = ()
    """The span's OpenTelemetry attributes, which may tell a tool call as well."""
    scope: Columns = ()
    root_names_run: bool = False
    """A root span has its run in place of a parent."""
    split: Callable[[JsonObject], Iterator[JsonObject]] | None = None
    """Gives a row and those that are nested in it."""

    def fits(self, columns: Collection[str]) -> bool:
        return all(any(_holds(column, sign) for column in columns) for sign in self.signs)

    def read(self, row: JsonObject) -> Span:
        run, span = _text(row, self.run), _text(row, self.id)
        given, returned = _unquoted(_first(row, self.args)), _unquoted(_first(row, self.result))
        if not self.tool:
            return Span("", run, span, None, None, {MOVED_INPUT: given, MOVED_OUTPUT: returned})
        attributes = {k: v for name in names_in(self.attributes) for k, v in _members(row, name)}
        attributes[TABLE], attributes[INPUT], attributes[OUTPUT] = self.name, given, returned
        attributes[IS_TOOL] = _meets(row, self.where) if self.where else not self.attributes
        if scope := _first(row, self.scope):
            attributes[SCOPE] = scope
        if (error := self._error(row)) is not None:
            attributes[ERROR_TYPE] = _text(row, self.error_type)
        parent, at = _text(row, self.parent), seconds(_first(row, self.time))
        # Datadog's word for none.
        if parent == "undefined" or (self.root_names_run and parent == run):
            parent = None
        return Span(_text(row, self.tool) or "", run, span, parent, at, attributes, error)

    def _error(self, row: JsonObject) -> str | None:
        if self.error_when and not _meets(row, self.error_when):
            return None
        told = _unquoted(parse_nested_json(_first(row, self.error)))
        if told and told != "null":
            return text_of(told) or to_text(told)
        return "" if self.error_when else None


def describe_table(name: str, settings: JsonObject) -> Table:
    """From its table in the configuration."""

    def words(values: Json) -> tuple[str, ...]:
        return tuple(str(v).lower() for v in (values if isinstance(values, list) else [values]))

    conditions: JsonObject = {
        key: {column: words(values) for column, values in settings.get(key, {}).items()}
        for key in ("where", "error_when")
    }
    signs = (settings["tool"], *conditions["where"])
    return Table(f"traces.{name}", signs, **settings | conditions)


class Selection(NamedTuple):
    """How little of a columnar file gives the same calls as all of it."""

    table: Table
    columns: list[str]
    """Those of the file that are read."""
    words: Mapping[str, tuple[str, ...]] | None
    """A row matters only if one of these columns has one of its words, in any key or value, at any
    depth. Rows that pass are tested again. None if there is no such test, and all must be read."""


def select(table: Table, columns: Collection[str], *, every_span: bool) -> Selection:
    """`every_span` is for the user's question and the agent's answer, which any row may hold."""

    def holding(*wanted: Columns) -> list[str]:
        names = [name for each in wanted for name in names_in(each)]
        return [column for column in columns if any(_holds(column, name) for name in names)]

    content = (table.tool, table.args, table.result, table.attributes)
    failure = (table.error, table.error_type, *table.error_when)
    facts = (table.signs, table.time, table.run, table.id, table.parent, table.scope)
    needed = holding(*content, *table.where, *failure, *facts)
    # A model's row may hold the names of a tool's arguments, or the only account of a call.
    words: dict[str, tuple[str, ...]] = dict.fromkeys(holding(*content), _TOOL_WORDS)
    words |= dict.fromkeys(holding(*table.where), (*_TOOL_WORDS, "Tool"))
    says_tool = ("tool",) in table.where.values() if table.where else table.attributes
    return Selection(table, needed, words if says_tool and not every_span else None)


def names_in(columns: Columns) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else columns


def _holds(column: str, name: str) -> bool:
    """Whether a column is the one named, holds it, or is a part of it."""
    return f"{name}.".startswith(f"{column}.") or column.startswith(f"{name}.")


def _meets(row: JsonObject, condition: Condition) -> bool:
    return all(str(_cell(row, name)).lower() in values for name, values in condition.items())


def _unquoted(value: Json) -> Json:
    """Some exports encode every cell as JSON, also one that is JSON text already."""
    return try_parse(value) if isinstance(value, str) and value.startswith('"') else value


def _text(row: JsonObject, columns: Columns) -> str | None:
    value = _first(row, columns)
    return None if value in _NOTHING else to_text(value)


def _first(row: JsonObject, columns: Columns) -> Json:
    if isinstance(columns, str):
        return _cell(row, columns)
    for name in columns:
        if (value := _cell(row, name)) is not None:
            return value
    return None


def _cell(row: JsonObject, name: str) -> Json:
    if (value := row.get(name)) is not None or "." not in name:
        return value
    for inner, rest in _holders(row, name):
        if (value := _cell(inner, rest)) is not None:
            return value
    return None


def _members(row: JsonObject, name: str) -> Iterator[tuple[str, Json]]:
    """Those of an object, which a data frame spreads over a column each."""
    if isinstance(whole := parse_nested_json(row.get(name)), dict):
        yield from whole.items()
        return
    prefix = f"{name}."
    for key, value in row.items():
        if value is not None and key.startswith(prefix):
            yield key.removeprefix(prefix), value
    for inner, rest in _holders(row, name):
        yield from _members(inner, rest)


def _holders(row: JsonObject, name: str) -> Iterator[tuple[JsonObject, str]]:
    """The objects in a row that may hold a nested column, each with its name in there."""
    head = name
    while head := head.rpartition(".")[0]:
        if isinstance(inner := parse_nested_json(row.get(head)), dict):
            yield inner, name[len(head) + 1 :]
