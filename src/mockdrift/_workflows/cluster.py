"""Workers on a Dask cluster. If one is lost, Dask has another read its share."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from mockdrift._traces import size_of
from mockdrift._workflows.summaries import Summariser
from mockdrift._workflows.workers import Advance, T, WorkerFailed, discreetly
from mockdrift.errors import MockdriftError

_POLL = 5


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    """A connection to a scheduler. Dask's own settings give its timeout and its TLS."""
    try:
        distributed: Any = import_module("distributed")
    except ImportError:
        raise MockdriftError(
            "--scheduler needs Dask", next_step="Run `pip install 'mockdrift[dask]'`."
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, set_as_default=False)
    except ValueError as error:
        raise MockdriftError(f"--scheduler {address} is no address: {error}") from None
    except OSError:
        raise WorkerFailed(f"no Dask scheduler answers at {address}.") from None
    with client:
        try:
            yield Cluster(client)
        except distributed.KilledWorker:
            raise WorkerFailed(
                "one share of the traces ended every worker that read it. See the workers' logs."
            ) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise WorkerFailed(f"the Dask scheduler at {address} was lost.") from None


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._homes: dict[Summariser, Any] = {}
        self.count: int = sum(self._await_workers().values())

    def read(self, summarisers: Sequence[Summariser], advance: Advance) -> None:
        homes, submit = self._homes, self._client.submit
        self._homes = {
            each: homes.get(each) or submit(_read, each, pure=False) for each in summarisers
        }
        sizes = {
            self._homes[each]: size_of(each.share) for each in summarisers if each not in homes
        }
        for future in self._completed(sizes):
            if advance:
                advance(sizes[future])

    def ask(self, questions: Mapping[Summariser, Callable[[Summariser], T]]) -> list[T]:
        futures = [
            self._client.submit(discreetly, question, self._homes[each], pure=False)
            for each, question in questions.items()
        ]
        list(self._completed(futures))
        answers: list[T] = self._client.gather(futures)
        return answers

    def _completed(self, futures: Iterable[Any]) -> Iterator[Any]:
        """Each future as it is done. Left to itself, Dask would wait for workers for ever."""
        pending, wait = set(futures), import_module("distributed").wait
        while pending:
            try:
                done, pending = wait(pending, _POLL, "FIRST_COMPLETED")
            except TimeoutError:
                self._await_workers()
                continue
            for future in done:
                if future.status != "finished":
                    future.result()
                yield future

    def _await_workers(self) -> Any:
        """The threads of each worker, once there is one."""
        import dask

        try:
            self._client.wait_for_workers(1, dask.config.get("distributed.comm.timeouts.connect"))
        except TimeoutError:
            raise WorkerFailed("the Dask cluster has no workers.") from None
        return self._client.nthreads()


def _read(summariser: Summariser) -> Summariser:
    discreetly(Summariser.read, summariser)
    return summariser
