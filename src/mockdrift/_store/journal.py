"""Rewriting several files as one job that a later run can finish.

Half of a refresh cannot simply be done again: with recordings in both shapes, the old field looks
optional. So all the new contents are written down first.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mockdrift._core.values import digest
from mockdrift._store.files import read_json, read_text, write
from mockdrift._store.formats import require_version, validate

VERSION = 1
_NAME = ".drift/unfinished-refresh.json"
_STRINGS = {key: {"type": "string"} for key in ("path", "was", "text", "encoding")}
_JOURNAL = {
    "type": "object",
    "required": ["version", "files"],
    "properties": {
        "files": {"type": "array", "items": {"required": list(_STRINGS), "properties": _STRINGS}}
    },
}


class Content(NamedTuple):
    text: str
    encoding: str = "utf-8"


def rewrite(root: Path, files: Mapping[Path, Content]) -> None:
    if files:
        entries = [
            {"path": os.path.relpath(path, root), "was": _state(path), **content._asdict()}
            for path, content in files.items()
        ]
        write(root / _NAME, json.dumps({"version": VERSION, "files": entries}))
        for path, content in files.items():
            write(path, *content)
        _close(root)


def finish(root: Path, folders: list[Path]) -> int:
    """Make the outstanding writes within these folders, but for files edited since; count them."""
    path = root / _NAME
    if not path.exists():
        return 0
    journal = read_json(path)
    validate(journal, _JOURNAL, path)
    require_version(journal["version"], VERSION, path)
    written = 0
    for entry in journal["files"]:
        target = Path(os.path.normpath(root / entry["path"]))
        ours = any(target.is_relative_to(os.path.normpath(folder)) for folder in folders)
        if ours and _state(target) == entry["was"]:
            written += write(target, entry["text"], entry["encoding"])
    _close(root)
    return written


def _close(root: Path) -> None:
    (root / _NAME).unlink()
    with suppress(OSError):
        (root / _NAME).parent.rmdir()


def _state(path: Path) -> str:
    return digest(read_text(path)[0], 32) if path.exists() else "absent"
