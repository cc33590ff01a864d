"""The pytest plugin: a test for each scenario file, and fixtures for tests of your own.

pytest loads this in every project, so the rest is imported only once it is asked for.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from mockdrift._config.discovery import find_config, may_name_an_agent
from mockdrift.errors import MockdriftError
from mockdrift.pytest_plugin._rewriting import without_rewriting

if TYPE_CHECKING:
    from mockdrift.pytest_plugin._fixtures import Replay, Scenario
    from mockdrift.pytest_plugin._suite import Suite
    from mockdrift.testing import FakeModelProvider

__all__: list[str] = []

_SUITE = "mockdrift-suite"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mockdrift")
    group.addoption(
        "--drift-tools",
        choices=["replay", "live"],
        default="replay",
        help="With live, scenarios call the real tools that only read. Default: replay.",
    )
    group.addoption(
        "--drift-model",
        choices=["replay", "live"],
        default="replay",
        help="With live, scenarios ask the real model, not their recorded turns. Default: replay.",
    )
    group.addoption(
        "--drift-suite",
        choices=["all", "smoke"],
        help="Fail if no scenario ran. With smoke, run only those with that tag, if any has it.",
    )
    group.addoption("--drift-config", metavar="FILE", help="Default: the nearest drift.toml.")
    group.addoption("--drift-env", metavar="NAME", help="Apply the overrides in [env.NAME].")


def pytest_configure(config: pytest.Config) -> None:
    if suite := config.getoption("drift_suite"):
        from mockdrift.pytest_plugin._selection import Selection

        config.pluginmanager.register(Selection(suite))
    try:
        if (path := _config_file(config)) and may_name_an_agent(path):
            _suite_of(config)
    except MockdriftError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> None:
    """One run serves one configuration, and must not pass over another in silence."""
    is_other = file_path.name == "drift.toml" and file_path.resolve() != _config_file(parent.config)
    if is_other and not parent.config.getoption("drift_config") and may_name_an_agent(file_path):
        folder = os.path.relpath(file_path.parent, parent.config.invocation_params.dir)
        message = f"The scenarios of {folder} are not collected; run `pytest {folder}`."
        parent.warn(pytest.PytestWarning(message))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_drift_scenario_file" in metafunc.fixturenames:
        try:
            _suite_of(metafunc.config).parametrize(metafunc, "_drift_scenario_file")
        except MockdriftError as error:
            raise pytest.Collector.CollectError(str(error)) from None


@pytest.fixture
def _drift_scenario_file(request: pytest.FixtureRequest) -> Path:
    """Under a name of its own, so that a project's own `scenario` is never parametrised."""
    path: Path = getattr(request, "param", request.node.path)
    return path


@pytest.fixture
def scenario(request: pytest.FixtureRequest, _drift_scenario_file: Path) -> Scenario:
    """Runs the test once for each scenario file."""
    return _suite_of(request.config).replays().scenario(_drift_scenario_file)


@pytest.fixture
def replay(request: pytest.FixtureRequest, _drift_scenario_file: Path) -> Iterator[Replay]:
    """Answers the agent's tool calls from the scenario, and verifies its run."""
    with _suite_of(request.config).replays().replay(request.node, _drift_scenario_file) as fixture:
        yield fixture


@pytest.fixture
def fake_model(pytestconfig: pytest.Config) -> Iterator[FakeModelProvider]:
    """A scripted model that answers the openai, anthropic and Bedrock clients during the test."""
    from mockdrift.pytest_plugin._model import ModelWatch
    from mockdrift.testing import FakeModelProvider

    with FakeModelProvider() as model:
        watch = ModelWatch(model)
        pytestconfig.pluginmanager.register(watch)
        yield model
        pytestconfig.pluginmanager.unregister(watch)


@pytest.fixture
def fake_model_factory() -> Callable[..., Any]:
    """`FakeModelProvider.factory`, which gives each concurrent run a script of its own."""
    from mockdrift.testing import FakeModelProvider

    return FakeModelProvider.factory


def _config_file(config: pytest.Config) -> Path | None:
    here = config.invocation_params.dir
    if named := config.getoption("drift_config"):
        return Path(here, named)
    starts = (here / arg.partition("::")[0] for arg in (*config.args, "."))
    return next(filter(None, (find_config(start.resolve()) for start in starts)), None)


def _suite_of(config: pytest.Config) -> Suite:
    with without_rewriting():
        from mockdrift.pytest_plugin._suite import Suite

    suite = config.pluginmanager.get_plugin(_SUITE)
    if not isinstance(suite, Suite):
        suite = Suite(config, _config_file(config))
        config.pluginmanager.register(suite, _SUITE)
    return suite
