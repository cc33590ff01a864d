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

from msgspec import Struct, to_builtins

from mockdrift._core.values.json import digest
from mockdrift._store.files import fault_in, read_text, write
from mockdrift._store.formats import decode

VERSION = 1
_NAME = ".drift/unfinished-refresh.json"


class Content(NamedTuple):
    text: str
    encoding: str = "utf-8"


class _Entry(Struct):
    path: str
    was: str
    text: str
    encoding: str


class _Journal(Struct):
    version: int
    files: list[_Entry]


def rewrite(root: Path, files: Mapping[Path, Content]) -> None:
    if files:
        entries = [_Entry(os.path.relpath(p, root), _state(p), *files[p]) for p in files]
        write(root / _NAME, json.dumps(to_builtins(_Journal(VERSION, entries))))
        for path, content in files.items():
            write(path, *content)
        _close(root)


def finish(root: Path, folders: list[Path]) -> int:
    """Make the outstanding writes within these folders, and count them."""
    if not (root / _NAME).exists():
        return 0
    written = sum(write(path, *content) for path, content in _outstanding(root, folders))
    _close(root)
    return written


def require_finished(root: Path, folders: list[Path]) -> None:
    """Refuse to go on with files of which only some have been rewritten."""
    if (root / _NAME).exists() and _outstanding(root, folders):
        raise fault_in(
            root / _NAME,
            "a refresh was interrupted, so the recordings may be in two shapes",
            "Run that `drift refresh` again, without --dry-run.",
        )


def _outstanding(root: Path, folders: list[Path]) -> list[tuple[Path, Content]]:
    """The writes within these folders to files that have been neither written nor edited since."""
    writes = []
    for entry in _entries(root / _NAME):
        target = Path(os.path.normpath(root / entry.path))
        ours = any(target.is_relative_to(os.path.normpath(folder)) for folder in folders)
        if ours and _state(target) == entry.was:
            writes.append((target, Content(entry.text, entry.encoding)))
    return writes


def _entries(path: Path) -> list[_Entry]:
    # It holds many files, so the limits of one file do not apply.
    try:
        journal = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        raise fault_in(
            path,
            "cannot be read",
            "Delete it, and restore the scenarios and contracts from version control.",
        ) from None
    return decode(journal, _Journal, VERSION, path).files


def _close(root: Path) -> None:
    (root / _NAME).unlink()
    with suppress(OSError):
        (root / _NAME).parent.rmdir()


def _state(path: Path) -> str:
    return digest(read_text(path)[0], 32) if path.exists() else "absent"
