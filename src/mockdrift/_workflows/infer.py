"""`drift infer`: write each tool's contract, and say what changed."""

import json
from collections.abc import Mapping

from mockdrift._config.variables import secret_values
from mockdrift._core.calls import Call
from mockdrift._core.changes import Change
from mockdrift._core.compare import compare
from mockdrift._core.contracts import Contract, Traced, breaches, learn
from mockdrift._core.evidence import Evidence, evidence_of
from mockdrift._core.judge import judge
from mockdrift._core.outcomes import SUCCESS
from mockdrift._core.paths import render
from mockdrift._core.places import Place
from mockdrift._core.policy import Policy
from mockdrift._core.redaction import Redactor
from mockdrift._core.results import Inferred
from mockdrift._core.rules import Severity
from mockdrift._core.shapes import Shape
from mockdrift._store.files import shown
from mockdrift._workflows.project import Project


def infer(project: Project, traced: Mapping[str, Evidence], *, accept: bool) -> list[Inferred]:
    """Write every contract but those that would change in a breaking way without `accept`."""
    tools = sorted(project.recordings.keys() | {tool for tool in traced if traced[tool].calls})
    plans = [_plan(project, tool, traced.get(tool, Evidence())) for tool in tools]
    outcomes = []
    for tool, (old, new, breaks) in zip(tools, plans, strict=True):
        path = shown(project.contracts.files.path(tool))
        if old and breaks and not accept:
            state = "refused"
        elif project.contracts.save(tool, new):
            state = "updated" if old else "new"
        else:
            state = "unchanged"
        outcomes.append(Inferred(tool, path, state, _differences(old, new), breaks))
    return outcomes


def contract_of(project: Project, tool: str, calls: list[Call], traced: Traced) -> Contract:
    contract = learn(tool, calls, traced, project.config.tool(tool).policy)
    text = json.dumps(contract.document)
    return Contract(
        json.loads(Redactor(secret_values(project.config)).without_secrets(text)), traced
    )


def _plan(
    project: Project, tool: str, fresh: Evidence
) -> tuple[Contract | None, Contract, list[str]]:
    policy, calls, old = (
        project.config.tool(tool).policy,
        project.calls(tool),
        project.contracts.load(tool),
    )
    traced = old.traced if old else Traced()
    with project.contracts.using(tool):
        changes = (
            [c for c in breaches(old, calls, policy) if c.rule == "contract-violated"]
            if old
            else []
        )
    if changes and _conflicts(traced.shapes, evidence_of(calls, policy).shapes, policy):
        traced = Traced()  # They are of the shape that the recordings have left.
    if fresh.calls and traced.plus(fresh.shapes, policy) is not traced:
        if calls:
            found = judge(calls, fresh, policy, traced.shapes).changes
            changes += [change for change in found if change.severity is Severity.BREAKING]
        else:
            changes += _conflicts(traced.shapes, fresh.shapes, policy)
    breaks = sorted({project.redactor.text(f"{render(c.path)} {c.message}") for c in changes})
    return old, contract_of(project, tool, calls, traced.plus(fresh.shapes, policy)), breaks


def _conflicts(
    before: Mapping[str, Shape], now: Mapping[str, Shape], policy: Policy
) -> list[Change]:
    if SUCCESS not in before or SUCCESS not in now:
        return []
    old, new = before[SUCCESS], now[SUCCESS]
    changes = compare(Place((), old, new, (old.seen, new.seen)), policy)
    return [change for change in changes if change.severity is Severity.BREAKING]


def _differences(old: Contract | None, new: Contract) -> list[str]:
    if old is None:
        return []
    before, after = old.outline(), new.outline()
    return [
        f"+ {place}: {after[place]}"
        if place not in before
        else f"- {place}"
        if place not in after
        else f"~ {place}: {before[place]} → {after[place]}"
        for place in sorted(before.keys() | after.keys())
        if before.get(place) != after.get(place)
    ]
