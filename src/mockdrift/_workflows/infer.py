"""`drift infer`: write each tool's contract, and say what changed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from mockdrift._core.calls.outcomes import SUCCESS
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change, Severity
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.places import Comparison
from mockdrift._core.compare.walk import compare
from mockdrift._core.contracts.contract import Contract, Traced, find_breaches
from mockdrift._core.contracts.pins import name_of_server
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.nulls import shapes_with_nulls
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.paths import render
from mockdrift._core.verdict.evaluate import ToolCase
from mockdrift._core.verdict.results import Inference, Inferred
from mockdrift._store.files import show_path
from mockdrift._workflows.observing import nothing_recorded, redact_gap
from mockdrift._workflows.pins.checking import PinsChecked
from mockdrift._workflows.pins.renewing import ask_servers, is_breaking, renewed_pins
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.traces.observe import Traces
from mockdrift.errors import ConfigError


def run_infer(flags: Flags, *, accept: bool) -> Inference:
    """Write every contract but those that would change in a breaking way without `accept`."""
    project = Project(config := flags.config())
    project.recover()
    if flags.live and not (config.servers or project.pins.instructions):
        hint = "`drift init` drafts one from a server's command or URL."
        raise ConfigError("--live needs an MCP service to pin", file=config.file, next_step=hint)
    checked, gaps = ask_servers(project) if flags.live else (PinsChecked(), {})
    traces = Traces(config, flags)
    learnt, breaks = _learn(project, traces.summarise(project) if flags.traces else {})
    breaking = {tool for tool in learnt if breaks[tool] and project.contracts.load(tool)}
    breaking |= {name for name, changes in checked.changes.items() if is_breaking(changes)}
    refused = set() if accept else breaking
    pins = renewed_pins(project, checked, refused) if flags.live else project.pins
    pinned = [*pins.tools, *project.pins.tools] if flags.live else []
    before = {tool: project.contracts.load(tool) for tool in sorted({*learnt, *pinned})}
    found = {name: checked.findings(project, name) for name in checked.changes}
    for tool in learnt.keys() - refused:
        if _state(before[tool], learnt[tool]) != "unchanged":
            project.contracts.save(tool, learnt[tool])
    if flags.live:
        project.contracts.save_pins(pins)

    def outcome(tool: str, old: Contract | None) -> Inferred:
        is_pinned = flags.live and tool not in refused
        new = project.contracts.load(tool) if is_pinned else learnt.get(tool, old)
        return Inferred(
            tool,
            show_path(project.contracts.files.path(tool)),
            "refused" if tool in refused else _state(old, new),
            _differences(old, new),
            breaks.get(tool, []),
            found.get(tool, []) if old else [],
        )

    outcomes = [outcome(*item) for item in before.items()]
    for service in pins.instructions:
        if findings := found.get(name := name_of_server(service)):
            path = show_path(project.contracts.servers.path(service))
            outcomes.append(Inferred(name, path, "updated", [], [], findings))
    unused = project.contracts.files.others([*learnt, *pins.tools])
    notes = [*traces.advice, *(f"No scenario uses {show_path(path)}." for path in unused)]
    if not (outcomes or gaps):
        notes.append("No server lists a tool." if flags.live else nothing_recorded(project))
    gaps = {name: redact_gap(project, gap) for name, gap in gaps.items()}
    source = ["--live"] if config.services else ["--traces", "PATH"]
    check = flags.command("check", *source)
    return Inference(outcomes, traces.skipped_records, notes, gaps, check)


def _learn(
    project: Project, traced: Mapping[str, Evidence]
) -> tuple[dict[str, Contract], dict[str, list[str]]]:
    """Each tool's new contract, and in words what breaks from its old one."""
    learnt, breaks = {}, {}
    for tool in sorted(project.recordings.keys() | {t for t in traced if traced[t].calls}):
        with project.case(tool) as case:
            learnt[tool], changes = _plan(case, traced.get(tool, Evidence()))
        words = {project.redactor.text(f"{render(c.path)} {c.message}") for c in changes}
        breaks[tool] = sorted(words)
    return learnt, breaks


def _state(old: Contract | None, new: Contract | None) -> str:
    if old and new:
        return "unchanged" if old.document == new.document else "updated"
    return "new" if new else "removed"


def _plan(case: ToolCase, fresh: Evidence) -> tuple[Contract, list[Change]]:
    """The contract to write, and what breaks between the old one and that."""
    old, policy, calls = case.contract, case.policy, case.calls
    traced = old.traced if old else Traced()
    recorded = cache(lambda: collect_evidence(calls, policy).shapes)
    shapes = shapes_with_nulls(fresh, recorded() if fresh.lacks_nulls else {}, traced.shapes)
    new = case.learn(calls, traced.plus(shapes, policy))
    if old and new.document == old.document:
        return old, []
    changes = list(find_breaches(old, calls, replace(policy, schema=None))) if old else []
    if changes and _conflicts(traced.shapes, recorded(), policy):
        traced = Traced()  # They are of the shape that the recordings have left.
        new = case.learn(calls, traced.plus(shapes, policy))
    if new.traced is not traced and calls:
        found = judge(calls, fresh, policy, traced.shapes).changes
        changes += [change for change in found if change.severity is Severity.BREAKING]
    elif new.traced is not traced:
        changes += _conflicts(traced.shapes, shapes, policy)
    return new, changes


def _conflicts(
    before: Mapping[str, Shape], now: Mapping[str, Shape], policy: Policy
) -> list[Change]:
    if SUCCESS not in before or SUCCESS not in now:
        return []
    old, new = before[SUCCESS], now[SUCCESS]
    changes = compare(Comparison((), old, new, (old.seen, new.seen)), policy)
    return [change for change in changes if change.severity is Severity.BREAKING]


def _differences(old: Contract | None, new: Contract | None) -> list[str]:
    if old is None or new is None or old.document == new.document:
        return []
    before, after = old.outline(), new.outline()
    is_pinned = new.definition and not old.definition
    return ["+ its pinned definition"] * bool(is_pinned) + [
        f"+ {place}: {after[place]}"
        if place not in before
        else f"- {place}"
        if place not in after
        else f"~ {place}: {before[place]} → {after[place]}"
        for place in sorted(before.keys() | after.keys())
        if before.get(place) != after.get(place)
    ]
