"""JUnit XML: a test case for each scenario, each tool, and each fact about the run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mockdrift._core.verdict.report import Report
from mockdrift._reports.rows import (
    Row,
    State,
    change_words,
    describe_finding,
    one_line,
    run_rows,
    scenario_rows,
    tool_rows,
)

_RESULTS = {State.STALE: "failure", State.UNVERIFIED: "error", State.SKIPPED: "skipped"}


def render(report: Report) -> str:
    suites = {
        "drift.scenarios": [_with_gaps(report, row) for row in scenario_rows(report)],
        "drift.tools": tool_rows(report),
        "drift.run": list(_number_repeats(run_rows(report))),
    }
    everything = [row for rows in suites.values() for row in rows]
    root = Element("testsuites", {"name": "mockdrift", **_counts(everything)})
    started = f"{report.started_at:%Y-%m-%dT%H:%M:%S}"
    for name, rows in suites.items():
        if rows:
            suite = SubElement(
                root, "testsuite", {"name": name, **_counts(rows)}, timestamp=started
            )
            suite.extend(_case(report, name, row) for row in rows)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _with_gaps(report: Report, row: Row) -> Row:
    """A scenario that was not checked, with the reasons of the tools that were not."""
    if row.state not in (State.UNVERIFIED, State.SKIPPED):
        return row
    used = report.uses.get(row.name, ())
    tools = (tool for tool in report.tools if tool.name in used and tool.status.value == row.state)
    return row._replace(words="; ".join(f"{tool.name}: {tool.reason}" for tool in tools))


def _number_repeats(rows: Sequence[Row]) -> Iterator[Row]:
    """CI systems merge cases of one name, so a second Note is Note 2."""
    seen: Counter[str] = Counter()
    for row in rows:
        seen[row.name] += 1
        yield row._replace(name=f"{row.name} {seen[row.name]}") if seen[row.name] > 1 else row


def _counts(rows: Sequence[Row]) -> dict[str, str]:
    states = Counter(row.state for row in rows)
    return {
        "tests": str(len(rows)),
        "failures": str(states[State.STALE]),
        "errors": str(states[State.UNVERIFIED]),
        "skipped": str(states[State.SKIPPED]),
    }


def _case(report: Report, suite: str, row: Row) -> Element:
    case = Element("testcase", classname=suite, name=one_line(row.name))
    blocks = [[row.words]] if row.words else []
    blocks += (describe_finding(report, finding) for finding in row.findings)
    details = "\n\n".join("\n".join(map(one_line, lines)) for lines in blocks)
    if tag := _RESULTS.get(row.state):
        SubElement(case, tag, message=one_line(_message(row))).text = details
    elif details:
        SubElement(case, "system-out").text = details
    return case


def _message(row: Row) -> str:
    if row.state is State.STALE and row.findings:
        return f"{row.findings[0].tool}: {change_words(row.findings[0])}"
    return row.words or row.state
