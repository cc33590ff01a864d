"""The reduce step of a trace check: shards go out, and their summaries come back as one."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial, reduce
from typing import Any

from mockdrift._core.evidence.masking import unmask_words
from mockdrift._traces.containers.sources import Advance, TraceFile
from mockdrift._traces.shard_boundaries import find_covered, find_ties
from mockdrift._traces.shards import Shard, divide, join_tied, size_of
from mockdrift._workflows.traces.summaries import Accumulator, ReadingPlan, Summariser, Summary
from mockdrift._workflows.traces.workers import T, ThisProcess, Workers

_WORTH_A_PROCESS = 2**24
_MOST_BY_DEFAULT = 16


class Gathered:
    """The summary of all sources, and the way back to the calls that stayed with the workers."""

    def __init__(
        self, plan: ReadingPlan, sources: Sequence[TraceFile], workers: Workers, advance: Advance
    ) -> None:
        self._workers = workers
        self._covered = _read_apart(plan, sources, workers, advance)
        questions = {s: partial(Summariser.summary, covered=c) for s, c in self._covered.items()}
        self.summary = reduce(Summary.merge, workers.ask(questions))
        self.summary.stats.close(sources)
        for evidence in self.summary.evidence.values():
            unmask_words(evidence)

    def ask(
        self, question: Callable[[Accumulator, Any], T], asked: Mapping[str, Any]
    ) -> dict[str, list[T]]:
        """For each tool, what its accumulator in each shard answers to what is `asked` of it."""
        about = partial(Summariser.about_latest, question=question, asked=asked)
        questions = {each: partial(about, covered=traces) for each, traces in self._covered.items()}
        shards: list[Any] = self._workers.ask(questions) if asked else []
        return {tool: [shard[tool] for shard in shards if tool in shard] for tool in asked}


def start_workers(
    sources: Sequence[TraceFile], jobs: int | None, scheduler: str | None
) -> AbstractContextManager[Workers]:
    """Where the user says, or else as many as the size of the traces is worth."""
    if any(source.size is None for source in sources):
        return nullcontext(ThisProcess())
    if scheduler:
        from mockdrift._workflows.traces.cluster import cluster

        return cluster(scheduler)
    jobs = jobs or min(_processors(), _MOST_BY_DEFAULT, size_of(sources) // _WORTH_A_PROCESS)
    if jobs < 2:
        return nullcontext(ThisProcess())
    from mockdrift._workflows.traces.pool import pool

    return pool(jobs)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _read_apart(
    plan: ReadingPlan, sources: Sequence[TraceFile], workers: Workers, advance: Advance
) -> dict[Summariser, frozenset[int]]:
    """Summarisers that have read all between them, each with the traces that others cover."""
    shards = divide(sources, workers.count, plan.options.tables)
    done: dict[Shard, Summariser] = {}
    while True:
        done = {shard: done.get(shard) or Summariser(plan, shard) for shard in shards}
        workers.read(list(done.values()), advance)
        if len(shards) == 1:
            return dict.fromkeys(done.values(), frozenset())
        boundaries = workers.ask(dict.fromkeys(done.values(), Summariser.boundary))
        if not (tied := list(find_ties(boundaries))):
            return dict(zip(done.values(), find_covered(boundaries), strict=True))
        shards = join_tied(shards, tied)
