"""The examples' README, followed word for word in each framework's folder."""

import re
import shutil
import tomllib

import pytest

from tests.frameworks.bench import require
from tests.support.pages import ROOT, blocks_of, follow

LIBRARIES = {
    "langchain": ("langchain", "langchain.agents", "langchain_openai"),
    "openai-agents": ("agents",),
    "pydantic-ai": ("pydantic_ai", "openai", "opentelemetry"),
    "strands": ("strands",),
}


@pytest.fixture(params=LIBRARIES)
def example(request, project, monkeypatch):
    project.libraries = LIBRARIES[request.param]
    require(*(module.partition(".")[0] for module in project.libraries))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_AGENTS_DISABLE_TRACING", raising=False)  # traced.py has its own.
    shutil.copytree(ROOT / "examples/frameworks" / request.param, project.root, dirs_exist_ok=True)
    return project


def test_an_example_works(example):
    printed = follow(blocks_of("examples/frameworks/README.md"), example)

    assert example.recorded("shipped") == [{"id": 1001, "status": "shipped", "amount": 42.5}]
    assert "$.total is now $.amount" in printed


def test_init_writes_an_examples_configuration(example):
    own = tomllib.loads((config := example.root / "drift.toml").read_text())
    config.unlink()

    assert example.run("init", "tools:TOOLS").code == 0
    assert list(tomllib.loads(config.read_text())["tools"]) == ["get_order"]
    edited = re.sub(r"(?m)^# (?=\[agent]|run =|effect =)", "", config.read_text())
    assert tomllib.loads(edited) == own
