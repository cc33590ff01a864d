"""The files behind a local name, folder or glob.

`glob` and `rglob` pass over folders that they cannot read, and either leave links out or follow
them in circles. A trace that goes unread in silence would make a check look clean.
"""

import os
import re
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase
from heapq import heappop, heappush
from pathlib import Path
from typing import NamedTuple

from mockdrift._traces.skipped import HIDDEN_FILES
from mockdrift.errors import InputError


class LocalFile(NamedTuple):
    name: str
    real: str
    """Its absolute path, with no link in it."""
    size: int | None
    """None for a pipe."""
    why_unread: str = ""


class _Visit(NamedTuple):
    """Of several ways to one file, the one that sorts first gives it its name."""

    hidden: bool
    links: int
    name: str
    rest: tuple[str, ...]
    """The parts of the pattern that are yet to match. With none, all of a folder counts."""
    is_matched: bool = True
    """False for what is only there because its folder is."""


def find(pattern: str) -> Iterator[LocalFile]:
    """Each file once. Raise InputError for a place that cannot be read, unless it is hidden."""
    if os.path.lexists(pattern):
        queue = [_Visit(False, 0, str(Path(pattern)), ())]
    else:
        parts = Path(pattern).parts + ("",) * pattern.endswith("/")
        queue = [_Visit(False, 0, ".", parts)] if parts else []
    seen = set()
    while queue:
        visit = heappop(queue)
        path, real = Path(visit.name), os.path.realpath(visit.name)
        if (real, visit.rest) in seen:
            continue
        seen.add((real, visit.rest))
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                for inner in _within(visit):
                    heappush(queue, inner)
            elif not visit.rest:
                yield _file(visit, real, status)
        except OSError as error:
            if visit.hidden:
                yield LocalFile(visit.name, visit.name, 0, HIDDEN_FILES)
            elif not isinstance(error, FileNotFoundError):
                raise InputError(f"cannot be read: {error.strerror}", file=visit.name) from None
            elif path.is_symlink():
                cause = f"is a link to {path.readlink()}, which is not there"
                raise InputError(cause, file=visit.name, next_step="Fix or remove it.") from None


def _within(visit: _Visit) -> Iterator[_Visit]:
    """Where to go from a folder."""

    def to(path: Path, rest: tuple[str, ...]) -> _Visit:
        hidden = visit.hidden or (not visit.rest and _is_hidden(path.name))
        return _Visit(hidden, visit.links + path.is_symlink(), str(path), rest, bool(visit.rest))

    folder, rest = Path(visit.name), visit.rest[1:]
    match visit.rest:
        case ():
            yield from (to(path, ()) for path in folder.iterdir())
        case ("**", *_):
            yield visit._replace(rest=rest)
            yield from (to(path, visit.rest) for path in _matches(folder, "*"))
        case (part, *_) if re.search(r"[*?[]", part):
            yield from (to(path, rest) for path in _matches(folder, part))
        case (part, *_):
            yield to(folder / part, rest)


def _matches(folder: Path, part: str) -> Iterator[Path]:
    paths = (path for path in folder.iterdir() if fnmatchcase(path.name, part))
    return (path for path in paths if part.startswith(".") or not _is_hidden(path.name))


def _is_hidden(name: str) -> bool:
    """The top of a mounted volume has a `lost+found` that only root may read."""
    return name.startswith(".") or name == "lost+found"


def _file(visit: _Visit, real: str, status: os.stat_result) -> LocalFile:
    if visit.hidden:
        return LocalFile(visit.name, real, 0, HIDDEN_FILES)
    if Path(real).is_file():  # Not so for a deleted file behind /dev/fd.
        return LocalFile(visit.name, real, status.st_size)
    if visit.is_matched:
        return LocalFile(visit.name, real, None)
    return LocalFile(visit.name, real, 0, "pipes, sockets and devices")
