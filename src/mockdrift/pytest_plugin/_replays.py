"""Replaying a scenario during a test, and failing the tests that must fail."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from mockdrift._config.effects import Hint
from mockdrift._store.files import read_json
from mockdrift._workflows.agent.replay import ReplayRun
from mockdrift._workflows.agent.seams import NeedsSeam
from mockdrift.pytest_plugin._fixtures import Replay, Scenario, errors_as_failures, fail_run
from mockdrift.pytest_plugin._remarks import remarks_of
from mockdrift.pytest_plugin._suite import ScenarioTest, Suite

_RUN = pytest.StashKey[ReplayRun]()


class Replays:
    def __init__(self, session: pytest.Config, suite: Suite) -> None:
        self._session, self._suite, self._config = session, suite, suite.config

    def scenario(self, path: Path) -> Scenario:
        data = read_json(path)
        return Scenario(
            self._suite.name_of(path),
            data["input"],
            data.get("seed", 0),
            data.get("tags", []),
            data.get("context") or {},
            data["tool_calls"],
            data.get("expected", {}),
            data,
        )

    @contextmanager
    def replay(self, item: pytest.Item, path: Path) -> Iterator[Replay]:
        is_live = self._session.getoption("drift_model") == "live"
        with errors_as_failures(self._config):
            scenario = self._suite.runnable(path)
            run = ReplayRun(self._config, scenario, self._live, has_live_model=is_live)
        with run:
            item.stash[_RUN] = run
            run.outside.is_active = False  # Other fixtures may connect to what they like.
            yield Replay(run)

    def run_agent(self, item: pytest.Item) -> Any:
        __tracebackhide__ = True
        with errors_as_failures(self._config):
            return item.stash[_RUN].run()

    @cached_property
    def _live(self) -> Mapping[str, Hint] | None:
        if self._session.getoption("drift_tools") != "live":
            return None
        from mockdrift._workflows.live.listing import declared_effects

        return declared_effects(self._config)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """A fault fails the test, whether the agent swallowed it or broke down over it."""
        __tracebackhide__ = True
        if run := item.stash.get(_RUN, None):
            run.outside.is_active = True
            if self._config.agent and not isinstance(item, ScenarioTest):  # Ours patch as they run.
                # The test may yet name a seam of its own.
                with errors_as_failures(self._config), suppress(NeedsSeam):
                    run.patch()
        has_passed = False
        try:
            outcome, has_passed = (yield), True
            return outcome
        finally:
            if run := item.stash.get(_RUN, None):  # The test may have asked for it on its way.
                run.wait()
                run.outside.is_active = False
                faults = run.all_faults()
                item.user_properties += remarks_of(run, has_passed=has_passed and not faults)
                if faults:
                    fail_run(run, faults)
