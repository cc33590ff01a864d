"""`drift infer`: write each tool's contract, and say what changed."""

import json
from collections.abc import Mapping
from dataclasses import replace

from mockdrift._config.variables import secret_values
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import SUCCESS
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.compare.changes import Change, Severity
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.places import Comparison
from mockdrift._core.compare.walk import compare
from mockdrift._core.contracts.contract import Contract, Traced, find_breaches, learn
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.paths import render
from mockdrift._core.verdict.results import Inferred
from mockdrift._store.files import display_path
from mockdrift._workflows.shared.project import Project


def infer(project: Project, traced: Mapping[str, Evidence], *, accept: bool) -> list[Inferred]:
    """Write every contract but those that would change in a breaking way without `accept`."""
    tools = sorted(project.recordings.keys() | {tool for tool in traced if traced[tool].calls})
    plans = [_plan(project, tool, traced.get(tool, Evidence())) for tool in tools]
    outcomes = []
    for tool, (old, new, breaks) in zip(tools, plans, strict=True):
        path = display_path(project.contracts.files.path(tool))
        if old and breaks and not accept:
            state = "refused"
        elif new is not old and project.contracts.save(tool, new):
            state = "updated" if old else "new"
        else:
            state = "unchanged"
        outcomes.append(Inferred(tool, path, state, _differences(old, new), breaks))
    return outcomes


def contract_of(project: Project, tool: str, calls: list[Call], traced: Traced) -> Contract:
    contract = learn(tool, calls, traced, project.config.tool(tool).policy)
    if not (secrets := secret_values(project.config)):
        return contract
    text = Redactor(secrets).without_secrets(json.dumps(contract.document))
    return Contract(json.loads(text), traced)


def _plan(
    project: Project, tool: str, fresh: Evidence
) -> tuple[Contract | None, Contract, list[str]]:
    """The contract on disk, the one to write, and what breaks between them."""
    policy, calls = project.config.tool(tool).policy, project.calls(tool)
    old = project.contracts.load(tool)
    traced = old.traced if old else Traced()
    grown = traced.plus(fresh.shapes, policy)
    new = contract_of(project, tool, calls, grown)
    if old and new.document == old.document:
        return old, old, []
    with project.contracts.using(tool):
        changes = list(find_breaches(old, calls, replace(policy, schema=None))) if old else []
    if changes and _conflicts(traced.shapes, collect_evidence(calls, policy).shapes, policy):
        traced = Traced()  # They are of the shape that the recordings have left.
        grown = traced.plus(fresh.shapes, policy)
        new = contract_of(project, tool, calls, grown)
    if grown is not traced and calls:
        found = judge(calls, fresh, policy, traced.shapes).changes
        changes += [change for change in found if change.severity is Severity.BREAKING]
    elif grown is not traced:
        changes += _conflicts(traced.shapes, fresh.shapes, policy)
    return (
        old,
        new,
        sorted({project.redactor.text(f"{render(c.path)} {c.message}") for c in changes}),
    )


def _conflicts(
    before: Mapping[str, Shape], now: Mapping[str, Shape], policy: Policy
) -> list[Change]:
    if SUCCESS not in before or SUCCESS not in now:
        return []
    old, new = before[SUCCESS], now[SUCCESS]
    changes = compare(Comparison((), old, new, (old.seen, new.seen)), policy)
    return [change for change in changes if change.severity is Severity.BREAKING]


def _differences(old: Contract | None, new: Contract) -> list[str]:
    if old is None or old is new:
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
