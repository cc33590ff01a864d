"""Which tool call is running here, also in the threads and tasks that it starts."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from functools import partial
from threading import Thread, current_thread
from typing import Any
from weakref import WeakKeyDictionary

from mockdrift._traffic.outages import Unreachable, outage_in
from mockdrift._traffic.patches import Patches


class RunningCall:
    def __init__(self) -> None:
        self.outages: dict[str, Unreachable | None] = {}
        """The last word on each request, by name, so that a tool's own retry counts."""
        self.status: int | None = None
        """Of its last request."""
        self.unset_credentials: dict[str, bool] = {}
        """The variables that were looked for in vain, and whether by the project's own code."""

    def outage(self, error: BaseException | None = None) -> Unreachable | None:
        """The outage beneath the call, which ended in this exception or in none."""
        outage = next(filter(None, list(self.outages.values())), None) or outage_in(error)
        # Never `unsent`: the tool may have done other things before this one.
        if outage := copy(outage):
            outage.unsent = False
        return outage


_running: set[RunningCall] = set()
_here: ContextVar[RunningCall | None] = ContextVar("mockdrift_call", default=None)
_starters: WeakKeyDictionary[Thread, RunningCall] = WeakKeyDictionary()


@contextmanager
def running_call() -> Iterator[RunningCall]:
    _running.add(call := RunningCall())
    token = _here.set(call)
    try:
        yield call
    finally:
        _running.remove(call)
        _here.reset(token)


def calls_here() -> list[RunningCall]:
    """Code that no running call started, such as a client's own task, may work for any of them."""
    call = own_call()
    return [call] if call and call in _running else list(_running)


def hook_threads(patches: Patches) -> None:
    """Tasks inherit context variables, and threads do not."""
    patches.wrap(Thread, "start", _start)
    patches.wrap(ThreadPoolExecutor, "submit", _submit)


def own_call() -> RunningCall | None:
    """The call that started this code, even if it has ended since."""
    return _here.get() or _starters.get(current_thread())


def _start(start: Callable[[Thread], None], thread: Thread) -> None:
    if call := own_call():
        _starters[thread] = call
    start(thread)


def _submit(submit: Any, pool: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
    return submit(pool, _run_for, own_call() or RunningCall(), partial(work, *args, **kwargs))


def _run_for(call: RunningCall, work: Callable[[], Any]) -> Any:
    token = _here.set(call)
    try:
        return work()
    finally:
        _here.reset(token)
