import sys
from types import ModuleType

import pytest

from tests.frameworks.bench import Bench


@pytest.fixture(autouse=True, scope="session")
def no_telemetry():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LANGSMITH_TRACING", "false")
        monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
        monkeypatch.setenv("OPENAI_API_KEY", "testing")
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "0")
        yield


@pytest.fixture
def bench(request, project, monkeypatch, capsys):
    """For the framework of the test's module, which has `run_agent(tools, context, trace)`."""
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "app", ModuleType("app"))
    return Bench(project, request.module.run_agent, capsys)
