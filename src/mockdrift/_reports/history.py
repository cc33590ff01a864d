"""What `drift history` prints."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from mockdrift._core.verdict.gate import dated
from mockdrift._core.verdict.history import Course
from mockdrift._core.verdict.report import Status
from mockdrift._reports.json_report import VERSION, timestamp
from mockdrift._reports.terminal import dim, inert, paragraphs, styled
from mockdrift._reports.text import MARKS, remarks

_STRIP = 12
_STATES = {Status.STALE: "drifts", Status.CURRENT: "clean", Status.UNVERIFIED: "unverified"}


def as_text(courses: Sequence[Course], notes: Sequence[str], now: datetime) -> str:
    width = min(max((len(_title(course)) for course in courses), default=0), 40)
    runs = min(max((len(course.sightings) for course in courses), default=0), _STRIP)
    lines = (line for course in courses for line in _lines(course, width, runs, now))
    return paragraphs(lines, remarks((), notes))


def as_json(courses: Sequence[Course], notes: Sequence[str]) -> str:
    tools = [
        {
            "name": course.tool,
            "env": course.env,
            "status": course.last.tool.status,
            "since": timestamp(course.since()),
            "findings": [
                {"rule": f.rule, "path": f.path, "since": timestamp(course.since(f))}
                for f in course.last.failing
            ],
            "runs": [
                {"at": timestamp(s.at), "source": s.report.source, "status": s.tool.status}
                for s in course.sightings
            ],
        }
        for course in courses
    ]
    document = {"version": VERSION, "tools": tools, "notes": list(notes)}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _title(course: Course) -> str:
    return inert(course.tool + (f" in {course.env}" if course.env else ""))


def _lines(course: Course, width: int, runs: int, now: datetime) -> Iterator[str]:
    shown, status = course.sightings[-runs:], course.last.tool.status
    strip = " " * (runs - len(shown)) + "".join(styled(*MARKS[s.tool.status]) for s in shown)
    state = styled(f"{_STATES[status]} since {dated(course.since(), now)}", MARKS[status][1])
    seen = dim(f"; last seen {dated(course.last.at, now)}") if course.last.is_conclusive else ""
    yield f"{styled(_title(course).ljust(width), bold=True)}  {strip}  {state}{seen}"
    for finding in course.last.failing:
        words = f"{styled(finding.path, 'cyan')} {inert(finding.message)}"
        yield f"    {words}  {dim(f'[{finding.rule}] since {course.since(finding):%Y-%m-%d}')}"
