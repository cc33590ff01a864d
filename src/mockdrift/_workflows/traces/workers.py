"""Where shards are read: in this process, in a pool of others, or on a Dask cluster."""

import copy
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from mockdrift._traces.containers.sources import Advance
from mockdrift._workflows.traces.summaries import Summariser
from mockdrift.errors import MockdriftError

T = TypeVar("T")


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many shards can be read at once."""

    def read(self, summarisers: Sequence[Summariser], advance: Advance) -> None:
        """Have each one read its shard, and stay where it did. Any others are dropped."""

    def ask(self, questions: Mapping[Summariser, Callable[[Summariser], T]]) -> list[T]:
        """Put each question to its summariser, where that is."""


class WorkerFailed(OSError):
    """The traces were not read to their end, through no fault of theirs."""


class ThisProcess:
    count = 1

    def read(self, summarisers: Sequence[Summariser], advance: Advance) -> None:
        for summariser in summarisers:
            summariser.read(advance)

    def ask(self, questions: Mapping[Summariser, Callable[[Summariser], T]]) -> list[T]:
        return [question(summariser) for summariser, question in questions.items()]


def ask_in_worker(question: Callable[[Summariser], T], summariser: Summariser) -> T:
    """An exception's text or cause may quote a value, so neither leaves the worker."""
    try:
        return question(summariser)
    except MockdriftError as error:
        failure: Exception = copy.copy(error)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[-6:]
        trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        failure = WorkerFailed(f"a worker failed with {type(error).__name__} in {trail}.")
    raise failure
