"""Workers as child processes, one to a shard.

A shard's last calls stay in the process that read it, and later questions must find them there.
The standard pools give a task to any process, so these are plain processes, each with a pipe.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from operator import methodcaller
from typing import Any

from mockdrift._traces.containers.sources import Advance
from mockdrift._workflows.traces.summaries import Summariser
from mockdrift._workflows.traces.workers import T, WorkerFailed, ask_in_worker

# Forking spares each worker the imports, but the system libraries of macOS do not survive it.
_PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


@contextmanager
def pool(count: int) -> Iterator["Pool"]:
    """So many processes, none of which outlives the block."""
    processes, pipes = [], []
    try:
        for _ in range(count):
            ours, theirs = _PROCESSES.Pipe()
            pipes.append(ours)
            with theirs:
                process = _PROCESSES.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
            processes.append(process)
        yield Pool(pipes)
    finally:
        for process in processes:
            process.kill()
        for process, pipe in zip(processes, pipes, strict=False):
            process.join()
            pipe.close()


class Pool:
    def __init__(self, pipes: list[Connection]) -> None:
        self.count = len(pipes)
        self._pipes = pipes
        self._homes: dict[Summariser, Connection] = {}

    def read(self, summarisers: Sequence[Summariser], advance: Advance) -> None:
        kept = {each: self._homes[each] for each in summarisers if each in self._homes}
        free = (pipe for pipe in self._pipes if pipe not in kept.values())
        fresh = {each: next(free) for each in summarisers if each not in kept}
        self._homes = kept | fresh
        _exchange({pipe: (each, bool(advance)) for each, pipe in fresh.items()}, advance)

    def ask(self, questions: Mapping[Summariser, Callable[[Summariser], T]]) -> list[T]:
        return _exchange({self._homes[each]: asked for each, asked in questions.items()}, None)


def _exchange(messages: Mapping[Connection, object], advance: Advance) -> list[Any]:
    answers: dict[object, Any] = {}
    try:
        for pipe, message in messages.items():
            pipe.send(message)
        while waiting := [pipe for pipe in messages if pipe not in answers]:
            for ready in filter(wait(waiting).__contains__, waiting):
                match ready.recv():
                    case "read", size if advance:
                        advance(size)
                    case "answer", answer:
                        answers[ready] = answer
                    case "failure", failure:
                        raise failure
    except (EOFError, ConnectionError):
        raise WorkerFailed(
            "a worker process ended before its work was done. "
            "If it ran out of memory, try fewer --jobs."
        ) from None
    return [answers[pipe] for pipe in messages]


def _serve(pipe: Connection) -> None:
    """Read each summariser that comes, and put each question to the last one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError, MemoryError):
        while True:
            message = pipe.recv()
            if isinstance(message, tuple):
                summariser, is_watched = message
                message = methodcaller("read", partial(_report, pipe) if is_watched else None)
            try:
                reply = "answer", ask_in_worker(message, summariser)
            except Exception as failure:
                reply = "failure", failure
            pipe.send(reply)


def _end_with_parent() -> None:
    _PROCESSES.parent_process().join()
    os._exit(1)


def _report(pipe: Connection, size: int) -> None:
    pipe.send(("read", size))
