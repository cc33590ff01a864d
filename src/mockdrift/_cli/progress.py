"""A progress bar on standard error, for a terminal and a run that takes a while."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mockdrift._workflows.shared.project import Progress

_PATIENCE = 0.5


@contextmanager
def progress_bar(title: str, *, in_bytes: bool = False) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    started, done, whole = time.monotonic(), 0, None
    bar: Any = None

    def advance(more: int, total: int | None) -> None:
        nonlocal bar, done, whole
        done, whole = done + more, total or whole
        if bar is None and time.monotonic() - started > _PATIENCE:
            bar = stack.enter_context(_bar(title, in_bytes))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=whole)

    with ExitStack() as stack:
        yield advance


def _bar(title: str, in_bytes: bool) -> Any:
    from rich import progress
    from rich.console import Console

    count = progress.FileSizeColumn() if in_bytes else progress.MofNCompleteColumn()
    columns = (title, progress.BarColumn(), count, progress.TimeElapsedColumn())
    bar = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    bar.add_task(title, total=None)
    return bar
