"""This repository is a user: its example's scenarios, contracts and fixtures are checked."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from examples.support_agent import agent, tools

ROOT = Path(__file__).parents[2]
SCENARIOS = sorted(ROOT.glob("tests/scenarios/*.json"))


@pytest.fixture
def example(project):
    for folder in ("examples", "contracts", "fixtures", "tests/scenarios"):
        shutil.copytree(ROOT / folder, project.root / folder)
    shutil.copy(ROOT / "drift.toml", project.root)
    return project


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_the_agent_does_what_a_scenario_expects_on_recordings_that_fit_their_contracts(
    path, monkeypatch
):
    scenario = json.loads(path.read_text())
    recordings = iter(scenario["tool_calls"])
    monkeypatch.setattr(tools, "call_tool", lambda *_: next(recordings)["result"])

    run = agent.run_agent(scenario["input"])

    assert [call["tool"] for call in run["tool_calls"]] == scenario["expected"]["tool_sequence"]
    assert all(phrase in run["final"] for phrase in scenario["expected"]["must_mention"])
    for call in (call for call in scenario["tool_calls"] if "result" in call):
        contract = json.loads((ROOT / f"contracts/{call['tool']}.schema.json").read_text())
        Draft202012Validator.check_schema(contract)
        Draft202012Validator(contract).validate(call["result"])


def test_the_contracts_are_up_to_date_and_the_fixtures_clean(example):
    files = example.files()

    assert (example.check().code, example.check("--offline").code) == (0, 0)
    assert (example.run("infer").code, example.files()) == (0, files)


def test_the_live_tools_match(example):
    command = [sys.executable, "-m", "examples.support_agent.services", "drift", "check", "--live"]

    assert subprocess.run([*command, "--allow-writes"], cwd=example.root).returncode == 0
