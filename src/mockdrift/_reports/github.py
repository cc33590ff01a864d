"""GitHub Actions workflow commands, which put each finding on the line of its recording."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Report
from mockdrift._reports import rows, sentences
from mockdrift._reports.rows import Row, State

_LEVELS = {State.STALE: "error", State.UNVERIFIED: "error", State.WARNING: "warning"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    tools = rows.tool_rows(report)
    # GitHub shows only the first few, so every finding has its turn before any has a second.
    turns = zip_longest(*(_annotations(report, finding) for finding in rows.worst_first(report)))
    lines = [
        *filter(None, chain.from_iterable(turns)),
        *(_remark(row) for row in rows.run_rows(report)),
        *(_remark(row) for row in tools if row.state is State.UNVERIFIED),
        *(_logged("Tool", row) for row in tools if row.words and row.state is not State.UNVERIFIED),
        *(_logged("Scenario", row) for row in rows.scenario_rows(report) if row.words),
        rows.one_line(sentences.headline(report)),
        sentences.tallies(report),
        *(rows.one_line(f"Next: {command}") for command in sentences.next_commands(report)),
    ]
    return "\n".join(lines) + "\n"


def _annotations(report: Report, finding: Finding) -> Iterator[str]:
    state, lines = rows.finding_state(report, finding), rows.describe_finding(report, finding)
    title = f"{finding.rule} in {finding.tool}"
    places = finding.lines or dict.fromkeys(finding.scenarios or [""])
    for file, line in places.items():
        yield _command(state, lines, file=file, line=line, title=title)


def _remark(row: Row) -> str:
    return _command(row.state, [row.words or row.state], title=row.name)


def _logged(noun: str, row: Row) -> str:
    return rows.one_line(f"{noun} {row.name} ({row.state}): {row.words}")


def _command(state: State, lines: Sequence[str], **properties: str | int | None) -> str:
    given = ",".join(
        f"{name}={rows.one_line(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    message = "\n".join(map(rows.one_line, lines)).translate(_IN_MESSAGE)
    return f"::{_LEVELS.get(state, 'notice')} {given}::{message}"
