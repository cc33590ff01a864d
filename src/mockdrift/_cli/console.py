"""What a command gives back: text, warnings, a progress bar and an exit code."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from typing import Any

import click

from mockdrift._reports.terminal import inert
from mockdrift._workflows.shared.flags import Console, Progress

_PATIENCE = 0.5


class Exit(IntEnum):
    CLEAN = 0
    DRIFT = 1
    BAD_INPUT = 2
    UNVERIFIED = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def show(text: str) -> None:
    """Print text that ends in a newline: in colour on a terminal, unless the environment says."""
    colour = False if os.getenv("NO_COLOR") else True if os.getenv("FORCE_COLOR") else None
    click.echo(text, nl=False, color=colour)


class Terminal(Console):
    def warn(self, text: str) -> None:
        click.echo(inert(text), err=True)

    @contextmanager
    def progress(self, *, in_traces: bool) -> Iterator[Progress | None]:
        """A bar on standard error, for a terminal and a run that takes a while."""
        if in_traces:
            # Decoded JSON has no cycles, and looking for them so often takes half the time.
            gc.set_threshold(200_000)
            gc.freeze()
        started, done, whole = time.monotonic(), 0, None
        bar: Any = None

        def advance(more: int, total: int | None = None) -> None:
            nonlocal bar, done, whole
            done, whole = done + more, total or whole
            if bar is None and time.monotonic() - started > _PATIENCE:
                bar = stack.enter_context(_bar(in_traces))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done, total=whole)

        with ExitStack() as stack:
            yield advance if sys.stderr.isatty() else None


def _bar(in_traces: bool) -> Any:
    from rich import console, progress

    title = "Reading traces" if in_traces else "Calling tools"
    count = progress.FileSizeColumn() if in_traces else progress.MofNCompleteColumn()
    columns = (title, progress.BarColumn(), count, progress.TimeElapsedColumn())
    stderr = console.Console(stderr=True)
    bar = progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
    bar.add_task(title, total=None)
    return bar
