"""Markdown that fits the body of a pull request, or a comment on one.

Backslashes do not stop GitHub from making mentions, references and links. Only code is safe from
that, so all but the plainest words are set as code.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import count, groupby

from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Report
from mockdrift._reports import rows, sentences, word_diff
from mockdrift._reports.rows import Row, State

_MARKS = {
    State.STALE: "❌",
    State.UNVERIFIED: "❓",
    State.WARNING: "⚠️",
    State.KNOWN: "📌",
    State.INFO: "💬",
    State.SKIPPED: "⏭️",
    State.CURRENT: "✅",
}
_SIGNS = {"before": "-", "after": "+"}
# Seven hexadecimal digits may name a commit.
_PLAIN_WORD = re.compile(r"(?ai)(?!.*[\da-f]{7})([a-z]+(['-][a-z]+)*|\d+([,.-]\d+)*)[,.:;]?")
# The findings and four lists leave some 5,000 of GitHub's 65,536 characters for other text.
_ROOM_FOR_FINDINGS = 34_000
_ROOM_FOR_A_LIST = 6_000


def render(report: Report) -> str:
    findings = [_finding(report, finding) for finding in rows.worst_first(report)]
    tools = (row for row in rows.tool_rows(report) if row.words)
    scenarios = (row for row in rows.scenario_rows(report) if row.state.rank <= State.KNOWN.rank)
    run = rows.run_rows(report)
    facts = (f"{_MARKS[r.state]} **{r.name}:** {_prose(r.words or '')}" for r in run)
    blocks = [
        f"## {_MARKS[rows.run_state(report)]} {_prose(sentences.headline(report))}",
        sentences.tallies(report),
        *_bullets(facts),
        *_section("Findings", rows.fit(findings, _ROOM_FOR_FINDINGS)),
        *_section("Tools", _bullets(map(_row, tools))),
        *_section("Scenarios", _bullets(map(_row, scenarios))),
        *_section("Next", _bullets(map(_code, sentences.next_commands(report)))),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(title: str, blocks: Sequence[str]) -> list[str]:
    return [f"### {title}", *blocks] if blocks else []


def _bullets(items: Iterable[str]) -> list[str]:
    lines = rows.fit([f"- {item}" for item in items], _ROOM_FOR_A_LIST)
    return ["\n".join(lines)] if lines else []


def _row(row: Row) -> str:
    words = f": {_prose(row.words)}" if row.words else ""
    return f"{_MARKS[row.state]} {_code(row.name)} {row.state}{words}"


def _finding(report: Report, finding: Finding) -> str:
    mark = _MARKS[rows.finding_state(report, finding)]
    diff = [f"{_SIGNS[side]} {rows.one_line(value)}" for side, value in rows.sides(finding).items()]
    words = [f"  {rows.one_line(line)}" for line in word_diff.plain_lines(finding)]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(words)))])
    holders = rows.some([_code(path) for path in finding.scenarios])
    place = _code(rows.place_of(finding))
    lines = [
        f"#### {mark} {_code(finding.tool)}: {place} {_prose(finding.message)}",
        *(["```diff", *diff, "```"] if diff else []),
        *([f"{fence}text", *words, fence] if words else []),
        f"- Rule: {_code(finding.rule)} ({rows.label(finding)})",
        *(_detail(title, words) for title, words in rows.details(finding)),
        *([f"- Held by: {holders}"] if holders else []),
        f"- Next: {_code(sentences.next_step(report, finding))}",
    ]
    return "\n".join(lines)


def _detail(title: str, words: str) -> str:
    return f"- {title}: {_code(words) if title in rows.CODE else _prose(words)}"


def _prose(text: str) -> str:
    runs = groupby(rows.one_line(text).split(), key=lambda word: bool(_PLAIN_WORD.fullmatch(word)))
    return " ".join(" ".join(run) if is_plain else _code(" ".join(run)) for is_plain, run in runs)


def _code(text: str) -> str:
    """A code span, between the shortest run of backticks that the text does not hold."""
    text = rows.one_line(text) or " "
    taken = set(map(len, re.findall("`+", text)))
    fence = "`" * next(length for length in count(1) if length not in taken)
    padding = " " if taken else ""
    return f"{fence}{padding}{text}{padding}{fence}"
