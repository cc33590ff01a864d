"""This repository is a user: its example's scenarios, contracts and fixtures are checked."""

import json
import re
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]
SCENARIOS = sorted(ROOT.glob("tests/scenarios/*.json"))


@pytest.fixture
def example(project):
    for folder in ("examples", "contracts", "fixtures", "tests/scenarios"):
        shutil.copytree(ROOT / folder, project.root / folder)
    shutil.copy(ROOT / "drift.toml", project.root)
    return project


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_any_validator_finds_that_the_recordings_fit_their_contracts(path):
    for call in (call for call in json.loads(path.read_text())["tool_calls"] if "result" in call):
        contract = json.loads((ROOT / f"contracts/{call['tool']}.schema.json").read_text())
        Draft202012Validator.check_schema(contract)
        Draft202012Validator(contract).validate(call["result"])


def test_an_agent_that_skips_a_tool_fails_the_scenarios_that_need_it_and_no_other(example):
    agent = example.root / "examples/support_agent/agent.py"
    agent.write_text(re.sub(r'.*tool\("track_parcel".*\n', "", agent.read_text()))

    tested = example.pytest()

    assert tested.names("FAILED") == ["shipped_order"]
    assert len(tested.names("PASSED")) == len(SCENARIOS) - 1
    assert "tool_sequence: track_parcel was not called" in tested.out


def test_the_contracts_are_up_to_date_and_the_fixtures_clean(example):
    files = example.files()

    assert (example.check().code, example.check("--offline").code) == (0, 0)
    assert (example.run("infer").code, example.files()) == (0, files)


def test_the_live_tools_match(example):
    check = "drift", "check", "--live", "--allow-writes"

    assert example.python("-m", "examples.support_agent.services", *check).code == 0
