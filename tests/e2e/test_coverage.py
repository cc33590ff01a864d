"""`drift coverage`, and `drift record --gaps`."""

import json

import pytest

from tests.support.project import call

ORDER = {"carrier": "DHL", "email": "kim@example.com", "lines": [1]}


@pytest.fixture
def trace(project):
    project.scenario("one", call("order", ORDER, id=0))
    return project.trace(
        *[call("order", ORDER | {"carrier": None, "email": "lee@example.com"}, id=0)] * 12,
        *[call("<b>\x1b[2J", "Sent.")] * 5,
        *(call("order", ORDER, id=n) for n in range(83)),
    )


def measured(project, *args):
    ran = project.run("coverage", "--format", "json", "--traces", *args)
    return ran.code, json.loads(ran.out)


def test_gaps_are_ranked_and_a_floor_decides_the_exit_code(project, trace):
    assert measured(project, trace) == (
        0,
        {
            "version": 1,
            "calls": 100,
            "covered": 83.0,
            "gaps": [
                {"tool": "order", "kind": "null", "path": "$.carrier", "calls": 12},
                {"tool": "<b>\x1b[2J", "kind": "tool", "path": "$", "calls": 5},
            ],
        },
    )
    assert measured(project, trace, "--jobs", "3") == measured(project, trace)
    assert [measured(project, trace, "--fail-under", n)[0] for n in ("83", "83.01")] == [0, 1]
    assert measured(project, trace, "--tool", "ord*")[1]["calls"] == 95


def test_traces_with_no_calls_measure_nothing(project):
    assert measured(project, project.trace())[0] == 3


def test_the_table_and_both_pages_show_the_gaps_as_text(project, trace):
    table = project.run("coverage", "--traces", trace, "--output", "html=coverage.html").out
    project.run("check", "--traces", trace, "--output", "html=check.html")

    assert table == (
        " Share             Calls  Tool        No scenario has\n"
        " 12.0% ██████████     12  order       $.carrier null\n"
        "  5.0% ████            5  <b>\\x1b[2J  this tool\n\n"
        "The scenarios cover 83.0% of 100 traced calls.\n"
        "Next: drift record --from-traces trace.jsonl --gaps\n"
    )
    for page in ("coverage.html", "check.html"):
        text = (project.root / page).read_text()
        assert "<b>&lt;b&gt;\\x1b[2J</b>" in text
        assert 'aria-label="83 of 95 calls are covered"' in text


def test_the_missing_scenarios_are_written_once_and_redacted(project, trace):
    project.run("infer")

    assert project.run("record", "--from-traces", trace, "--gaps").code == 0

    written = {name: text for name, text in project.files().items() if "scenarios" in name}
    assert [len(json.loads(text)["tool_calls"]) for text in written.values()] == [1, 1, 1]
    assert b"lee@" not in b"".join(written.values())
    assert measured(project, trace, "--fail-under", "100")[0] == 0
    assert "Wrote 0 scenarios" in project.run("record", "--from-traces", trace, "--gaps").out
    assert (project.run("infer", "--accept").code, project.check().code) == (0, 0)


@pytest.mark.parametrize("flags", [(), ("--gaps",)])
def test_no_scenario_is_made_of_drift_which_would_then_pass_for_optional(project, flags):
    project.scenario("old", call("release", [{"name": "web", "app_version": "1.2"}], id=1))
    renamed = [{"name": "web", "appVersion": "1.2"}]
    calls = call("release", renamed, id=1), call("release", renamed, id=2), call("ping", "Up.")
    trace = project.trace(*(each | {"run": n} for n, each in enumerate(calls)))

    ran = project.run("record", "--from-traces", trace, *flags)
    project.run("infer", "--accept")

    assert "Wrote 1 scenario" in ran.out
    assert f"drift refresh --from-traces {trace}" in ran.out
    assert project.check("--traces", trace).stale == ["old"]
