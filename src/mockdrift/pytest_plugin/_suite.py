"""The scenarios of one pytest run: collecting them, and failing the tests that must fail."""

import os
import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from mockdrift._config.effects import Hint
from mockdrift._config.loading import load_config
from mockdrift._reports.terminal import inert
from mockdrift._store.files import read_json, show_path
from mockdrift._store.results import SCENARIO_PROPERTY
from mockdrift._store.scenarios import load_runnable, scenario_files
from mockdrift._workflows.agent.replay import ReplayRun
from mockdrift._workflows.agent.seams import NeedsSeam
from mockdrift.errors import InputError, MockdriftError
from mockdrift.pytest_plugin._fixtures import Replay, Scenario, errors_as_failures, fail_run
from mockdrift.pytest_plugin._remarks import REMARKS, remark_lines, remarks_of
from mockdrift.pytest_plugin._summary import warnings_about

_RUN = pytest.StashKey[ReplayRun]()


class Suite:
    def __init__(self, session: pytest.Config, path: Path | None) -> None:
        self._session = session
        self.config = load_config(path, session.getoption("drift_env"))
        self._files = {path.resolve(): path for path in scenario_files(self.config.scenarios)}
        """As reports name them, by where they really are."""
        self._runnable = cache(partial(load_runnable, root=self.config.root))
        self._ran: set[str] = set()
        self._remarks: set[tuple[str, str]] = set()
        session.addinivalue_line("markers", "drift: a test of one of mockdrift's scenarios")
        if self.config.agent and self._files and session.args_source != session.ArgsSource.ARGS:
            folder, here = self.config.scenarios.resolve(), session.invocation_params.dir
            covered = any(folder.is_relative_to((here / arg).resolve()) for arg in session.args)
            if not covered and folder.is_relative_to(here.resolve()):  # `testpaths` leaves it out.
                session.args.append(str(folder))

    def parametrize(self, metafunc: pytest.Metafunc, fixture: str) -> None:
        if not self._files:  # pytest would skip the test, and the run would be green.
            raise InputError("holds no scenarios", file=show_path(self.config.scenarios))
        cases = [
            pytest.param(path, id=self.name_of(path), marks=self.marks_of(path))
            for path in self._files.values()
        ]
        metafunc.parametrize(fixture, cases, indirect=True)

    def name_of(self, path: Path) -> str:
        return os.path.relpath(self._as_reported(path).with_suffix(""), self.config.scenarios)

    def _as_reported(self, path: Path) -> Path:
        return self._files[path.resolve()]

    def marks_of(self, path: Path) -> list[pytest.MarkDecorator]:
        tags = self._runnable(self._as_reported(path)).tags
        names = list(filter(None, (re.sub(r"[^\w.+-]", "_", tag).lstrip("_") for tag in tags)))
        known = {re.split(r"[:(]", line)[0] for line in self._session.getini("markers")}
        for name in set(names) - known:
            self._session.addinivalue_line("markers", f"{name}: a tag of scenarios")
        return [getattr(pytest.mark, name) for name in ("drift", *names)]

    def scenario(self, path: Path) -> Scenario:
        data = read_json(path)
        return Scenario(
            self.name_of(path),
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
        with errors_as_failures(self.config):
            scenario = self._runnable(self._as_reported(path))
            run = ReplayRun(self.config, scenario, self._live, has_live_model=is_live)
        with run:
            item.stash[_RUN] = run
            run.outside.is_active = False  # Other fixtures may connect to what they like.
            yield Replay(run)

    @cached_property
    def _live(self) -> Mapping[str, Hint] | None:
        if self._session.getoption("drift_tools") != "live":
            return None
        from mockdrift._workflows.live.listing import declared_effects

        return declared_effects(self.config)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        is_json = file_path.suffix.lower() == ".json"
        if self.config.agent and is_json and file_path.resolve() in self._files:
            return ScenarioFile.from_parent(parent, path=file_path, suite=self)
        return None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        given = getattr(getattr(item, "callspec", None), "params", {})
        path = item.path if isinstance(item, ScenarioTest) else given.get("_drift_scenario_file")
        if path:
            name = os.path.relpath(self._as_reported(path), self.config.root)
            item.user_properties.append((SCENARIO_PROPERTY, name))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """A fault fails the test, whether the agent swallowed it or broke down over it."""
        __tracebackhide__ = True
        if run := item.stash.get(_RUN, None):
            run.outside.is_active = True
            if self.config.agent and not isinstance(item, ScenarioTest):  # Ours patch as they run.
                # The test may yet name a seam of its own.
                with errors_as_failures(self.config), suppress(NeedsSeam):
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

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ran |= {str(v) for name, v in report.user_properties if name == SCENARIO_PROPERTY}
        self._remarks |= {(name, str(v)) for name, v in report.user_properties if name in REMARKS}

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        try:
            lines = list(warnings_about(self.config, self._ran, datetime.now(UTC)))
        except MockdriftError as error:
            lines = [str(error)]
        lines = [*remark_lines(self._remarks), *lines]
        if lines:
            terminalreporter.section("mockdrift", yellow=True)
        for line in lines:
            terminalreporter.line(inert(line))


class ScenarioFile(pytest.Module):
    """A module, since fixtures of that scope need one."""

    def __init__(self, *, suite: Suite, **node: Any) -> None:
        super().__init__(**node)
        self._suite = suite
        self.obj = ModuleType(self.path.stem)
        self.obj.__file__ = str(self.path)

    def collect(self) -> Iterator[pytest.Item]:
        try:
            marks = self._suite.marks_of(self.path)
        except MockdriftError as error:
            raise self.CollectError(str(error)) from None
        test = ScenarioTest.from_parent(self, name=self.path.stem, callobj=_run_the_agent)
        for mark in marks:
            test.add_marker(mark)
        yield test


class ScenarioTest(pytest.Function):
    """A function, so that the project's own fixtures apply to it."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"


def _run_the_agent(request: pytest.FixtureRequest, replay: Replay) -> None:
    run = request.node.stash[_RUN]
    with errors_as_failures(run.config):
        result = run.run()
    replay.verify(result)
