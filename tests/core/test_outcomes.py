"""Errors, outages, streams, and evidence that shows nothing."""

import re

import pytest

from mockdrift._core.calls.call import Call, Description, Failure, NotCaptured
from mockdrift._core.calls.outcomes import ERROR_IN_RESULT, OUTAGE, SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.rules.declared import declared_changes
from mockdrift._core.values.paths import parse
from tests.support.judging import (
    DEFAULT,
    alarms,
    calls,
    evidence,
    findings,
    order,
    orders,
    paired,
    unpaired,
)

MISSING = Failure("http_404", "No order 7", {"code": "no_order", "message": "No order 7"})
STOCK_404 = Failure("http_404", "Not Found", {"detail": "Not Found"})


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Error: no such flight", ERROR_IN_RESULT),
        ("Input validation error: 'path' is required", ERROR_IN_RESULT),
        ({"error": "no such flight"}, ERROR_IN_RESULT),
        ('{"errors": [{"message": "x"}], "data": null}', ERROR_IN_RESULT),
        ({"ok": False, "reason": "x"}, ERROR_IN_RESULT),
        ({"status": "error", "why": "x"}, ERROR_IN_RESULT),
        ({"message": "Gone away", "status": "404"}, ERROR_IN_RESULT),
        ({"id": 7, "status": "error", "error": "disk full"}, SUCCESS),
        ({"build_id": 7, "status": "fail"}, SUCCESS),
        ({"job": "lint", "branch": "main", "status": "fail", "message": "3 faults"}, SUCCESS),
        ({"suite": "unit", "tests": 9, "success": False}, SUCCESS),
        ({"order_id": 7, "status": "error", "error_message": "Locked"}, ERROR_IN_RESULT),
        ({"id": 7, "ok": False}, ERROR_IN_RESULT),
        ({"error": None, "rows": []}, SUCCESS),
        ({"message": "Saved"}, SUCCESS),
        ({"timeout": 30, "rate_limit": 100}, SUCCESS),
        ("Errors are rare in this build.", SUCCESS),
        ("The rate limit is 100 calls a minute.", SUCCESS),
        ("forbidden", SUCCESS),
        ("Error: connection refused", OUTAGE),
        ("Request timed out", OUTAGE),
        ("An error occurred while running the tool. Error: 503 Server Error", OUTAGE),
        ({"error": {"code": 429, "message": "Slow down"}}, OUTAGE),
        ({"Note": "You are calling too often."}, OUTAGE),
        ("<html><title>502 Bad Gateway</title></html>", OUTAGE),
        ('<html><form><input name="p" type="password"></form></html>', OUTAGE),
        ({"ok": False, "error": "invalid_auth"}, OUTAGE),
        ({"error": "SHOP_API_KEY environment variable is not set"}, OUTAGE),
        (Failure("exit_4", "To get started, please run: gh auth login"), OUTAGE),
        (Failure("http_400", "API key not valid."), OUTAGE),
        (Failure("ValueError", "the date is not set"), "ValueError"),
        (Failure("http_503"), OUTAGE),
        (Failure("http_401"), OUTAGE),
        (Failure("http_402", "Guthaben aufgebraucht"), OUTAGE),
        (Failure("http_402", "Your card was declined."), "http_402"),
        (Failure("http_499"), OUTAGE),
        (Failure("jsonrpc_-32603"), OUTAGE),
        (Failure("jsonrpc_-32603", "Entity Bo not found"), "jsonrpc_-32603"),
        (Failure("http_400", "Monthly quota exceeded"), OUTAGE),
        (Failure("InvalidSignatureException"), OUTAGE),
        (Failure("CreditLimitExceeded"), "CreditLimitExceeded"),
        (Failure("exit_1", "write: No space left on device"), OUTAGE),
        (Failure("ThrottlingException"), OUTAGE),
        (Failure("ReadTimeout"), OUTAGE),
        (Failure("tool_error", "upstream timed out"), OUTAGE),
        (Failure("http_400", "timeout of 0 is too small"), "http_400"),
        (Failure("KeyError", "'total'"), "KeyError"),
    ],
)
def test_how_a_call_ended(answer, outcome):
    assert outcome_of(calls([answer])[0], DEFAULT) == outcome


@pytest.mark.parametrize(
    ("error", "rule", "severity"),
    [
        (MISSING, "record-missing", "warning"),
        (Failure("NoSuchKey"), "record-missing", "warning"),
        (Failure("FileNotFoundError", "No such file: '0.json'"), "record-missing", "warning"),
        (Failure("FileNotFoundError", "No such file: 'rates.json'"), "now-fails", "breaking"),
        (
            Failure("OperationalError", "no such column: total", {"code": 0}),
            "now-fails",
            "breaking",
        ),
        (Failure("UndefinedTable", 'relation "t" does not exist\nLINE 0'), "now-fails", "breaking"),
        (Failure("ColumnNotFoundError", "total"), "now-fails", "breaking"),
        (Failure("LookupError", "Table 0 not found"), "record-missing", "warning"),
        (Failure("http_404", "Collection not found"), "record-missing", "warning"),
        (
            Failure("ValidationError", "1 validation error for Order\ntotal\n  Field required"),
            "now-fails",
            "breaking",
        ),
        (
            Failure("ValidationError", "1 validation error for Order\nn\n  Too small"),
            "arguments-rejected",
            "breaking",
        ),
        (
            Failure("graphql_error", "Nein", {"errors": [{"locations": []}]}),
            "now-fails",
            "breaking",
        ),
        (Failure("IncorrectInstanceState", "", {"Error": {"Code": "x"}}), "now-fails", "breaking"),
        ("No order found with ID 0", "record-missing", "warning"),
        ({"message": "No matching orders."}, "record-missing", "warning"),
        (None, "record-missing", "warning"),
        (STOCK_404, "tool-gone", "breaking"),
        (Failure("http_410"), "tool-gone", "breaking"),
        (Failure("tool_error", "Unknown tool: x"), "tool-gone", "breaking"),
        (Failure("http_422"), "arguments-rejected", "breaking"),
        (Failure("TypeError", "unexpected keyword argument 'n'"), "arguments-rejected", "breaking"),
        (Failure("http_409"), "now-fails", "breaking"),
        ("Error: the ledger is closed", "now-fails", "breaking"),
    ],
)
def test_a_success_that_became_an_error(error, rule, severity):
    assert paired([order()], [error]) == [(rule, "$", severity)]


@pytest.mark.parametrize(
    "error",
    [
        Failure("http_451"),
        Failure("jsonrpc_7", "Nein"),
        Failure("graphql_invalid-jwt", "Abgelaufen", {"errors": [{}]}),
        Failure("OptInRequired", "", {"Error": {"Code": "OptInRequired"}}),
        Failure("ClientError", "An error occurred (AccountSuspended) when calling the X operation"),
    ],
)
def test_a_code_that_does_not_speak_of_the_call_is_no_drift_and_no_evidence(error):
    now = evidence(calls([order()]), calls([error]))

    assert paired([order()], [error]) == paired([MISSING], [error]) == []
    assert unpaired(orders(3), [error] * 20) == []
    assert "may be outages" in judge(calls([order()]), now, DEFAULT).inconclusive
    assert paired([error], [order()]) == [("now-succeeds", "$", "breaking")]


def test_nothing_found_is_an_ordinary_result_where_it_was_recorded():
    assert paired(["No hits found.", {}], ["No hits found for that.", {}]) == []


@pytest.mark.parametrize("error", [STOCK_404, Failure("http_410")])
def test_a_route_that_still_answers_has_only_lost_a_record(error):
    assert paired(orders(2), [order(), error]) == [("record-missing", "$", "warning")]


def test_a_404_like_the_recorded_one_is_the_tools_own():
    assert paired([order(), STOCK_404], [STOCK_404] * 2) == [("record-missing", "$", "warning")]
    assert ("tool-gone", "$", "breaking") in paired([order(), MISSING], [STOCK_404] * 2)


def test_a_failure_is_a_warning_on_a_system_with_other_data():
    conflict = Failure("http_409")

    assert paired(orders(2), [order(0), conflict]) == [("now-fails", "$", "breaking")]
    assert paired(orders(2), [order(7), conflict]) == [("now-fails", "$", "warning")]


def test_errors_in_traces_are_drift_only_if_nothing_succeeds():
    refused = [Failure("http_422")] * 10

    assert unpaired(orders(3), refused) == [("arguments-rejected", "$", "breaking")]
    assert unpaired(orders(3), [*refused, order(9)]) == []
    assert unpaired(orders(3), [MISSING] * 10) == []


@pytest.mark.parametrize(
    ("error", "now", "severity"),
    [
        (Failure("http_400"), order(), "breaking"),
        (MISSING, {"status": "ok", "data": []}, "breaking"),
        (MISSING, order(), "warning"),
    ],
)
def test_an_error_that_became_a_success(error, now, severity):
    assert paired([error], [now]) == [("now-succeeds", "$", severity)]


def test_a_staged_outage_owes_the_real_tool_nothing():
    assert paired([order(), Failure("http_503")], orders(2)) == []


def test_an_errors_type_and_body_are_contract_and_its_prose_is_not():
    reworded = Failure("http_404", "Nope", {"code": "no_order", "message": "Nope"})

    assert paired([MISSING], [reworded]) == []
    assert paired([MISSING], [MISSING._replace(type="http_400")]) == [
        ("error-changed", "$.error.type", "breaking")
    ]
    assert paired([MISSING], [MISSING._replace(body={"message": "Nope"})]) == [
        ("field-removed", "$.error.body.code", "breaking")
    ]
    assert paired([MISSING], [MISSING._replace(body=MISSING.body | {"code": "not_found"})]) == [
        ("tag-changed", "$.error.body.code", "breaking")
    ]


def test_an_errors_body_is_compared_in_traces_too():
    assert unpaired([MISSING], [MISSING._replace(body={"code": 4, "message": "x"})] * 3) == [
        ("type-changed", "$.error.body.code", "breaking")
    ]


def test_what_a_tracer_did_not_keep_of_an_error_is_no_drift():
    traced = Call(
        "tool", {"n": 0}, error=Failure("ToolError", "x"), omitted=NotCaptured.ERROR_DETAIL
    )

    assert findings(calls([MISSING]), [traced]) == []


def test_an_outage_is_never_drift():
    assert paired(orders(2), [Failure("http_503"), order(1)]) == []


def test_an_outage_dressed_as_a_success_is_told_and_makes_nothing_stale():
    notice = {"Note": "Rate limit exceeded."}

    [finding] = findings(calls([order()]), calls([notice]))

    assert (finding.rule, finding.severity, finding.scenarios) == (
        "outage-in-result",
        "warning",
        (),
    )
    assert paired(orders(2), [notice, order(1)]) == []


def test_ok_when_makes_an_error_of_a_success():
    policy = Policy(ok_when=((parse("$.state"), ["DONE"]),))
    before = [order(state="DONE")]

    assert paired(before, [order(state="FAILED")]) == []
    assert paired(before, [order(state="FAILED")], policy) == [("now-fails", "$", "breaking")]
    assert paired(before, [order()], policy) == [("field-removed", "$.state", "breaking")]


def test_outage_when_makes_an_outage_of_an_answer():
    policy = Policy(outage_when=re.compile("(?i)warehouse is starting"))

    assert outcome_of(calls([{"text": "Warehouse is starting"}])[0], policy) == OUTAGE


def test_same_args_compares_each_recording_with_its_own_result_only():
    policy = Policy(same_args_only=True)
    before = [[{"city": "Oslo", "people": 7}], [{"year": 2020}]]
    now = [[{"city": "Rome", "people": None}], [{"year": "2021"}]]

    found = findings(calls(before), [*calls(now), *calls([[{"x": 1}]] * 20, 50)], policy)

    assert [(f.rule, f.path, f.scenarios) for f in found] == [("type-changed", "$[*].year", ("1",))]
    assert paired(before[:1], [[{"city": "Rome"}]], policy) == [
        ("field-removed", "$[*].people", "breaking")
    ]


def test_the_users_schema_is_held_against_successes_only():
    policy = Policy(schema={"type": "object", "properties": {"total": {"minimum": 0}}})

    assert unpaired(orders(1), [order(total=-1)], policy) == [
        ("schema-violated", "$.total", "breaking")
    ]
    assert unpaired(orders(1), [order(), "Error: no"], policy) == []


def stream(*kinds):
    return [{"event": kind, "data": {"n": 1}} for kind in kinds]


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (stream("start", "delta", "delta", "delta", "done"), 0),
        (stream("start", "usage", "delta", "done"), 0),
        (stream("delta", "start", "done"), 1),
        (stream("start", "delta"), 1),
    ],
    ids=["more events", "a new kind", "another order", "a kind is gone"],
)
def test_a_streams_order_of_kinds_is_contract_and_their_number_is_not(now, expected):
    found = paired([stream("start", "delta", "done")], [now])

    assert found == [("events-changed", "$", "breaking")] * expected


def test_a_tool_with_state_is_paired_with_the_closest_recording():
    recorded = [Call("tool", {}, result) for result in ({"rows": []}, {"rows": [order()]})]
    fresh = [Call("tool", {}, {"rows": [order(without=["total"])]})]

    assert alarms(findings(recorded, fresh)) == [("field-removed", "$.rows[*].total", "breaking")]


@pytest.mark.parametrize(
    ("before", "now", "inconclusive"),
    [
        ([orders(2)], [[]], "empty lists"),
        ([{"count": 2, "rows": orders(2)}], [{"count": 0, "rows": []}], "empty lists"),
        (["It has shipped."], [""], "texts"),
        ([orders(2)], [order()], None),
        ([order()], [MISSING], "missing records"),
        ([order()], [Failure("http_503")], "met an outage"),
        ([Failure("http_503")], [order()], "of an outage"),
        ([order(tags=["a"])], [order(tags=[])], None),
        ([orders(2), orders(2)], [[], orders(1)], None),
        ([[]], [[]], None),
        ([MISSING], [MISSING], None),
        ([MISSING], [Failure("http_451")], "may be outages"),
        ([Failure("http_451")], [Failure("http_451")], None),
    ],
)
def test_evidence_that_inspected_nothing_says_so(before, now, inconclusive):
    reason = judge(calls(before), evidence(calls(before), calls(now)), DEFAULT).inconclusive

    assert inconclusive in reason if inconclusive else reason is None


def test_same_args_is_not_verified_by_successes_with_other_arguments():
    recorded, policy = calls([order()]), Policy(same_args_only=True)
    now = evidence(recorded, calls([Failure("http_451"), order(1)]), policy)

    assert "may be outages" in judge(recorded, now, policy).inconclusive


def test_recorded_arguments_are_held_against_the_input_schema():
    declared = Description(input_schema={"required": ["zone"]})
    recorded = [Call("t", {"tz": 1}, 1), Call("t", {"zone": 1}, 1), Call("t", {}, error=MISSING)]

    [change] = declared_changes(recorded, declared, DEFAULT)

    assert (change.rule.id, change.recording, change.after) == (
        "arguments-rejected",
        recorded[0],
        "zone is missing",
    )


def test_an_input_schema_that_points_elsewhere_is_not_followed():
    declared = Description(input_schema={"$ref": "http://127.0.0.1:9/schema.json"})

    assert list(declared_changes([Call("t", {}, 1)], declared, DEFAULT)) == []


def test_a_repeat_that_is_refused_does_not_undo_the_success_before_it():
    done, again = Call("tool", {}, order()), Call("tool", {}, error=Failure("http_409"))

    assert findings([done], [done, again]) == []


def test_a_call_that_fails_now_makes_only_its_own_recording_stale_and_says_why():
    [finding] = findings(calls(orders(2)), calls([order(), Failure("http_409", "Closed")]))

    assert (finding.scenarios, finding.message) == (
        ("1",),
        "succeeded, now fails with http_409 (Closed)",
    )


def test_calls_that_flip_both_ways_show_other_data():
    for error in (Failure("http_423"), "Error: locked"):
        assert {severity for *_, severity in paired([order(), error], [error, order()])} == {
            "warning"
        }


def test_a_refusal_with_a_status_is_breaking_even_on_other_data_and_one_in_prose_is_not():
    assert paired(orders(2), [order(7), Failure("http_422")])[0][2] == "breaking"
    assert paired(orders(2), [order(7), "Validation error: n"])[0][2] == "warning"


def test_one_traced_call_is_enough_to_show_a_retired_route_and_not_a_refusal():
    assert unpaired(orders(1), [Failure("http_410")]) == [("tool-gone", "$", "breaking")]
    assert unpaired(orders(1), [Failure("http_422")]) == []


def test_a_404_with_another_body_than_the_recorded_one_is_not_the_tools():
    other = Failure("http_404", "No match", {"reason": "No match"})

    assert ("tool-gone", "$", "breaking") in paired([order(), MISSING], [other] * 2)
    assert paired([order(), MISSING], [MISSING] * 2) == [("record-missing", "$", "warning")]


def test_a_tool_that_is_not_listed_and_a_member_that_is_not_modelled():
    model = {"properties": {"a": {}}, "additionalProperties": False}

    def found(**declared):
        changes = declared_changes(
            [Call("t", {}, {"a": 1, "b": 2})], Description(**declared), DEFAULT
        )
        return [(change.rule.id, change.path, change.severity) for change in changes]

    assert found(exists=False) == [("tool-gone", (), "breaking")]
    assert found(output_model=model) == [("model-mismatch", ("b",), "breaking")]


def test_a_changed_success_does_not_make_a_recorded_error_stale():
    recorded = calls([{"error": None, "n": 1}, {"error": "No such n"}, {"error": None, "n": 2}])

    found = findings(recorded, calls([{"n": 1}, {"error": "No such n"}, {"n": 2}]))

    assert [(finding.path, finding.scenarios) for finding in found] == [("$.error", ("0", "2"))]


def test_an_error_that_came_without_its_body_has_lost_nothing():
    assert paired([MISSING], [MISSING._replace(body=None)]) == []


def test_what_an_error_means_may_stand_in_its_body_alone():
    error = Failure("http_400", "Bad request", {"code": "order_not_found"})

    assert paired([order()], [error]) == [("record-missing", "$", "warning")]
