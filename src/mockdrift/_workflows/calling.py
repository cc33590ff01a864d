"""Getting answers out of a service: deadlines and retries."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState

from mockdrift._transports.unreachable import Unreachable

_T = TypeVar("_T")

ATTEMPTS = 3
_FIRST_WAIT = 0.25
_LONGEST_WAIT = 30.0
"""A service that asks for a longer wait is reported, not waited for."""


class _TimedOut(Unreachable):
    pass


async def within(seconds: float, work: Awaitable[_T], what: str = "no answer") -> _T:
    """A deadline for all of the work, however the answer trickles in."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        raise _TimedOut(f"{what} within {seconds:g} s", retry=True) from None


async def retried(
    attempt: Callable[[], Awaitable[_T]], sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> _T:
    """Try again where that can help, after the wait that the service asks for."""
    retrying = AsyncRetrying(retry=_is_worth_it, wait=_wait, sleep=sleep)
    async for trial in retrying:
        with trial:
            result = await attempt()
    return result


async def together(work: Iterable[Coroutine[None, None, None]]) -> None:
    """Run all at once. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in work:
                group.create_task(coroutine)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _outage(state: RetryCallState) -> Unreachable | None:
    error = state.outcome and state.outcome.exception()
    return error if isinstance(error, Unreachable) else None


def _is_worth_it(state: RetryCallState) -> bool:
    outage = _outage(state)
    attempts = 2 if isinstance(outage, _TimedOut) else ATTEMPTS
    return bool(
        outage
        and outage.retry
        and state.attempt_number < attempts
        and _wait(state) <= _LONGEST_WAIT
    )


def _wait(state: RetryCallState) -> float:
    outage = _outage(state)
    if outage and outage.wait is not None:
        return outage.wait
    return _FIRST_WAIT * 2.0 ** (state.attempt_number - 1)
