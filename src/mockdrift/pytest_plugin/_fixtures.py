"""What the `scenario` and `replay` fixtures give a test, and how they fail it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import pytest

from mockdrift._config.model import Config
from mockdrift._config.variables import redactor_of
from mockdrift._reports.terminal import inert
from mockdrift._traffic.outages import Unreachable
from mockdrift._workflows.agent.replay import ReplayRun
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

    def __init__(self, run: ReplayRun) -> None:
        self._run = run

    def patch(self, seam: str | None = None) -> None:
        """Answer the calls to `module:function`; by default, to the configured seam or tools."""
        with errors_as_failures(self._run.config):
            self._run.patch(seam)

    def verify(self, result: Any) -> None:
        """Fail unless the run that returned this did all that the scenario expects."""
        if failures := self._run.failures(result):
            fail_run(self._run, failures)
        if self._run.unreached:
            pytest.skip(
                f"{self._run.unreached[0]} was replayed, as its call holds a redacted value"
            )


def fail_run(run: ReplayRun, failures: Sequence[str]) -> NoReturn:
    text = "\n".join([*failures, f"in {run.scenario.path}"])
    run.forget_faults()
    _fail(run.config, text)


@contextmanager
def errors_as_failures(config: Config) -> Iterator[None]:
    """Our own errors say what to do, and a traceback would only hide that."""
    try:
        yield
    except (MockdriftError, Unreachable) as error:
        _fail(config, str(error))


def _fail(config: Config, text: str) -> NoReturn:
    lines = redactor_of(config).without_secrets(text).split("\n")
    raise pytest.fail.Exception("\n".join(map(inert, lines)), pytrace=False) from None
