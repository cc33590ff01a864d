"""Calls gathered into the runs of the agent that made them."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.placeholders import find_placeholders
from mockdrift._core.values.json import MAX_BYTES
from mockdrift.errors import InputError

if TYPE_CHECKING:
    import sqlite3


class Run(NamedTuple):
    """One run: the user's first message, the agent's last answer, and the calls in order."""

    id: str
    input: str | None
    final: str | None
    calls: list[Call]
    """Empty if they are more than a scenario may hold."""


class Dialogue(NamedTuple):
    """What one record tells of a run's input and final answer."""

    run: str | None
    input: str | None
    final: str | None
    at: float | None = None
    is_root: bool = False
    """The record covers the whole run, so it knows best."""


class RunSpool:
    """Keeps what is found of each run on disk, since a run may go on anywhere later in the traces.

    SQLite makes the file, for this user alone, and takes its name away at once.
    """

    def __init__(self, database: "sqlite3.Connection") -> None:
        self._execute = database.execute
        self._execute("PRAGMA journal_mode = OFF")
        for table in ("calls", "dialogue"):
            self._execute(f"CREATE TABLE {table} (run BLOB, item BLOB)")

    def add(self, file: str, item: Call | Dialogue) -> None:
        """An item that names no run belongs to that of its file."""
        run = (file if item.run is None else item.run).encode(errors="surrogatepass")
        if isinstance(item, Call):
            self._execute("INSERT INTO calls VALUES (?, ?)", (run, pickle.dumps(item)))
        elif item.input or item.final:
            self._execute("INSERT INTO dialogue VALUES (?, ?)", (run, pickle.dumps(item)))

    def runs(self, *, apart: bool = False) -> Iterator[Run]:
        """Those that made a call, one at a time, in the order of their first calls.

        With `apart`, calls that nothing but their file holds together are a run each.
        """
        for table in ("calls", "dialogue"):
            self._execute(f"CREATE INDEX {table}_by_run ON {table} (run)")
        sizes = "SELECT run, sum(length(item)) FROM calls GROUP BY run ORDER BY min(rowid)"
        for run, size in self._execute(sizes):
            question, answer = _question_and_answer(self._items("dialogue", run))
            if apart and not question and next(self._items("calls", run)).run is None:
                yield from (Run("", None, None, [call]) for call in self._items("calls", run))
                continue
            calls = list(self._items("calls", run)) if size <= MAX_BYTES else []
            if all(call.at is not None for call in calls):
                calls.sort(key=lambda call: call.at)
            yield Run(run.decode(errors="surrogatepass"), question, answer, calls)

    def _items(self, table: str, run: bytes) -> Iterator[Any]:
        rows = self._execute(f"SELECT item FROM {table} WHERE run = ? ORDER BY rowid", (run,))
        return (pickle.loads(item) for (item,) in rows)


@contextmanager
def spooling() -> Iterator[RunSpool]:
    import sqlite3

    try:
        with closing(sqlite3.connect("")) as database:
            yield RunSpool(database)
    except sqlite3.OperationalError as error:
        hint = "Set TMPDIR to a folder with room for the calls, or give --since."
        raise InputError(f"cannot keep the runs on disk: {error}", next_step=hint) from None


def _question_and_answer(dialogue: Iterable[Dialogue]) -> tuple[str | None, str | None]:
    """The first input and the last answer; those of a root, if one has them."""
    first = last = None
    for told in dialogue:
        if told.input and not any(find_placeholders(told.input)):
            first = min(first or told, told, key=lambda each: (not each.is_root, each.at or 0))
        if told.final and not any(find_placeholders(told.final)):
            last = max(told, last or told, key=lambda each: (each.is_root, each.at or 0))
    return first.input if first else None, last.final if last else None
