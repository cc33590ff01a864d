"""Bearer tokens that a command prints, and that expire."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.processes import run_command

_TOKEN = re.compile(r'(?:(?!["{}])[!-~])+')


class Tokens:
    def __init__(
        self, command: Sequence[str], folder: Path, on_token: Callable[[str], None]
    ) -> None:
        """`on_token` gets each token, to keep it out of files and reports."""
        self._command, self._folder, self._on_token = command, folder, on_token
        self._token: str | None = None
        self._trouble: str | None = None
        self._asking = asyncio.Lock()

    def auth(self, httpx: ModuleType) -> Any:
        """For a client of httpx or httpx2: a refused request goes again with a new token."""

        async def flow(_: Any, request: Any) -> AsyncGenerator[Any, Any]:
            token = await self._other_than(None)
            request.headers["Authorization"] = f"Bearer {token}"
            if (yield request).status_code == 401:
                request.headers["Authorization"] = f"Bearer {await self._other_than(token)}"
                yield request

        return type("Bearer", (httpx.Auth,), {"async_auth_flow": flow})()

    async def _other_than(self, refused: str | None) -> str:
        async with self._asking:  # Calls that were refused together share one renewal.
            if self._token == refused and not self._trouble:
                await self._renew()
            if self._trouble or not self._token:
                raise Unreachable(f"token_command {self._trouble}", unsent=True)
            return self._token

    async def _renew(self) -> None:
        answer = await run_command(self._command, self._folder, {})
        words = answer["stdout"].strip().removeprefix("Bearer ").split()
        is_token = len(words) == 1 and _TOKEN.fullmatch(words[0])
        if is_token:
            self._on_token(words[0])
        if answer["exit"]:
            said = answer["stderr"].strip().splitlines()[-1:]
            self._trouble = ": ".join([f"exited with {answer['exit']}", *said])
        elif not is_token:
            self._trouble = "must print the token and nothing else"
        else:
            self._token = words[0]
