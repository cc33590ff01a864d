"""Running the user's code, sync or async, as one program would."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
)
from typing import Any

from mockdrift._core.values.json import JsonObject
from mockdrift._usercode.interception import resolve


class Loop(ExitStack):
    """Clients are bound to an event loop and users sign in through context variables, so all calls
    share one of each. Sync code runs outside the loop, since it may start one of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._variables = contextvars.copy_context()
        self.callback(self._runner.close)

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        value = self._variables.run(function, *args, **kwargs)
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return self._runner.run(resolve(value), context=self._variables)
        return value

    def enter(self, factory: Callable[..., Any], context: JsonObject, until: ExitStack) -> Any:
        """What a context factory gives: a context manager, a generator, or the value itself."""
        if inspect.isgeneratorfunction(factory):
            factory = contextmanager(factory)
        elif inspect.isasyncgenfunction(factory):
            factory = asynccontextmanager(factory)
        made = self.run(factory, context)
        if isinstance(made, AbstractContextManager):
            value = self.run(made.__enter__)
            until.callback(self.run, made.__exit__, None, None, None)
            return value
        if isinstance(made, AbstractAsyncContextManager):
            return self.run(self._hold, made, until)
        return made

    async def _hold(self, manager: AbstractAsyncContextManager[Any], until: ExitStack) -> Any:
        """A task group must be left by the task that entered it, so one task does both."""
        entered: asyncio.Future[Any] = asyncio.Future()
        done = asyncio.Event()

        async def hold() -> None:
            async with manager as value:
                entered.set_result(value)
                await done.wait()

        async def release() -> None:
            done.set()
            await holder

        holder = asyncio.create_task(hold(), context=self._variables)
        await asyncio.wait([entered, holder], return_when=asyncio.FIRST_COMPLETED)
        if not entered.done():
            holder.result()
        until.callback(self.run, release)
        return entered.result()
