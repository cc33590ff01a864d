"""The file in which a run notes what its writes made, until that is cleaned up."""

import fcntl
import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from mockdrift._core.values import JsonObject
from mockdrift._store.files import read_json, shown, state_folder, write
from mockdrift._store.formats import require_version, validate
from mockdrift.errors import InputError

VERSION = 1
_FOLDER = "writes"
_ENTRY = {
    "type": "object",
    "required": ["tool", "context", "marked", "undo"],
    "properties": {"tool": {"type": "string"}, "undo": {"type": ["object", "null"]}},
}
_LEDGER = {
    "type": "object",
    "required": ["version", "env", "entries"],
    "properties": {"entries": {"type": "array", "items": _ENTRY}},
}


class Running(InputError):
    """The run is still going on."""


class LedgerFile(ExitStack):
    """While it is open its folder is locked, and the lock ends with the process."""

    def __init__(self, root: Path, run_id: str) -> None:
        super().__init__()
        self._folder = state_folder(root, _FOLDER) / run_id
        self.path = self._folder / "ledger.json"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise Running(f"run {run_id} is still going on", file=shown(self.path)) from None
        self.callback(os.close, lock)
        self.callback(self._remove_if_settled)

    def _remove_if_settled(self) -> None:
        if not self.path.exists():
            shutil.rmtree(self._folder)

    def load(self) -> JsonObject:
        document: JsonObject = read_json(self.path)
        validate(document, _LEDGER, self.path)
        require_version(document["version"], VERSION, self.path)
        return document

    def save(self, env: str | None, entries: list[JsonObject]) -> None:
        if entries:
            write(self.path, json.dumps({"version": VERSION, "env": env, "entries": entries}))
        else:
            self.path.unlink(missing_ok=True)


def unfinished_runs(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob(f".drift/{_FOLDER}/*/ledger.json"))
