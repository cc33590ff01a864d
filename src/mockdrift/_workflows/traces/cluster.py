"""Workers on a Dask cluster. If one is lost, Dask has another read its shard."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from typing import Any

from mockdrift._traces.containers.sources import Advance
from mockdrift._traces.shards import size_of
from mockdrift._workflows.traces.summaries import Summariser
from mockdrift._workflows.traces.workers import T, WorkerFailed, ask_in_worker
from mockdrift.errors import MockdriftError

_POLL = 5
_SAME_RELEASE = "the Dask scheduler and its workers need the same release of mockdrift as this."


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    """A connection to a scheduler. Dask's own settings give its timeout and its TLS."""
    try:
        dask: Any = import_module("distributed")
    except ImportError:
        raise MockdriftError(
            "--scheduler needs Dask", next_step="Run `pip install distributed`."
        ) from None
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = dask.Client(address)
    except (ValueError, TypeError) as error:
        raise MockdriftError(f"--scheduler {address} cannot be used: {error}") from None
    except OSError:
        raise WorkerFailed(f"no Dask scheduler answers at {address}.") from None
    with client:
        try:
            yield Cluster(dask, client)
        except dask.KilledWorker:
            raise WorkerFailed(
                "one shard of the traces ended every worker that read it. See the workers' logs."
            ) from None
        except (CancelledError, dask.comm.CommClosedError, dask.client.ClosedClientError):
            raise WorkerFailed(f"the Dask scheduler at {address} was lost.") from None


class Cluster:
    def __init__(self, dask: Any, client: Any) -> None:
        self._dask, self._client = dask, client
        self._homes: dict[Summariser, Any] = {}
        self._await_a_worker()
        releases = client.run(version, "mockdrift", on_error="return").values()
        if any(release != version("mockdrift") for release in releases):
            raise WorkerFailed(_SAME_RELEASE)
        self.count: int = max(sum(client.nthreads().values()), 1)

    def read(self, summarisers: Sequence[Summariser], advance: Advance) -> None:
        kept = {each: self._homes[each] for each in summarisers if each in self._homes}
        unread = (each for each in summarisers if each not in kept)
        fresh = {each: self._client.submit(_read, each, pure=False) for each in unread}
        self._homes = kept | fresh
        sizes = {future: size_of(each.shard) for each, future in fresh.items()}
        for future in self._completed(sizes):
            if advance:
                advance(sizes[future])

    def ask(self, questions: Mapping[Summariser, Callable[[Summariser], T]]) -> list[T]:
        futures = [
            self._client.submit(ask_in_worker, question, self._homes[each], pure=False)
            for each, question in questions.items()
        ]
        answers = {future: future.result() for future in self._completed(futures)}
        return [answers[future] for future in futures]

    def _completed(self, futures: Iterable[Any]) -> Iterator[Any]:
        """Each future as it is done. Left to itself, Dask would wait for workers for ever."""
        pending = set(futures)
        while pending:
            try:
                done, pending = self._dask.wait(pending, _POLL, "FIRST_COMPLETED")
            except TimeoutError:
                self._await_a_worker()
                continue
            for future in done:
                # Our own tasks raise neither: these come of unpickling them.
                if isinstance(error := future.exception(), ImportError | RuntimeError):
                    raise WorkerFailed(_SAME_RELEASE)
                if error:
                    raise error
                yield future

    def _await_a_worker(self) -> None:
        patience = import_module("dask.config").get("distributed.comm.timeouts.connect")
        try:
            self._client.wait_for_workers(1, patience)
        except TimeoutError:
            raise WorkerFailed("the Dask cluster has no workers.") from None


def _read(summariser: Summariser) -> Summariser:
    ask_in_worker(Summariser.read, summariser)
    return summariser
