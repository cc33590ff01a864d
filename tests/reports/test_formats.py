"""What holds for every format."""

import os
import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.report import Gap, Impact, PassRate, Source, Status
from mockdrift._reports import github, html, junit, markdown, slack
from tests.reports.builders import HOSTILE, OUTAGE, WAIVER, finding, full, path_of, report, saying
from tests.support.project import call

SKIPPED = Gap(Status.SKIPPED, "it writes")
TWO_TOOLS = {"refund": ["get_order"], "points": ["get_customer"]}
PASSING = {
    "clean": report(notes=["A waiver has expired."], pass_rate=PassRate(9, 9, "v1", 8, 9)),
    "warning": report(finding(severity=Severity.WARNING)),
    "waived": report(finding(waiver=WAIVER)),
    "known": report(finding(known=True), impacts={path_of("refund"): Impact("fails")}),
    "held by no scenario": report(finding(held_by=())),
    "a tool skipped": report(uses=TWO_TOOLS, gaps={"get_customer": SKIPPED}),
}
FAILING = {
    "drift": report(finding()),
    "failing on a warning": report(finding(severity=Severity.WARNING), fail_on=Severity.WARNING),
    "unverified": report(uses=TWO_TOOLS, gaps={"get_customer": OUTAGE}),
    "known beside an outage": report(finding(known=True), gaps={"get_order": OUTAGE}),
    "all skipped": report(gaps={"get_order": SKIPPED}),
    "no scenarios": report(uses={}),
    "left behind": report(leftovers=["refund 7"]),
    "lower pass rate": report(source=Source.GATE, pass_rate=PassRate(8, 9, "v1", 9, 9)),
}


def name_of(module):
    return module.__name__.rpartition(".")[2]


def alarms(run):
    """Whether each format raises one."""
    cases = ElementTree.fromstring(junit.render(run)).iterfind(".//testcase/*")
    return {
        "junit": any(result.tag in ("failure", "error") for result in cases),
        "github": "::error " in github.render(run),
        "markdown": bool(re.search("[❌❓]", markdown.render(run))),
        "html": bool(re.search('class="[^"]*(stale|unverified)', html.render(run))),
    }


@pytest.mark.parametrize("run", PASSING.values(), ids=PASSING)
def test_a_run_that_exits_0_is_red_nowhere(run):
    assert alarms(run) == {"junit": False, "github": False, "markdown": False, "html": False}


@pytest.mark.parametrize("run", FAILING.values(), ids=FAILING)
def test_any_other_run_is_green_nowhere(run):
    assert alarms(run) == {"junit": True, "github": True, "markdown": True, "html": True}


@pytest.mark.parametrize(
    ("module", "file"),
    [
        (junit, "junit.xml"),
        (markdown, "markdown.md"),
        (github, "github.txt"),
        (slack, "slack.json"),
    ],
    ids=["junit", "markdown", "github", "slack"],
)
def test_snapshot(module, file):
    """With UPDATE_SNAPSHOTS=1 it writes the files anew."""
    snapshot = Path(__file__).with_name("snapshots") / file
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(module.render(full()), encoding="utf-8")

    assert module.render(full()) == snapshot.read_text(encoding="utf-8")


@pytest.mark.parametrize("module", [junit, markdown, github, html, slack], ids=name_of)
@pytest.mark.parametrize("kind", ["commands", "controls"])
def test_a_log_gets_no_command_or_control_character_from_a_tool(module, kind):
    def commands(log):
        return re.findall(r"^\s*::[\w-]+|##\w*\[", log, re.MULTILINE)

    log = module.render(saying(HOSTILE[kind]))

    assert commands(log) == commands(module.render(saying("harmless")))
    unseen = {c for c in log if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    assert unseen == {"\n"}


def test_check_prints_one_format_and_writes_the_others(project):
    project.scenario("refund", call("get_order", {"total": 42.5}, id=1))
    trace = project.trace(call("get_order", {"total": "42.50"}, id=1))
    files = {"junit": "drift.xml", "markdown": "drift.md", "html": "drift.html"}
    outputs = [f"--output={name}={file}" for name, file in files.items()]

    ran = project.run("check", "--traces", trace, "--format", "github", *outputs)

    assert ran.code == 1
    assert re.match(r"::error file=\S*tests/scenarios/refund.json,", ran.out)
    assert [file for file in files.values() if b"$.total" not in project.files()[file]] == []
