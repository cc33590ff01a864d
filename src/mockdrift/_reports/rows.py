"""The rows that a report's formats lay out. One alerts exactly if the run does not exit 0."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from mockdrift._core.compare.changes import Severity
from mockdrift._core.values.json import shorten
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Report, Status, ToolStatus, Verdict
from mockdrift._reports import sentences, word_diff
from mockdrift._reports.terminal import inert

_LONGEST_TEXT = 500
_LONGEST_PATH = 200
CODE = ("Code", "If it comes and goes")
"""The titles of the details that are set as code."""


class State(StrEnum):
    """How something shows, worst first."""

    STALE = "stale"
    UNVERIFIED = "unverified"
    WARNING = "warning"
    KNOWN = "known"
    """Stale, as the baseline or a waiver says."""
    INFO = "info"
    SKIPPED = "skipped"
    CURRENT = "current"

    @property
    def rank(self) -> int:
        return list(State).index(self)

    @property
    def alerts(self) -> bool:
        return self in (State.STALE, State.UNVERIFIED)


class Row(NamedTuple):
    """A tool, a scenario, or a fact about the whole run."""

    name: str
    state: State
    words: str | None = None
    findings: Sequence[Finding] = ()


def run_state(report: Report) -> State:
    if report.outcome is Verdict.CLEAN:
        return State.CURRENT if report.verdict is Verdict.CLEAN else State.KNOWN
    return State.STALE if report.outcome is Verdict.DRIFT else State.UNVERIFIED


def finding_state(report: Report, finding: Finding) -> State:
    if finding.waiver or finding.known:
        return State.KNOWN
    if finding.fails(report.fail_on):
        return State.STALE
    return State.INFO if finding.severity is Severity.INFO else State.WARNING


def state_of(report: Report, status: Status, findings: Iterable[Finding]) -> State:
    """The status of what holds these findings. Only a new one makes it alert as stale."""
    if any(finding_state(report, finding) is State.STALE for finding in findings):
        return State.STALE
    return State.KNOWN if status is Status.STALE else State(status)


def worst_first(report: Report) -> list[Finding]:
    return sorted(report.findings, key=lambda finding: finding_state(report, finding).rank)


def tool_rows(report: Report) -> list[Row]:
    findings = worst_first(report)

    def row(tool: ToolStatus) -> Row:
        own = [finding for finding in findings if finding.tool == tool.name]
        unsure = tool.status is Status.STALE and tool.reason
        state = state_of(report, Status.UNVERIFIED if unsure else tool.status, own)
        return Row(tool.name, state, tool_words(tool), own)

    return sorted(map(row, report.tools), key=lambda row: row.state.rank)


def tool_words(tool: ToolStatus) -> str | None:
    return "; ".join(filter(None, [tool.reason, tool.note])) or None


def scenario_rows(report: Report) -> list[Row]:
    held: dict[str, list[Finding]] = {}
    for finding in worst_first(report):
        for path in finding.scenarios:
            held.setdefault(path, []).append(finding)

    def row(path: str) -> Row:
        own, impact = held.get(path, []), report.impacts.get(path)
        state = state_of(report, report.scenarios[path], own)
        return Row(path, state, sentences.impact_words(impact) if impact else None, own)

    return sorted(map(row, report.scenarios), key=lambda row: row.state.rank)


def run_rows(report: Report) -> list[Row]:
    """What concerns no one tool. A failure that no row explains gets the headline as its row."""
    rows = list(_facts(report))
    state = run_state(report)
    if state.alerts and not any(row.state.alerts for row in (*rows, *tool_rows(report))):
        rows.append(Row("Verdict", state, sentences.headline(report)))
    return sorted(rows, key=lambda row: row.state.rank)


def _facts(report: Report) -> Iterator[Row]:
    if rate := report.pass_rate:
        state = State.STALE if rate.is_lower else State.CURRENT
        yield Row("Pass rate", state, sentences.pass_rate_words(rate))
    for words in report.leftovers:
        yield Row("Left behind", State.UNVERIFIED, words)
    for cause, records, first in report.skipped_records:
        yield Row("Skipped records", State.INFO, f"{cause}: {records:,}, first at {first}")
    for note in report.notes:
        yield Row("Note", State.INFO, note)


def label(finding: Finding) -> str:
    return "waived" if finding.waiver else "known" if finding.known else finding.severity


def change_words(finding: Finding) -> str:
    return f"{place_of(finding)} {finding.message}"


def place_of(finding: Finding) -> str:
    return ": ".join(shorten(p, _LONGEST_PATH) for p in (finding.request, finding.path) if p)


def side_titles(finding: Finding) -> dict[str, str]:
    titles = ("The tool said", "It would say") if finding.request else ("Before", "After")
    return dict(zip(("before", "after"), titles, strict=True))


def sides(finding: Finding) -> dict[str, str]:
    """The recorded value under `before` and the fresh one under `after`, where there is one."""
    keys = () if word_diff.has_word_diff(finding) else ("before", "after")
    return {key: finding.evidence[key] for key in keys if key in finding.evidence}


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    """Why it is reported, and why it is excused, each under a title."""
    if upstream := finding.upstream:
        if not finding.request:
            yield "From its API", f"{upstream.request} ({upstream.rule})"
        if upstream.read_at:
            yield "Read at", some(upstream.read_at)
        if code := finding.evidence.get("code"):
            yield "Code", code
    if summary := finding.evidence.get("summary"):
        yield "Evidence", summary
    if setting := finding.evidence.get("setting"):
        yield "If it comes and goes", setting
    if waiver := finding.waiver:
        yield "Waived", f"until {waiver.until}: {waiver.reason}"


def describe_finding(report: Report, finding: Finding) -> list[str]:
    """A finding in lines of plain text."""
    return [
        f"{finding.tool}: {change_words(finding)}",
        f"Rule: {finding.rule} ({label(finding)})",
        *(f"{side_titles(finding)[side]}: {value}" for side, value in sides(finding).items()),
        *(f"| {line}" for line in word_diff.plain_lines(finding)),
        *(f"{title}: {words}" for title, words in details(finding)),
        *([f"Held by: {some(finding.scenarios)}"] if finding.scenarios else []),
        f"Next: {sentences.next_step(report, finding)}",
    ]


def some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def one_line(text: str) -> str:
    """Any text as one inert line of bounded length."""
    return shorten(inert(text), _LONGEST_TEXT)


def fit(blocks: Sequence[str], room: int) -> list[str]:
    """The first blocks that fit in so many bytes, line ends included, then a count of the rest."""
    ends = accumulate(len(block.encode()) + 2 for block in blocks)
    count = sum(end <= room for end in ends)
    return [*blocks[:count], *([f"… and {len(blocks) - count:,} more."] if blocks[count:] else [])]
