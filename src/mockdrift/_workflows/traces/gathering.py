"""The reduce of a trace check: shares go out, and their summaries come back as one."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial, reduce
from typing import Any, NamedTuple

from mockdrift._core.evidence.veils import uncover
from mockdrift._traces import Share, Source, covered, divided, joined, size_of, ties
from mockdrift._workflows.traces.summaries import Summariser, Summary
from mockdrift._workflows.traces.tallies import Job, Tally
from mockdrift._workflows.traces.workers import Advance, T, ThisProcess, Workers

_WORTH_A_PROCESS = 2**24
_MOST_UNASKED = 16


class Where(NamedTuple):
    """Where the user wants traces read. With neither, their size decides."""

    jobs: int | None = None
    scheduler: str | None = None


class Gathered:
    """The summary of all sources, and the way back to the calls that stayed with the workers."""

    def __init__(
        self, job: Job, sources: Sequence[Source], workers: Workers, advance: Advance
    ) -> None:
        self._workers = workers
        self._covered = _read_apart(job, sources, workers, advance)
        questions = {
            summariser: partial(Summariser.summary, covered=traces)
            for summariser, traces in self._covered.items()
        }
        self.summary = reduce(Summary.merge, workers.ask(questions))
        self.summary.account.close(sources)
        for evidence in self.summary.evidence.values():
            uncover(evidence)

    def ask(
        self, question: Callable[[Tally, Any], T], asked: Mapping[str, Any]
    ) -> dict[str, list[T]]:
        """For each tool, what its tally in each share answers, given what is `asked` of it."""
        about = partial(Summariser.about_latest, question=question, asked=asked)
        questions = {each: partial(about, covered=traces) for each, traces in self._covered.items()}
        shares: list[Any] = self._workers.ask(questions) if asked else []
        return {tool: [share[tool] for share in shares if tool in share] for tool in asked}


@contextmanager
def gathered(
    job: Job, sources: Sequence[Source], where: Where, advance: Advance
) -> Iterator[Gathered]:
    with _workers(sources, where) as workers:
        yield Gathered(job, sources, workers, advance)


def _workers(sources: Sequence[Source], where: Where) -> AbstractContextManager[Workers]:
    if any(source.size is None for source in sources):
        return nullcontext(ThisProcess())
    if where.scheduler:
        from mockdrift._workflows.traces.cluster import cluster

        return cluster(where.scheduler)
    jobs = where.jobs or min(_processors(), _MOST_UNASKED, size_of(sources) // _WORTH_A_PROCESS)
    if jobs < 2:
        return nullcontext(ThisProcess())
    from mockdrift._workflows.traces.pool import pool

    return pool(jobs)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _read_apart(
    job: Job, sources: Sequence[Source], workers: Workers, advance: Advance
) -> dict[Summariser, frozenset[int]]:
    """Summarisers that have read all between them, each with the traces that others cover."""
    shares = divided(sources, workers.count)
    done: dict[Share, Summariser] = {}
    while True:
        done = {share: done.get(share) or Summariser(job, share) for share in shares}
        workers.read(list(done.values()), advance)
        if len(shares) == 1:
            return dict.fromkeys(done.values(), frozenset())
        seams = workers.ask(dict.fromkeys(done.values(), Summariser.seam))
        if not (tied := list(ties(seams))):
            return dict(zip(done.values(), covered(seams), strict=True))
        shares = joined(shares, tied)
