"""`--drift-suite`: which scenarios run, and that a run of none does not pass."""

from typing import Any

import pytest

from mockdrift._store.results import SCENARIO_PROPERTY


class Selection:
    def __init__(self, suite: str) -> None:
        self._suite = suite
        self._has_passed = False

    @pytest.hookimpl(trylast=True)  # After `-m` and `-k`.
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        scenarios = set(filter(is_scenario, items))
        others = {item for item in scenarios if not item.get_closest_marker("smoke")}
        if self._suite == "smoke" and others != scenarios:
            config.hook.pytest_deselected(items=list(others))
            items[:] = [item for item in items if item not in others]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_passed |= report.when == "call" and report.passed and is_scenario(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and not self._has_passed:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        if exitstatus != pytest.ExitCode.TESTS_FAILED and not self._has_passed:
            cause = "No scenario ran and passed, so --drift-suite fails."
            advice = "Check [agent] and `scenarios` in drift.toml, and the tags skip and xfail."
            terminalreporter.line(f"{cause} {advice}", red=True)


def is_scenario(test: pytest.Item | pytest.TestReport) -> bool:
    return SCENARIO_PROPERTY in dict(test.user_properties)
