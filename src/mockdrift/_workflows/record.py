"""`drift record --from-traces`: scenarios out of traced runs."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mockdrift._core.calls import Call, Lost
from mockdrift._core.forms import Forms
from mockdrift._core.outcomes import OUTAGE, judged_value, outcome_of
from mockdrift._core.values import JsonObject, digest
from mockdrift._store.files import write
from mockdrift._traces import Run
from mockdrift._workflows.project import Project


class Recorded(NamedTuple):
    written: list[Path]
    passed: Counter[str]
    """The runs that did not become a scenario, by cause."""
    usable: int


def record_runs(
    project: Project, runs: Sequence[Run], *, name: str | None, limit: int, redact: bool
) -> Recorded:
    """Write a scenario for up to `limit` runs, with as many different tool sequences as can be."""
    written, passed = [], Counter[str]()
    usable = []
    for run in runs:
        if flaw := _flaw(project, run):
            passed[flaw] += 1
        else:
            usable.append(run)
    if usable[limit:]:
        passed["are past --limit"] = len(usable) - limit
    known = {_identity(scenario.calls) for scenario in project.scenarios}
    for run in _varied(usable)[:limit]:
        question, calls = _cleaned(project, run, redact)
        if _identity(calls) in known:
            passed["make the same calls as a scenario"] += 1
            continue
        known.add(_identity(calls))
        words = re.findall(r"[^\W_]+", name or question.lower() or calls[0].tool)
        path = (
            project.config.scenarios
            / f"{'-'.join(words[:6])[:60] or 'run'}-{_identity(calls)}.json"
        )
        if not path.exists():
            write(path, json.dumps(_document(question, calls), indent=2, ensure_ascii=False) + "\n")
            written.append(path)
    return Recorded(written, passed, len(usable))


def _flaw(project: Project, run: Run) -> str | None:
    if any(Lost.ARGS in call.lost for call in run.calls):
        return "were traced without their arguments"
    if any(outcome_of(call, project.config.tool(call.tool).policy) == OUTAGE for call in run.calls):
        return "met an outage"
    return None


def _varied(runs: Sequence[Run]) -> list[Run]:
    """The first run of each tool sequence, then the second of each, and so on."""
    turns = Counter[tuple[str, ...]]()

    def turn(run: Run) -> int:
        sequence = tuple(call.tool for call in run.calls)
        turns[sequence] += 1
        return turns[sequence]

    return sorted(runs, key=turn)


def _cleaned(project: Project, run: Run, redact: bool) -> tuple[str, list[Call]]:
    """A run's input and calls, in the form of the recordings that there are, and redacted."""
    calls, redactor = [], project.redactor
    for traced in run.calls:
        policy = project.config.tool(traced.tool).policy
        call = Forms(project.calls(traced.tool), policy).conform(traced)
        calls.append((Call(call.tool, call.args, call.result, call.error), policy))
        redactor = redactor.following(judged_value(call), policy)
    if not redact:
        return run.input or "", [call for call, _ in calls]
    return redactor.text(run.input or ""), [redactor.call(call, policy) for call, policy in calls]


def _identity(calls: Sequence[Call]) -> str:
    return digest([[call.tool, call.args] for call in calls])


def _document(question: str, calls: list[Call]) -> JsonObject:
    return {
        "input": question,
        "tool_calls": [call.to_json() for call in calls],
        "expected": {
            "tool_sequence": [call.tool for call in calls],
            "max_steps": len(calls) + 1,
            "must_mention": [],
        },
    }
