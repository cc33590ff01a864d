"""`drift infer`, and the bare `drift check` that holds recordings against its contracts."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.project import call

ORDER = {"id": 1, "total": 12.5}


def contract(project):
    return json.loads(project.files()["contracts/order.schema.json"])


def test_an_edited_mock_is_caught_and_cannot_be_inferred_away_by_accident(project):
    project.scenario("a", call("order", ORDER, id=1))
    project.scenario("b", call("order", ORDER, id=2))
    assert project.check().statuses == {"order": "unverified"}
    assert (project.run("infer").code, project.check().code) == (0, 0)
    files = project.files()
    assert (project.run("infer").code, project.files()) == (0, files)

    project.scenario("b", call("order", ORDER | {"total": "12.5"}, id=2))
    checked, files = project.check(), project.files()
    assert (checked.code, checked.stale) == (1, ["b"])

    refused = project.run("infer")
    assert (refused.code, project.files()) == (1, files)
    assert "~ $.total: number → number or string" in refused.out
    assert (project.run("infer", "--accept").code, project.check().code) == (0, 0)


def test_an_unchanged_contract_stays_as_the_users_formatter_left_it(project):
    project.scenario("a", call("order", ORDER))
    project.run("infer")
    project.write("contracts/order.schema.json", json.dumps(contract(project), indent=4))
    files = project.files()

    assert ("1 unchanged" in project.run("infer").out, project.files()) == (True, files)


@pytest.mark.real_process
def test_an_addition_needs_no_consent(project):
    project.scenario("a", call("order", ORDER))
    project.run("infer")
    project.scenario("b", call("order", ORDER | {"note": "x"}))

    ran = project.run("infer")

    assert (ran.code, "+ $.note: string, optional" in ran.out) == (0, True)


def test_traces_teach_what_is_optional_once_and_for_good(project):
    project.scenario("a", call("order", ORDER, id=1))
    trace = project.trace(call("order", ORDER, id=5), call("order", {"id": 6}, id=6))
    assert project.run("infer", "--from-traces", trace).code == 0
    learnt = contract(project)

    assert project.run("infer", "--from-traces", trace).code == project.run("infer").code == 0
    assert (contract(project), learnt["required"]) == (learnt, ["id"])
    bare = project.trace(*(call("order", {"id": n}, id=n) for n in range(10, 18)))
    assert project.check("--traces", bare).code == 0


def test_traces_that_have_drifted_do_not_widen_a_contract_unasked(project):
    project.scenario("a", call("order", ORDER, id=1))
    project.run("infer")
    before = contract(project)
    trace = project.trace(call("order", {"id": 5, "total": "3"}, id=5))

    refused = project.run("infer", "--from-traces", trace)

    assert (refused.code, contract(project)) == (1, before)
    assert "again with --accept" in refused.out  # A bare `drift infer` would not read the traces.


def test_accepting_a_new_shape_forgets_the_traces_of_the_old_one(project):
    project.scenario("a", call("order", ORDER, id=1))
    project.run("infer", "--from-traces", project.trace(call("order", ORDER, id=5)))
    project.scenario("a", call("order", ORDER | {"total": "3"}, id=1))

    assert project.run("infer", "--accept").code == 0
    assert not Draft202012Validator(contract(project)).is_valid(ORDER)


def test_a_contract_that_is_no_schema_is_named(project):
    project.scenario("a", call("order", ORDER))
    project.run("infer")
    project.write("contracts/order.schema.json", json.dumps(contract(project) | {"type": "thing"}))

    ran = project.run("check")

    assert (ran.code, "contracts/order.schema.json" in ran.err) == (2, True)


def test_a_broken_scenario_stops_everything_before_a_file_is_written(project):
    project.scenario("a", call("order", ORDER))
    project.write("tests/scenarios/b.json", '{"tool_calls": [}')
    files = project.files()

    ran = project.run("infer")

    assert (ran.code, project.files()) == (2, files)
    assert "tests/scenarios/b.json: line 1, column 17" in ran.err
