"""The file in which a run notes what its writes made, until that is cleaned up."""

import fcntl
import json
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, field, to_builtins

from mockdrift._core.values.json import JsonObject
from mockdrift._store.files import read_json, show_path, state_folder, write
from mockdrift._store.formats import decode
from mockdrift.errors import InputError

VERSION = 1
_FOLDER = "writes"


class Undo(Struct):
    tool: str | None
    """None for the write's cleanup function. `args` then has the write's `args` and `result`."""
    args: JsonObject


class Entry(Struct, forbid_unknown_fields=True):
    """A write that may have made something."""

    tool: str
    context: JsonObject | None
    marked: bool
    """Its arguments held the run's id."""
    undo: Undo | None = None
    """The call that removes it, once that is known."""
    why_no_undo: str = field(default="it got no answer", name="doubt")


class StoredLedger(Struct):
    version: int
    env: str | None
    entries: list[Entry]


class Running(InputError):
    """The run is still going on."""


class LedgerFile(ExitStack):
    """Its folder is locked from its first use until it is closed, or the process dies."""

    def __init__(self, root: Path, run_id: str) -> None:
        super().__init__()
        self._root, self._run_id = root, run_id
        self._path: Path | None = None

    def load(self) -> StoredLedger:
        return decode(read_json(self._locked()), StoredLedger, VERSION, self._locked())

    def save(self, env: str | None, entries: list[Entry]) -> None:
        if entries:
            write(self._locked(), json.dumps(to_builtins(StoredLedger(VERSION, env, entries))))
        elif self._path:
            self._path.unlink(missing_ok=True)

    def _locked(self) -> Path:
        if self._path:
            return self._path
        folder = state_folder(self._root, _FOLDER) / self._run_id
        folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        self.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Running(f"run {self._run_id} is still going on", file=show_path(folder)) from None
        self.callback(_remove_if_empty, folder)
        self._path = folder / "ledger.json"
        return self._path


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def unfinished_runs(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob(f".drift/{_FOLDER}/*/ledger.json"))
