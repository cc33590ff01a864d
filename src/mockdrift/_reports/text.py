"""The text report of a check."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import takewhile

from mockdrift._core.compare.changes import Severity
from mockdrift._core.compare.rules.pins import DEFINITION_EXTENDED, TOOL_ADDED
from mockdrift._core.values.json import shorten
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import (
    DEFINITION_ONLY,
    FILTERED_OUT,
    TEXT_ONLY,
    PassRate,
    Report,
    SkippedRecords,
    Source,
    Status,
    Verdict,
)
from mockdrift._reports import rows, sentences, word_diff
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled

MARKS = {
    Status.STALE: ("✗", "red"),
    Status.UNVERIFIED: ("?", "yellow"),
    Status.SKIPPED: ("-", None),
    Status.CURRENT: ("✓", "green"),
}
_COLOURS = {Severity.BREAKING: "red", Severity.WARNING: "yellow", Severity.INFO: "blue"}
_VERDICTS = {Verdict.CLEAN: "green", Verdict.DRIFT: "red", Verdict.UNVERIFIED: "yellow"}
_AT_THE_GATE = {
    Status.STALE: "blocks",
    Status.UNVERIFIED: "blocks",
    Status.SKIPPED: "passes",
    Status.CURRENT: "passes",
}
_IMPACTS = {"passes": "green", "fails": "red", None: "yellow"}
_SIGNS = {"-": "red", "+": "green", " ": None}
_MARGIN = " " * 14
_VALUE_WIDTH = 36
_LINE_WIDTH = 70
_LISTED = 3


def render(report: Report) -> str:
    findings: dict[str, list[Finding]] = {}
    added, extended = [], {}
    for finding in report.findings:
        if finding.rule == TOOL_ADDED.id:
            added.append(finding.tool)
        elif finding.rule == DEFINITION_EXTENDED.id:
            extended[finding.tool] = dim(f"; it {finding.message}")
        elif report.source is not Source.GATE or finding.fails(report.fail_on):
            findings.setdefault(finding.tool, []).append(finding)
    tools = sorted(report.tools, key=lambda tool: -list(Status).index(tool.status))
    tools = [tool for tool in tools if tool.reason != FILTERED_OUT]
    width = max((len(inert(tool.name)) for tool in tools), default=0)
    words = _AT_THE_GATE if report.source is Source.GATE else {}
    lines = {
        tool.name: tool_line(
            tool.name,
            tool.status,
            rows.tool_words(tool),
            0 if tool.name in findings else width,
            words.get(tool.status),
        )
        + extended.get(tool.name, "")
        for tool in tools
    }
    return paragraphs(
        (line for name, line in lines.items() if name not in findings),
        *([line, *_findings(findings[name])] for name, line in lines.items() if name in findings),
        _new_tools(added),
        _stale_scenarios(report),
        [_pass_rate(report.pass_rate)] if report.pass_rate else [],
        (styled(f"Left behind: {words}", "red") for words in report.leftovers),
        remarks(report.skipped_records, report.notes),
        _summary(report),
    )


def tool_line(
    name: str, status: Status, reason: str | None, width: int = 0, word: str | None = None
) -> str:
    mark, colour = MARKS[status]
    title = styled(inert(name).ljust(min(width, 32)), bold=True)
    line = f"{styled(mark, colour)} {title}  {styled(word or status, colour)}"
    if not reason:
        return line
    is_remark = status is Status.SKIPPED or reason.startswith((TEXT_ONLY, DEFINITION_ONLY))
    return line + (dim(f": {reason}") if is_remark else inert(f": {reason}"))


def finding_lines(finding: Finding) -> Iterator[str]:
    label = rows.label(finding)
    colour = _COLOURS[finding.severity] if label == finding.severity else None
    place = "" if finding.path == "$" else styled(finding.path, "cyan") + " "
    place = inert(f"{finding.request}: ") + place if finding.request else place
    rule = dim(f"[{finding.rule}]")
    yield f"    {styled(label.ljust(8), colour)}  {place}{inert(finding.message)}  {rule}"
    if finding.severity is Severity.INFO:
        yield from [_MARGIN + dim(finding.evidence["summary"])] * bool(finding.request)
        return
    yield from (_MARGIN + line for line in (*_origin(finding), *_sides(finding), *_words(finding)))
    yield from [_MARGIN + dim(finding.evidence["summary"])] * (not finding.pinned)
    if finding.scenarios:
        names = [path.rpartition("/")[2] for path in finding.scenarios]
        yield _MARGIN + dim(f"held by {rows.some(names, _LISTED)}")
    if finding.waiver:
        yield _MARGIN + dim(f"until {finding.waiver.until}: {finding.waiver.reason}")
    elif setting := finding.evidence.get("setting"):
        yield _MARGIN + dim(f"if it only comes and goes, add to the tool's table: {setting}")


def _origin(finding: Finding) -> Iterator[str]:
    if (upstream := finding.upstream) and not finding.request:
        yield dim(f"from {upstream.request} ({upstream.rule})")
    if upstream and upstream.read_at:
        code = finding.evidence.get("code", "")
        start = code.rfind(finding.path.rpartition(".")[2]) - 2 * _LINE_WIDTH // 3
        code = f"…{code[start:]}" if start > 0 and len(code) > _LINE_WIDTH else code
        yield f"{styled(upstream.read_at[0], bold=True)}   {inert(shorten(code, _LINE_WIDTH))}"
        yield from [dim(f"and at {rows.some(upstream.read_at[1:])}")] * bool(upstream.read_at[1:])


def _sides(finding: Finding) -> list[str]:
    width = _LINE_WIDTH if finding.request else _VALUE_WIDTH
    titles = ("the tool said ", "it would say  ") if finding.request else ("recorded", "now")
    values = _from_the_difference(rows.sides(finding), width)
    sides = [
        f"{dim(title)} {styled(shorten(values[side], width), tint)}"
        for side, title, tint in zip(("before", "after"), titles, ("red", "green"), strict=True)
        if side in values
    ]
    return sides if finding.request or not sides else [dim("  │  ").join(sides)]


def _words(finding: Finding) -> Iterator[str]:
    for line in word_diff.lines_of(finding):
        yield " ".join(styled(word_diff.marked(run), _SIGNS[run.sign]) for run in line)


def _from_the_difference(sides: dict[str, str], width: int) -> dict[str, str]:
    """Long values without the start that they share."""
    columns = zip(*sides.values(), strict=False)
    shared = sum(1 for _ in takewhile(lambda chars: len(set(chars)) == 1, columns))
    longest = max(map(len, sides.values()), default=0)
    if longest <= width or not 2 * width // 3 < shared < longest:
        return sides
    return {side: f"…{text[shared - width // 3 :]}" for side, text in sides.items()}


def remarks(skipped: Sequence[SkippedRecords], notes: Sequence[str]) -> Iterator[str]:
    for cause, records, first in skipped:
        yield styled(f"Skipped {cause}: {records:,}, first at {first}", "yellow")
    for note in notes:
        yield styled(note, "yellow")


def _findings(findings: list[Finding]) -> Iterator[str]:
    additions = [finding for finding in findings if finding.severity is Severity.INFO]
    for finding in findings[: len(findings) - len(additions) + _LISTED]:
        yield from finding_lines(finding)
    if additions[_LISTED:]:
        noun = "new field" if all(f.rule == "field-added" for f in additions) else "harmless change"
        yield _MARGIN + dim(f"and {pluralize(len(additions) - _LISTED, f'more {noun}')}")


def _new_tools(names: Sequence[str]) -> Iterator[str]:
    if names:
        yield styled("New tools", bold=True)
    for line in textwrap.wrap(", ".join(names), 96, break_long_words=False, break_on_hyphens=False):
        yield f"  {inert(line)}"


def _stale_scenarios(report: Report) -> Iterator[str]:
    stale = [path for path, status in report.scenarios.items() if status is Status.STALE]
    if stale:
        yield styled("Stale scenarios", bold=True)
    for path in stale:
        impact = report.impacts.get(path)
        words = impact and styled(sentences.impact_words(impact), _IMPACTS[impact.outcome])
        yield f"  {inert(path)}  {words or ''}".rstrip()


def _pass_rate(rate: PassRate) -> str:
    mark, colour = MARKS[Status.STALE if rate.is_lower else Status.CURRENT]
    words = inert(sentences.pass_rate_words(rate))
    return f"{styled(mark, colour)} {styled('Pass rate', bold=True)}  {words}"


def _summary(report: Report) -> Iterator[str]:
    yield styled(sentences.headline(report), _VERDICTS[report.outcome], bold=True)
    if report.tools or not report.pass_rate:
        yield sentences.tallies(report)
    for command in sentences.next_commands(report):
        yield f"Next: {styled(command, bold=True)}"
