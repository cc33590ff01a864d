"""What the `scenario` and `replay` fixtures give a test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import pytest

from mockdrift._workflows.agent.replay import ReplayRun as Run
from mockdrift.errors import MockdriftError


@dataclass(frozen=True)
class Scenario:
    """A scenario file, with its keys as attributes."""

    name: str
    """Its path within the scenario folder, less `.json`."""
    input: Any
    seed: Any
    tags: list[str]
    context: dict[str, Any]
    tool_calls: list[dict[str, Any]]
    expected: dict[str, Any]
    data: dict[str, Any]
    """The whole file, with any keys of your own."""

    def __repr__(self) -> str:
        return f"<Scenario {self.name}>"


class Replay:
    """Stands in for the agent's tools until the test ends."""

    def __init__(self, run: Run, fail: Callable[[Sequence[str]], NoReturn]) -> None:
        self._run, self._fail = run, fail

    def patch(self, seam: str | None = None) -> None:
        """Answer the calls to `module:function`; by default, to the configured seam or tools."""
        try:
            self._run.patch(seam)
        except MockdriftError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def verify(self, result: Any) -> None:
        """Fail unless the run that returned this did all that the scenario expects."""
        if failures := self._run.failures(result):
            self._fail(failures)
        if self._run.unreached:
            pytest.skip(
                f"{self._run.unreached[0]} was replayed, as its call holds a redacted value"
            )
