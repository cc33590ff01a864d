"""Reports made by hand."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from mockdrift._core.compare.changes import Severity
from mockdrift._core.compare.rules import RULES
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import (
    Gap,
    Impact,
    PassRate,
    Report,
    SkippedRecords,
    Source,
    Status,
    ToolStatus,
    tool_status,
)
from mockdrift._core.verdict.waivers import Waiver

MONDAY = datetime(2027, 1, 4, 6, tzinfo=UTC)
WAIVER = Waiver("get_order", "Agreed with the shop team", date(2027, 3, 1))
OUTAGE = Gap(Status.UNVERIFIED, "no answer in 10 s")

HOSTILE = {
    "html": '</code></style><script>alert(1)</script><img src=x onerror=alert(1)>" onfocus="x',
    "xml": "]]><failure/>&amp;<!-- \ufffe\uffff",
    "markdown": "**b** _i_ ~~s~~ [l](http://a.test) ![i](x.png) www.a.test a@b.test $x$ :x: | \\",
    "backticks": "` <b>1</b> `` <b>2</b> \n```\n# <b>3</b> " + "`" * 100,
    "mentions": "@octocat @here #12 GH-12 a/b#3 deadbeef1 <!channel> <@U1> <http://a.test|x>",
    "commands": "::error::x\n::stop-commands::y\r ::add-mask::z ##[error] ##vso[task.x] %0A,line=1",
    "controls": "\x00\x1b[2J\x9b\x85\u2028\u202e\u2066\ud800",
    "templates": "{{ 7 * 7 }} {% raw %} {0} %s",
    "long": "k😀" * 20_000,
}


def path_of(name):
    return f"tests/scenarios/{name}.json"


def finding(rule="type-changed", tool="get_order", path="$.total", held_by=("refund",), **fields):
    evidence = {"summary": "the same record shows it", "before": "42.5", "after": '"42.50"'}
    scenarios = tuple(map(path_of, held_by))
    message = "was a number, is now a string"
    made = Finding(rule, RULES[rule].severity, tool, path, message, scenarios, evidence)
    return replace(made, **fields)


def report(*findings, uses=None, gaps=None, **fields):
    """A live check, with the statuses that follow from its findings and gaps."""
    uses = {"refund": ["get_order"]} if uses is None else uses
    uses, gaps = {path_of(name): tools for name, tools in uses.items()}, gaps or {}
    stale = {path for f in findings if f.fails(Severity.BREAKING) for path in f.scenarios}

    def tool(name):
        own, gap = [f for f in findings if f.tool == name], gaps.get(name)
        return ToolStatus(name, tool_status(own, gap, Severity.BREAKING), gap and gap.reason, "")

    def status(path):
        own = {gaps[name].status for name in uses[path] if name in gaps}
        worst = next((status for status in Status if status in own), Status.CURRENT)
        return Status.STALE if path in stale else worst

    tools = [tool(name) for name in sorted({name for names in uses.values() for name in names})]
    scenarios = {path: status(path) for path in uses}
    made = Report(Source.LIVE, None, MONDAY, Severity.BREAKING, findings, tools, scenarios)
    return replace(made, uses=uses, repair="drift refresh --live", **fields)


def full():
    """One of everything that a report can hold."""
    return report(
        finding("field-added", path="$.eta", held_by=(), message="is new", evidence={}),
        finding(path="$.tax", waiver=WAIVER),
        finding(tool="list_orders", held_by=["my_orders"], known=True),
        finding(
            held_by=["refund", "shipped"], lines={path_of("refund"): 9, path_of("shipped"): 14}
        ),
        finding(path="$.weight", severity=Severity.WARNING),
        uses={
            "hotline": ["current_time"],
            "my_orders": ["list_orders"],
            "points": ["get_customer"],
            "refund": ["get_order", "create_refund"],
            "refund_again": ["create_refund"],
            "shipped": ["get_order", "current_time"],
            "waiting": ["get_order"],
        },
        gaps={"get_customer": OUTAGE, "create_refund": Gap(Status.SKIPPED, "it writes")},
        env="staging",
        impacts={path_of("refund"): Impact("fails", "it never said 42.5")},
        leftovers=["refund 7 of create_refund"],
        pass_rate=PassRate(5, 7, "v1.2", 7, 7),
        skipped_records=[SkippedRecords("cut-off JSON", 2, "trace.jsonl:7")],
        notes=["A waiver has expired.", "A probe was not sent."],
        past=[report(started_at=MONDAY - timedelta(weeks=1))],
    )


def saying(text):
    """A report with this text wherever a tool or a user has a say."""
    evidence = {"summary": text, "before": text, "after": f"{text}!"}
    found = finding(tool=text, path=text, held_by=[text], message=text, evidence=evidence)
    return report(
        replace(found, lines={text: 3}),
        replace(found, rule="wrapped", waiver=WAIVER._replace(reason=text)),
        uses={text: [text], "other": [f"{text}2"]},
        gaps={f"{text}2": Gap(Status.UNVERIFIED, text)},
        env=text,
        impacts={path_of(text): Impact(None, text)},
        leftovers=[text],
        pass_rate=PassRate(1, 2, text, 2, 2),
        skipped_records=[SkippedRecords(text, 1, text)],
        notes=[text],
        past=[report(env=text)],
    )


def huge(text="x"):
    """500 scenarios by 60 tools, with 600 findings."""
    tools = [f"tool_{n:02}_{text}" for n in range(60)]
    uses = {f"case_{n:03}_{text}": tools[n % 20 :: 20] for n in range(500)}
    findings = (
        finding(tool=tool, path=f"$.{text}{n}", held_by=list(uses)[position % 20 : 200 : 20])
        for position, tool in enumerate(tools[:30])
        for n in range(20)
    )
    gaps = dict.fromkeys(tools[50:], Gap(Status.UNVERIFIED, text))
    return report(*findings, uses=uses, gaps=gaps, notes=[text] * 100)
