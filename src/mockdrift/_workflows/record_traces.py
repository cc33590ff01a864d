"""`drift record --from-traces`: scenarios out of traced runs."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mockdrift._config.effects import writes_of
from mockdrift._core.calls.call import Call, NotCaptured
from mockdrift._core.calls.outcomes import OUTAGE, judged_value, outcome_of
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Expected, Scenario
from mockdrift._core.protocols.normalizing import Normalizer
from mockdrift._core.values.json import digest
from mockdrift._store.scenarios import save_scenario
from mockdrift._traces import Run
from mockdrift._workflows.shared.project import Project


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
    for run in _interleave(usable)[:limit]:
        scenario = _scenario_of(project, run, redact)
        if (identity := _identity(scenario.calls)) in known:
            passed["make the same calls as a scenario"] += 1
            continue
        known.add(identity)
        words = re.findall(r"[^\W_]+", name or scenario.input.lower() or scenario.calls[0].tool)
        path = project.config.scenarios / f"{'-'.join(words[:6])[:60] or 'run'}-{identity}.json"
        if not path.exists():
            save_scenario(path, scenario)
            written.append(path)
    return Recorded(written, passed, len(usable))


def _flaw(project: Project, run: Run) -> str | None:
    if any(NotCaptured.ARGS in call.not_captured for call in run.calls):
        return "were traced without their arguments"
    if any(outcome_of(call, project.config.tool(call.tool).policy) == OUTAGE for call in run.calls):
        return "met an outage"
    return None


def _interleave(runs: Sequence[Run]) -> list[Run]:
    """The first run of each tool sequence, then the second of each, and so on."""
    turns = Counter[tuple[str, ...]]()

    def turn(run: Run) -> int:
        sequence = tuple(call.tool for call in run.calls)
        turns[sequence] += 1
        return turns[sequence]

    return sorted(runs, key=turn)


def _scenario_of(project: Project, run: Run, redact: bool) -> Scenario:
    """Its calls take the form of the recordings that there are."""
    normalized = (
        Normalizer(project.calls(call.tool), project.config.tool(call.tool).policy).normalize(call)
        for call in run.calls
    )
    calls = tuple(Call(call.tool, call.args, call.result, call.error) for call in normalized)
    context = next((call.context for call in run.calls if call.context), None)
    scenario = Scenario("", calls, expected_of(project, calls), run.input or "", context=context)
    return redact_scenario(project, scenario)[0] if redact else scenario


def redact_scenario(project: Project, scenario: Scenario) -> tuple[Scenario, Redactor]:
    """A scenario with stand-ins, and a redactor that hides the same values elsewhere."""
    redactor, calls = project.redactor, scenario.calls
    policies = [project.config.tool(call.tool).policy for call in calls]
    for call, policy in zip(calls, policies, strict=True):
        redactor = redactor.following(judged_value(call), policy)
    clean = scenario._replace(
        calls=tuple(map(redactor.call, calls, policies)),
        input=redactor.text(scenario.input),
        context=redactor.value(scenario.context),
    )
    return clean, redactor


def expected_of(project: Project, calls: Sequence[Call]) -> Expected:
    """The same calls again, and none of the other writes."""
    sequence, writes = [call.tool for call in calls], writes_of(project.config)
    return Expected(sequence, len(calls) + 1, [name for name in writes if name not in sequence])


def _identity(calls: Sequence[Call]) -> str:
    return digest([[call.tool, call.args] for call in calls])
