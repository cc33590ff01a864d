"""What an agent leaves running when it returns: an audit call in a thread pool, say."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakSet

from mockdrift._traffic.patches import Patches
from mockdrift._usercode.interception import InterceptedCall, Interceptor, code_behind

_GRACE = 5.0

# A thread may outlive any number of tests, so these last as long as the process.
_strays: "WeakSet[threading.Thread]" = WeakSet()
_guard = Interceptor()
_guarded: set[object] = set()


class Background(ExitStack):
    """Watches for the threads and the pool work that are started while it is open."""

    def __init__(self) -> None:
        super().__init__()
        self._before = set(threading.enumerate())
        self._work: dict[Future[Any], ThreadPoolExecutor] = {}
        self._deadline: float | None = None
        patches = Patches()
        patches.wrap(ThreadPoolExecutor, "submit", self._submit)
        self.callback(patches.undo)

    def _submit(self, submit: Any, pool: ThreadPoolExecutor, /, *args: Any, **kwargs: Any) -> Any:
        self._work[future := submit(pool, *args, **kwargs)] = pool
        return future

    def wait(self) -> None:
        """Give it all a while to end. Daemon threads are not meant to."""
        self._deadline = deadline = self._deadline or time.monotonic() + _GRACE
        wait(list(self._work), max(0, deadline - time.monotonic()))
        for thread in self._running():
            if not thread.daemon:
                thread.join(max(0, deadline - time.monotonic()))

    def block_strays(self, tools: Iterable[Callable[..., Any]]) -> None:
        """Keep the threads that are still at work from these functions, for good."""
        busy = (pool for future, pool in list(self._work.items()) if not future.done())
        strays = self._running().union(*(pool._threads for pool in busy))
        _strays.update(strays)
        for tool in tools if strays else ():
            if (function := code_behind(tool)[0]) not in _guarded:
                _guarded.add(function)
                _guard.add(function, _refusing_strays)

    def _running(self) -> set[threading.Thread]:
        """The new threads. A pool's workers idle until the pool ends, and are not among them."""
        workers = (pool._threads for pool in list(self._work.values()))
        return set(threading.enumerate()).difference(self._before, *workers)


@contextmanager
def _refusing_strays(_: InterceptedCall) -> Iterator[None]:
    if threading.current_thread() in _strays:
        raise RuntimeError(
            "this thread outlived the run that started it, and may call no real tool"
        )
    yield
