"""The scenarios of one pytest run: collecting them, and summing up."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from mockdrift._config.loading import load_config
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._store.files import show_path
from mockdrift._store.results import SCENARIO_PROPERTY
from mockdrift._store.scenarios import load_runnable, scenario_files
from mockdrift.errors import InputError, MockdriftError
from mockdrift.pytest_plugin._rewriting import without_rewriting
from mockdrift.pytest_plugin._selection import is_scenario

if TYPE_CHECKING:
    from mockdrift.pytest_plugin._replays import Replays


class Suite:
    def __init__(self, session: pytest.Config, path: Path | None) -> None:
        self._session = session
        self.config = load_config(path, session.getoption("drift_env"))
        self._files = {path.resolve(): path for path in scenario_files(self.config.scenarios)}
        """As reports name them, by where they really are."""
        self._runnable = cache(partial(load_runnable, root=self.config.root))
        self._replays: Replays | None = None
        self._properties: set[tuple[str, str]] = set()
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
        return self._files.get(path) or self._files[path.resolve()]

    def marks_of(self, path: Path) -> list[pytest.MarkDecorator]:
        tags = self.runnable(path).tags
        names = list(filter(None, (re.sub(r"[^\w.+-]", "_", tag).lstrip("_") for tag in tags)))
        markers = self._session.getini("markers") if names else ()
        for name in set(names) - {re.split(r"[:(]", line)[0] for line in markers}:
            self._session.addinivalue_line("markers", f"{name}: a tag of scenarios")
        return [getattr(pytest.mark, name) for name in ("drift", *names)]

    def runnable(self, path: Path) -> Scenario:
        return self._runnable(self._as_reported(path))

    def replays(self) -> "Replays":
        """Most of the plugin, which a run that only collects, or has no scenario, does without."""
        if not self._replays:
            with without_rewriting():
                from mockdrift.pytest_plugin._replays import Replays

            self._replays = Replays(self._session, self)
            self._session.pluginmanager.register(self._replays)
        return self._replays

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

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Import before the first fixture does, which may have replaced the clock or the disk."""
        if any(map(is_scenario, session.items)) and not session.config.option.collectonly:
            self.replays()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        ours = (each for each in report.user_properties if str(each[0]).startswith("drift_"))
        self._properties |= {(name, str(value)) for name, value in ours}

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._properties:
            with without_rewriting():
                from mockdrift.pytest_plugin._summary import write_summary

            write_summary(terminalreporter, self.config, self._properties)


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

        def run_the_agent(request: pytest.FixtureRequest, replay: Any) -> None:
            replay.verify(self._suite.replays().run_agent(request.node))

        test = ScenarioTest.from_parent(self, name=self.path.stem, callobj=run_the_agent)
        for mark in marks:
            test.add_marker(mark)
        yield test


class ScenarioTest(pytest.Function):
    """A function, so that the project's own fixtures apply to it."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"
