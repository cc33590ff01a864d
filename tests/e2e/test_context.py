"""The context is part of a call's identity."""

import json

from tests.support.project import call

ANNA, BORIS = {"customer": "c-1"}, {"customer": "c-2"}


def account(points, name="points"):
    return {"tier": "gold", "currency": "EUR", "country": "DE", name: points}


def test_a_traced_result_of_an_unknown_customer_shows_the_shape_but_is_never_taken(project):
    project.scenario("anna", call("account", account(420)), context=ANNA)
    trace = project.trace(*[call("account", account(n, "total_points")) for n in (7, 8, 9)])

    assert project.run("refresh", "--from-traces", trace).code == 0
    assert project.recorded("anna") == [account(420, "total_points")]


def test_a_traced_result_is_taken_only_for_its_own_context(project):
    project.scenario("anna", call("account", account(420)), context=ANNA)
    project.scenario("boris", call("account", account(10)), context=BORIS)
    trace = project.trace(
        call("account", account(425, "total_points")) | {"context": ANNA},
        call("account", account(3, "total_points")) | {"context": {"customer": "c-3"}},
    )

    assert project.run("refresh", "--from-traces", trace).code == 0
    assert project.recorded("anna") == [account(425, "total_points")]
    assert project.recorded("boris") == [account(10, "total_points")]


def test_another_customer_being_refused_the_same_order_is_no_drift(project):
    project.scenario("anna", call("order", {"id": 1, "total": 5}, id=1), context=ANNA)
    refused = {"tool": "order", "args": {"id": 1}, "error": {"type": "NotYours"}}

    checked = project.check(
        "--traces", project.trace(call("order", {"id": 2, "total": 7}, id=2), refused)
    )

    assert (checked.code, checked.alarms) == (0, [])


def test_a_scenario_that_is_made_of_a_traced_run_keeps_its_context(project):
    context = ANNA | {"email": "anna@example.org"}
    trace = project.trace(call("account", account(420)) | {"run": "r", "context": context})

    assert project.run("record", "--from-traces", trace).code == 0

    [path] = project.root.glob("tests/scenarios/*.json")
    saved = json.loads(path.read_text())["context"]
    assert (saved["customer"], "anna@" in saved["email"]) == ("c-1", False)
