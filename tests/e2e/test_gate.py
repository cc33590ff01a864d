"""`drift gate`, and the reports of earlier checks that it reads."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from jsonschema import Draft202012Validator

from mockdrift._reports.json_report import schema
from tests.support.gates import DRIFTED, ORDER, assert_gate, edit_runs, open_shop, waiver
from tests.support.project import call
from tests.support.servers import Reply


@pytest.fixture
def configure(project, api):
    return open_shop(project, api)


@pytest.fixture
def gate(project, configure):
    def run(*args):
        ran = project.run("gate", *args, "--format", "json")
        report = json.loads(ran.out)
        Draft202012Validator(schema()).validate(report)
        reasons = [tool["reason"] for tool in report["tools"]]
        return ran.code, " | ".join([*reasons, *report["notes"]])

    return run


def test_it_passes_on_a_clean_checkout_with_only_the_weekly_report(project, api, gate):
    assert_gate(gate(), 3, "no evidence")
    project.run("check", "--live", "--output", "json=weekly.json")
    shutil.rmtree(project.root / ".drift")
    api.stop()

    assert_gate(gate("--report", "weekly.json"), 0, "clean in the live check")
    assert project.run("gate", "--report", "weekly.json").out.startswith("✓ order  passes: clean")


def test_offline_evidence(project, gate):
    project.run("check", "--live", "--save-offline")
    shutil.rmtree(project.root / ".drift")
    assert project.run("check", "--offline", "--output", "json=offline.json").code == 0

    assert_gate(gate(), 3, "no evidence")
    assert_gate(gate("--report", "offline.json"), 3, "an offline check is no evidence")


@pytest.mark.parametrize("edit", ["recording", "contract"])
def test_files_that_were_edited_since(project, gate, edit):
    project.check("--live")
    if edit == "recording":
        project.scenario("a", call("order", ORDER | {"total": 13}))
    else:
        project.run("infer")

    assert_gate(gate(), 3, "changed since")


def test_waivers_count_as_they_stand_today(project, api, configure, gate):
    api.routes["GET /order"] = DRIFTED
    configure(waiver(0, 'path = "$.total"'))
    assert project.check("--live").code == 0
    assert_gate(gate(), 0, "waived until")

    configure(waiver(-1, 'path = "$.total"'))
    assert_gate(gate(), 1, "its waiver expired")


def test_the_pass_rate_must_not_fall_below_the_last_releases(project, gate):
    def results(*ends):
        cases = "".join(f'<testcase name="{n}">{end}</testcase>' for n, end in enumerate(ends))
        project.write("junit.xml", f"<testsuite>{cases}</testsuite>")
        return "--results", "junit.xml"

    release = project.root / "contracts/release.json"
    assert (gate(*results(""), "--mark-release", "v0")[0], release.exists()) == (3, False)
    project.check("--live")
    assert gate(*results("", "", "", "<failure/>"), "--mark-release", "v1")[0] == 0
    marked = release.read_bytes()

    assert gate(*results(*[""] * 6, "<error/>", "<error/>"))[0] == 0
    assert gate(*results("", "", "<skipped/>"), "--mark-release", "v2")[0] == 1
    assert "a lower rate than the 3 of 4 of v1" in project.run("gate", *results("<error/>")).out
    assert (gate(*results(""), "--results-only")[0], release.read_bytes()) == (0, marked)
    assert project.run("gate", *results()).code == 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": 2}, "has format version 2"),
        ({"tools": 1}, "tools: must be a list"),
        ({"started_at": "soon"}, "is damaged"),
        ({"started_at": "2999-01-01T00:00:00Z"}, "lies in the future"),
        (
            {"tools": [{"name": "weather", "status": "current", "reason": None, "hash": "0"}]},
            "is from another project",
        ),
    ],
)
def test_a_report_that_is_not_sound_is_named_and_is_no_evidence(project, gate, keys, words):
    project.check("--live")
    edit_runs(project, **keys)
    [path] = project.root.glob(".drift/runs/*.json")

    assert_gate(gate(), 3, words)
    named = project.run("gate", "--report", str(path))
    assert (named.code, path.name in named.err, words in named.err) == (2, True, True)


def test_an_unreadable_report_of_any_other_name_is_as_old_as_its_file(project, gate):
    project.run("check", "--live", "--output", "json=weekly/1.json")
    project.run("gate", "--output", "json=weekly/gate.json")
    project.write("weekly/release.json", '{"version": 1, "releases": []}')
    assert gate("--report", "weekly")[0] == 0

    path = project.write("weekly/2.json", "")
    assert gate("--report", "weekly")[0] == 3
    os.utime(path, (0, 0))
    assert gate("--report", "weekly")[0] == 0


def test_a_page_shows_a_finding_of_a_later_releases_rule(project, api, configure):
    api.routes["GET /order"] = DRIFTED
    [finding] = project.check("--live").report["findings"]
    edit_runs(project, findings=[finding | {"rule": "newly-invented"}])

    ran = project.run("gate", "--format", "html")

    assert (ran.code, "newly-invented" in ran.out) == (1, True)


def test_history_says_since_when_a_tool_drifts(project, api, configure):
    assert project.run("history").code == 3
    for day, answer in [(5, ORDER), (12, DRIFTED), (19, Reply(401)), (26, DRIFTED)]:
        api.routes["GET /order"] = answer
        report = project.check("--live").report | {"started_at": f"2026-01-{day:02}T06:00:00Z"}
        project.write(f"weeks/{day}.json", json.dumps(report))

    text = project.run("history", "--report", "weeks")
    [tool] = json.loads(project.run("history", "--report", "weeks", "--format", "json").out)[
        "tools"
    ]

    assert (text.code, text.out.startswith("order  ✓✗?✗  drifts since 2026-01-12")) == (0, True)
    assert (tool["status"], tool["findings"][0]["since"]) == ("stale", "2026-01-12T06:00:00Z")


def test_runs_at_once_each_keep_their_report(project, configure):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: project.check("--live"), range(3)))

    [tool] = json.loads(project.run("history", "--format", "json").out)["tools"]
    assert [run["status"] for run in tool["runs"]] == ["current"] * 3


def test_a_known_finding_alerts_no_more_but_still_blocks_a_release(project, api, gate):
    api.routes |= {"GET /order": DRIFTED, "POST /hook": "ok"}
    weekly = "--live", "--baseline", ".drift/runs", "--notify", f"{api.url}/hook"

    first, again = project.check(*weekly), project.check(*weekly)
    assert (first.code, again.code, again.stale, gate()[0]) == (1, 0, ["a"], 1)

    api.routes["GET /order"] = {"id": "1", "total": "12.5"}
    assert project.check(*weekly).code == 1
    posts = [json.loads(asked.body)["text"] for asked in api.asked if "hook" in asked.line]
    assert [("total" in post, "number" in post) for post in posts] == [(True, True), (False, True)]


def test_a_webhook_that_fails_is_noted_without_its_url(project, api, configure):
    api.routes["GET /order"] = DRIFTED

    ran = project.run("check", "--live", "--notify", f"{api.url}/hook/s3cr3t")

    assert (ran.code, "webhook was not told" in ran.out) == (1, True)
    assert "s3cr3t" not in ran.out + ran.err


def test_an_annotation_stands_on_the_line_of_what_changed(project):
    rows = {"rows": [{"id": 1}, {"id": 2, "total": 1.5}]}
    path = project.scenario("a", call("other", {"total": 1}), call("order", rows))
    trace = project.trace(call("order", {"rows": [{"id": 1}, {"id": 2, "total": "1.5"}]}))
    line = path.read_text().split('"total": 1.5')[0].count("\n") + 1

    ran = project.run("check", "--traces", trace, "--format", "github")

    assert f"::error file=tests/scenarios/a.json,line={line}," in ran.out


def test_a_scenario_that_was_not_run_did_not_pass(project, gate):
    project.scenario("b", call("order", ORDER))
    mark = '<property name="drift_scenario" value="tests/scenarios/a.json"/>'
    case = f'<testcase name="a"><properties>{mark}</properties></testcase>'
    project.write("junit.xml", f'<testsuite>{case}<testcase name="unit"/></testsuite>')

    assert "1 of 2 scenarios passed" in project.run("gate", "--results", "junit.xml").out


def test_findings_that_the_webhook_did_not_take_are_still_new(project, api, configure):
    api.routes["GET /order"] = DRIFTED
    weekly = "--live", "--baseline", ".drift/runs", "--notify", f"{api.url}/hook"
    project.check(*weekly)
    api.routes["POST /hook"] = "ok"

    assert [project.check(*weekly).code for _ in range(2)] == [1, 0]


def test_the_advised_refresh_names_the_configuration(project, api, configure):
    api.routes["GET /order"] = DRIFTED
    (project.root / "drift.toml").rename(project.root / "other.toml")

    ran = project.run("gate", "--live", "--config", "other.toml")

    assert ran.out.splitlines()[-1] == "Next: drift refresh --live --config other.toml"
