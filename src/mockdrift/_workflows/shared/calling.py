"""Getting answers out of a service: deadlines and retries."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import TypeVar

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import answer_text
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.values.json import shorten
from mockdrift._traffic.outages import Unreachable

_T = TypeVar("_T")

_ATTEMPTS = 3
_LONGEST_REASON = 300
_FIRST_WAIT = 0.25
_LONGEST_WAIT = 30.0
"""A service that asks for a longer wait is reported, not waited for."""


def run_to_the_end(work: Coroutine[None, None, _T]) -> _T:
    """Run until done. A signal is an interrupt, once the work has ended its child processes."""

    async def main() -> _T:
        task = asyncio.ensure_future(work)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
        return await task

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def run_uninterrupted(work: Coroutine[None, None, None]) -> None:
    """Let the work end before a cancellation takes effect."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.gather(task, return_exceptions=True)


async def within(seconds: float, work: Awaitable[_T], what: str = "no answer") -> _T:
    """A deadline for all of the work, however the answer trickles in."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        raise Unreachable(f"{what} within {seconds:g} s", retry=True, timed_out=True) from None


async def retry(
    attempt: Callable[[], Awaitable[_T]], sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> _T:
    """Try again where that can help, after the wait that the service asks for."""
    attempts = 1
    while True:
        try:
            return await attempt()
        except Unreachable as outage:
            wait = _FIRST_WAIT * 2 ** (attempts - 1) if outage.wait is None else outage.wait
            most = 2 if outage.timed_out else _ATTEMPTS
            if not outage.retry or attempts >= most or wait > _LONGEST_WAIT:
                raise
        await sleep(wait)
        attempts += 1


def outage_reason(answer: Call, policy: Policy, redactor: Redactor) -> str:
    """What an outage says. It is redacted first, since half a secret would not be recognised."""
    words = answer_text(redactor.call(answer, policy)).split()
    return shorten(" ".join(words), _LONGEST_REASON)


async def run_together(work: Iterable[Coroutine[None, None, None]]) -> None:
    """Run all at once. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in work:
                group.create_task(coroutine)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
