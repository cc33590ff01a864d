"""From findings and earlier reports to a status: nothing unchecked or stale passes for current."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Recording, Scenario
from mockdrift._core.compare.changes import Severity
from mockdrift._core.contracts.contract import Traced, learn
from mockdrift._core.evidence.collecting import collect_evidence
from mockdrift._core.values.paths import parse
from mockdrift._core.verdict.evaluate import Observation, ToolCase
from mockdrift._core.verdict.findings import Finding, Waiver
from mockdrift._core.verdict.gate import GateRules, ToolState
from mockdrift._core.verdict.history import mark_known
from mockdrift._core.verdict.report import (
    DEFINITION_ONLY,
    Gap,
    Report,
    Source,
    Status,
    ToolStatus,
    scenario_statuses,
    tool_status,
)
from tests.support.judging import DEFAULT, alarms, calls, evidence, order, orders

NOW = datetime(2027, 1, 4, tzinfo=UTC)
DRIFT = Finding("type-changed", Severity.BREAKING, "tool", "$.total", "", ("a",))
OF_THE_PIN = replace(DRIFT, rule="argument-removed", scenarios=(), pinned=True)


def report(*findings, source=Source.LIVE, env=None, **more):
    status = more.pop("status", Status.STALE if findings else Status.CURRENT)
    tool = ToolStatus("tool", status, more.pop("reason", None), "files", **more)
    return Report(source, env, NOW, Severity.BREAKING, findings, [tool], {})


def decide(*reports, waivers=(), **state):
    rules = GateRules(NOW, 7, None, Severity.BREAKING, waivers, ())
    return rules.decide("tool", ToolState("files", {}, is_served=True, **state), reports)


TRACES = report(source=Source.TRACES, seen_at=NOW)
WITH_A_PIN = {
    "both checked": ([report(pinned=True)], "current"),
    "only traces": ([TRACES], "unverified"),
    "a check that compared no pin": ([report()], "unverified"),
    "only the definition": ([report(pinned=True, note=DEFINITION_ONLY)], "unverified"),
    "the definition, and traces": ([report(pinned=True, note=DEFINITION_ONLY), TRACES], "current"),
    "drift of the pin, then clean traces": ([report(OF_THE_PIN, pinned=True), TRACES], "stale"),
    "drift of results, then clean traces": ([report(DRIFT, pinned=True), TRACES], "current"),
    "drift of results, and no pin compared": ([report(DRIFT)], "stale"),
}


@pytest.mark.parametrize(("reports", "expected"), WITH_A_PIN.values(), ids=WITH_A_PIN)
def test_the_gate_wants_both_the_results_and_the_pin_checked(reports, expected):
    assert decide(*reports, is_pinned=True).status == expected


def waiver(days, path="$.total"):
    return Waiver("tool", "Agreed", NOW.date() + timedelta(days), DRIFT.rule, parse(path))


@pytest.mark.parametrize(
    ("today", "expected"),
    [(waiver(0), "current"), (waiver(-1), "stale"), (waiver(0, "$.id"), "stale")],
    ids=["on its last day", "expired", "of another path"],
)
@pytest.mark.parametrize("then", [None, waiver(5)], ids=["not waived then", "waived then"])
def test_the_gate_goes_by_todays_waivers(then, today, expected):
    assert decide(report(replace(DRIFT, waiver=then)), waivers=[today]).status == expected


def test_drift_in_undated_traces_is_not_hidden_by_drift_that_is_waived():
    other = report(replace(DRIFT, path="$.id"), source=Source.TRACES)

    assert decide(report(DRIFT), other, waivers=[waiver(0)]).status == "stale"


def test_a_finding_that_a_baseline_knew_is_news_to_the_gate():
    assert decide(report(replace(DRIFT, known=True))).findings == [DRIFT]


BASELINES = {
    "the same finding": (report(DRIFT), "clean"),
    "in another environment": (report(DRIFT, env="staging"), "drift"),
    "never delivered": (replace(report(DRIFT), undelivered=True), "drift"),
    "at another path": (report(replace(DRIFT, path="$.id")), "drift"),
}


@pytest.mark.parametrize(("earlier", "expected"), BASELINES.values(), ids=BASELINES)
def test_a_baseline_excuses_only_what_it_reported_here(earlier, expected):
    assert mark_known(report(DRIFT), [earlier]).outcome == expected


def test_a_run_that_skipped_every_tool_is_not_clean():
    assert report(status=Status.SKIPPED, reason="it writes").verdict == "unverified"


def case_of(recorded, contract=None, **more):
    recordings = [Recording(str(n), 0, call) for n, call in enumerate(recorded)]
    case = ToolCase("tool", recordings, recordings, DEFAULT, contract, (), Redactor())
    return replace(case, **more)


def found(recorded, fresh, contract):
    case, seen = case_of(recorded, contract), Observation(evidence(recorded, fresh))
    return case.findings(seen, case.evaluate(seen)[0], case.recordings)


def test_a_recording_that_a_refresh_left_behind_does_not_pass_for_variety():
    recorded = calls([order(0, total="10.25"), order(1, gift=True)])
    contract = learn("tool", recorded[:1], Traced(), DEFAULT)

    findings = found(recorded, calls(orders(9, 50, total="7.5"), 50), contract)

    assert [(f.rule, f.path, f.scenarios) for f in findings] == [
        ("type-changed", "$.total", ("1",))
    ]


def test_what_traces_taught_the_contract_reaches_the_judge():
    recorded, fresh = calls(orders(1, gift=True)), calls(orders(9, 50), 50)
    shapes = collect_evidence(recorded + fresh, DEFAULT).shapes
    contract = learn("tool", recorded, Traced().plus(shapes, DEFAULT), DEFAULT)

    assert alarms(found(recorded, fresh, None)) == [("field-removed", "$.gift", "breaking")]
    assert alarms(found(recorded, fresh, contract)) == []


def test_a_contract_that_is_learnt_again_keeps_its_pin_and_holds_no_secret():
    recorded, pin = calls([order(hunter_two=1)]), {"name": "tool", "description": "Finds orders"}
    case = case_of(recorded, redactor=Redactor(frozenset(["hunter_two"])), definition=pin)

    contract = case.learn(recorded, Traced())

    assert contract.definition == pin
    assert len(contract.document["required"]) == len(recorded[0].result)
    assert "hunter_two" not in str(contract.document)


UNSEEN, LEFT_OUT = Gap(Status.UNVERIFIED, "no answer"), Gap(Status.SKIPPED, "it writes")


@pytest.mark.parametrize(
    ("found", "gaps", "tool", "scenarios"),
    [
        ([], {}, "current", ["current", "current"]),
        ([DRIFT], {}, "stale", ["stale", "current"]),
        ([replace(DRIFT, severity=Severity.WARNING)], {}, "current", ["current", "current"]),
        ([], {"tool": UNSEEN}, "unverified", ["unverified", "unverified"]),
        ([DRIFT], {"tool": UNSEEN}, "stale", ["stale", "unverified"]),
        ([], {"tool": LEFT_OUT, "other": UNSEEN}, "skipped", ["skipped", "unverified"]),
    ],
    ids=["clean", "drift", "a warning", "an outage", "drift and an outage", "the worse of two"],
)
def test_a_scenario_is_stale_for_its_own_and_else_as_checked_as_its_tools(
    found, gaps, tool, scenarios
):
    suite = [
        Scenario("a", (Call("tool", {}),)),
        Scenario("b", (Call("tool", {}), Call("other", {}))),
    ]

    assert tool_status(found, gaps.get("tool"), Severity.BREAKING) == tool
    assert list(scenario_statuses(suite, found, gaps, Severity.BREAKING).values()) == scenarios
