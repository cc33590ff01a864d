"""From the paths that a user names to the files behind them."""

import glob
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from mockdrift._traces.containers import s3
from mockdrift.errors import InputError

Advance: TypeAlias = Callable[[int], None] | None
"""Is told how many more bytes were read."""


class TraceFile(NamedTuple):
    """One file, wherever it is kept, or a range of its bytes."""

    name: str
    open: Callable[[], AbstractContextManager[BinaryIO]]
    size: int | None
    """None for a pipe, which only this process can read, and only once."""
    hidden: bool = False
    """Found by a search, under a name or in a folder that starts with a dot."""
    seekable: bool = False
    path: str = ""
    """What the user wrote that led to it."""
    number: int = 0
    start: int = 0
    end: int | None = None


def find_files(paths: Sequence[str]) -> list[TraceFile]:
    """The files that file names, folders, globs, `-` and `s3://` URLs stand for."""
    found = ((path, source) for path in paths for source in _sources_at(path))
    return [source._replace(path=path, number=n) for n, (path, source) in enumerate(found)]


@contextmanager
def reader(source: TraceFile, progress: Advance) -> Iterator[Callable[[int], bytes]]:
    """A function that reads the next bytes of a source, and tells `progress` how many."""
    left = sys.maxsize if source.end is None else source.end - source.start

    def read(size: int) -> bytes:
        nonlocal left
        piece = file.read(min(size, left))
        left -= len(piece)
        if progress:
            progress(len(piece))
        return piece

    try:
        with source.open() as file:
            if source.start:
                file.seek(source.start)
            yield read
    except InputError as error:
        error.file = error.file or source.name
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=source.name) from error


def _sources_at(path: str) -> list[TraceFile]:
    if path == "-":
        return [TraceFile("<stdin>", lambda: nullcontext(sys.stdin.buffer), None)]
    if path.startswith(s3.SCHEME):
        found = [
            TraceFile(url, partial(s3.open_object, url), size, hidden)
            for url, size, hidden in s3.find(path)
        ]
    else:
        found = list(_local(path))
    if not found:
        raise InputError(
            "no file is there",
            file=path,
            next_step="Name a trace file, a folder, a glob, an s3:// URL, or - for standard input.",
        )
    return sorted(found, key=_numbers_in_order)


def _local(pattern: str) -> Iterator[TraceFile]:
    # Path.glob takes no absolute pattern, and would enter hidden folders.
    matches = glob.glob(glob.escape(pattern)) or glob.glob(pattern, recursive=True)  # noqa: PTH207
    files: dict[Path, bool] = {}
    for match in map(Path, matches):
        if not match.is_dir():
            files[match] = False
        for file in filter(Path.is_file, match.rglob("*")):
            files[file] = any(part.startswith(".") for part in file.relative_to(match).parts)
    for file, hidden in files.items():
        # A worker has another current folder, and other files behind /dev/fd.
        size = file.stat().st_size if file.resolve().is_file() else None
        opener = partial(_open, file if size is None else file.resolve())
        yield TraceFile(str(file), opener, size, hidden, seekable=size is not None)


def _open(file: Path) -> BinaryIO:
    return file.open("rb")


def _numbers_in_order(source: TraceFile) -> str:
    """Sorts `trace_2` before `trace_10`: where calls have no time, the later one is the newer."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), source.name)
