"""From the paths that a user names to the files behind them."""

import glob
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mockdrift._traces import s3
from mockdrift.errors import InputError


class Source(NamedTuple):
    """One file, wherever it is kept."""

    name: str
    open: Callable[[], AbstractContextManager[BinaryIO]]
    hidden: bool = False
    """Found by a search, under a name or in a folder that starts with a dot."""


def find_sources(path: str) -> list[Source]:
    """The files that a file name, folder, glob, `-` or `s3://` URL stands for, in name order."""
    if path == "-":
        return [Source("<stdin>", lambda: nullcontext(sys.stdin.buffer))]
    if path.startswith(s3.SCHEME):
        found = [Source(url, partial(s3.open_object, url), hidden) for url, hidden in s3.find(path)]
    else:
        found = list(_local(path))
    if not found:
        raise InputError(
            "no file is there",
            file=path,
            next_step="Name a trace file, a folder, a glob, an s3:// URL, or - for standard input.",
        )
    return sorted(found, key=_numbers_in_order)


def _local(pattern: str) -> Iterable[Source]:
    # Path.glob takes no absolute pattern, and would enter hidden folders.
    matches = glob.glob(glob.escape(pattern)) or glob.glob(pattern, recursive=True)  # noqa: PTH207
    files: dict[Path, bool] = {}
    for match in map(Path, matches):
        if not match.is_dir():
            files[match] = False
        for file in filter(Path.is_file, match.rglob("*")):
            files[file] = any(part.startswith(".") for part in file.relative_to(match).parts)
    return (Source(str(file), partial(_open, file), hidden) for file, hidden in files.items())


def _open(file: Path) -> BinaryIO:
    return file.open("rb")


def _numbers_in_order(source: Source) -> str:
    """Sorts `trace_2` before `trace_10`: where calls have no time, the later one is the newer."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), source.name)
