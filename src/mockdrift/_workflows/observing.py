"""Holding the recordings against a source, for `check`, `gate` and `refresh`.

The libraries of a source are imported only when it is used.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from mockdrift._core.calls.call import Description
from mockdrift._core.compare.changes import Severity
from mockdrift._core.compare.rules.declared import declared_changes
from mockdrift._core.contracts.contract import find_breaches
from mockdrift._core.contracts.pins import name_of_server
from mockdrift._core.coverage.report import Coverage, coverage_of
from mockdrift._core.upstream.requests import is_judged
from mockdrift._core.values.json import shorten
from mockdrift._core.verdict.evaluate import Observation, ToolCase
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.prose import is_prose, text_changes
from mockdrift._core.verdict.report import (
    DEFINITION_ONLY,
    FILTERED_OUT,
    TEXT_ONLY,
    Gap,
    Report,
    SkippedRecords,
    Source,
    Status,
    ToolStatus,
    scenario_statuses,
    tool_status,
)
from mockdrift._reports.rows import some
from mockdrift._store.files import show_path
from mockdrift._store.fixtures import Fixtures
from mockdrift._workflows.pins.checking import PinsChecked, check_pins
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project, settings_hash

if TYPE_CHECKING:
    from mockdrift._workflows.live.planning import ToolCheck

_LONGEST_REASON = 300


@dataclass(frozen=True)
class Observed:
    """What a source showed of the tools, and what it has to add."""

    source: Source
    tools: Mapping[str, Observation]
    skipped: Sequence[SkippedRecords] = ()
    notes: Sequence[str] = ()
    run_id: str | None = None
    leftovers: Sequence[str] = ()
    checks: Mapping[str, "ToolCheck"] = field(default_factory=dict)
    """The calls that were made, if any were."""
    pins: PinsChecked = field(default_factory=PinsChecked)
    coverage: Coverage | None = None


def observe(project: Project, flags: Flags, *, for_refresh: bool = False) -> Observed:
    """Through the traces if there are any, else by calling, else by the contracts alone."""
    if flags.traces:
        from mockdrift._workflows.traces.observe import Traces, observe_traces

        tools = observe_traces(project, traces := Traces(project.config, flags), for_refresh)
        seen = Observed(Source.TRACES, tools, traces.skipped_records, traces.advice)
        return replace(seen, coverage=coverage_of(traces.gaps, project.redactor))
    if flags.live or flags.offline:
        from mockdrift._workflows.live.observe import observe_live

        checks, lists, ledger = observe_live(project, flags, renews=for_refresh)
        tools = {name: check.seen for name, check in checks.items()}
        source = Source.OFFLINE if flags.offline else Source.LIVE
        run_id, left = (ledger.run_id, ledger.left) if ledger else (None, [])
        told = (note for check in checks.values() for note in _notes_of(check, for_refresh))
        notes = [redact_reason(project, note) for note in told]
        pins = PinsChecked() if flags.offline else check_pins(project, lists)
        for server in () if for_refresh else sorted(pins.lists.keys() - project.pins.instructions):
            notes.append(f"{name_of_server(server)} is not pinned. Run `drift infer --live`.")
        return Observed(source, tools, (), notes, run_id, left, checks, pins)
    return Observed(Source.CONTRACTS, {t: _by_contract(project, t) for t in project.to_check})


def _notes_of(check: "ToolCheck", for_refresh: bool) -> Iterator[str]:
    if check.unsaved:
        yield f"Saved nothing for {check.tool.name}: {check.unsaved}."
    if check.unjudged and not for_refresh:
        asks = f"{check.tool.name} now asks for {some(check.unjudged)}"
        yield f"{asks}, of which no answer is saved. Run `drift check --live --save-offline`."


def build_report(project: Project, observed: Observed, fail_on: Severity) -> Report:
    findings: list[Finding] = []
    tools, gaps, pins = [], dict[str, Gap](), observed.pins
    names = project.tools if observed.source is Source.LIVE else list(project.recordings)
    for name in dict.fromkeys([*names, *pins.changes]):
        status, own, gap = _conclude(project, observed, name, fail_on)
        findings += own
        tools += [status] * (name in names or name in project.servers)  # A new tool has none.
        gaps |= {name: gap} if gap else {}
    scenarios = scenario_statuses(project.scenarios, findings, gaps, fail_on)
    uncalled = sorted({path for seen in observed.tools.values() for path in seen.uncalled})
    scenarios |= {path: Status.SKIPPED for path in uncalled if scenarios[path] is Status.CURRENT}
    scenarios |= dict.fromkeys(scenarios.keys() - project.chosen_scenarios, Status.SKIPPED)
    notes, env = [*_notes(project, observed.source, uncalled), *observed.notes], project.config.env
    report = Report(observed.source, env, project.now, fail_on, findings, tools, scenarios)
    report = replace(report, skipped_records=observed.skipped, notes=notes, uses=project.uses)
    report = replace(report, run_id=observed.run_id, leftovers=observed.leftovers)
    return replace(report, coverage=observed.coverage)


def _conclude(
    project: Project, observed: Observed, name: str, fail_on: Severity
) -> tuple[ToolStatus, list[Finding], Gap | None]:
    tool, pins = project.tool(name), observed.pins
    is_compared = name in pins.changes and (name in project.pins.tools or name in project.servers)
    excuse = tool.unchecked
    left_out = Gap(Status.SKIPPED, f"unchecked: {excuse}" if excuse else FILTERED_OUT)
    seen = observed.tools.get(name) or Observation(gap=None if is_compared else left_out)
    with project.case(name) as case:
        changes, gap = case.evaluate(seen)
        note = None if seen.gap else _text_only(project, case, seen)
        if note and seen.evidence:
            fresh = seen.evidence.newest
            changes = [*changes, *text_changes(case.calls, fresh, case.policy, case.redactor)]
        findings = case.findings(seen, [*pins.changes.get(name, ()), *changes], case.chosen)
    if gap := pins.gaps.get(name, gap):
        gap = redact_gap(project, gap)
    status = tool_status(findings, gap, fail_on)
    # That a stale tool's answers showed little else is no news.
    reason = gap.reason if gap and (seen.gap or status is not Status.STALE) else None
    if is_compared and name not in project.recordings:
        note = DEFINITION_ONLY
    elif is_compared and gap and (gap.status, status) == (Status.SKIPPED, Status.STALE):
        reason, note = None, f"{DEFINITION_ONLY}: {reason}"  # A reason would say that it is unsure.
    seen_at = None if seen.seen_at is None else datetime.fromtimestamp(seen.seen_at, UTC)
    hashes = project.hash_of(name), seen_at, settings_hash(tool, observed.source)
    return ToolStatus(name, status, reason, *hashes, note, is_compared), findings, gap


def redact_gap(project: Project, gap: Gap) -> Gap:
    """A gap fit for a report: its reason may quote a server or an exception."""
    if gap.status is Status.SKIPPED:
        return gap
    return gap._replace(reason=redact_reason(project, gap.reason))


def redact_reason(project: Project, reason: str) -> str:
    """On one short line. A secret goes first, as it is not recognised once cut or respaced."""
    words = project.redactor.without_secrets(reason)[:5000].split()
    return shorten(project.redactor.text(" ".join(words)), _LONGEST_REASON)


def _text_only(project: Project, case: ToolCase, seen: Observation) -> str | None:
    """The mark of a tool of which only words were seen, with the way to see more."""
    tool, is_deep = project.config.tool(case.name), seen.sees_upstream
    if not is_prose(case.calls, case.policy):
        return None
    if tool.service and not tool.gets_context:
        return f"{TEXT_ONLY}: its layout is checked, and not its words"
    if is_deep is None:
        saved = Fixtures(project.config.fixtures).load(tool.name).values()
        is_deep = any(is_judged(exchange) for call in saved for exchange in call.exchanges)
    deepen = "`drift check --live --save-offline` saves its answers, to be checked too"
    return None if is_deep else f"{TEXT_ONLY}: if it reads an API, {deepen}"


def _notes(project: Project, source: Source, uncalled: list[str]) -> Iterator[str]:
    for waiver in project.config.waivers:
        if waiver.until < project.now.date():
            yield f"The waiver for {waiver.tool} ran out on {waiver.until}."
    for path in uncalled:
        yield f"{path} has a call with redacted arguments, or one that needs a skipped write."
    waived = {waiver.tool for waiver in project.config.waivers}
    for tool in sorted(waived.difference(project.tools, project.servers)):
        yield f"A waiver names {tool}, which no scenario uses."
    if not (project.recordings or (project.pins.tools and source is Source.LIVE)):
        yield nothing_recorded(project)


def nothing_recorded(project: Project) -> str:
    lack = f"No recorded calls in {show_path(project.config.scenarios)}."
    if project.pins.tools:
        return f"{lack} `drift check --live` checks the pins."
    if project.config.servers:
        return f"{lack} `drift infer --live` pins an MCP server."
    if not project.config.path:
        return f"{lack} Go to the project's folder, or start one with `drift init` or from traces."
    return f"{lack} `drift record` saves those of the tools that {project.config.file} names."


def _by_contract(project: Project, tool: str) -> Observation:
    with project.case(tool) as case:
        if case.contract is None:
            return Observation(gap=Gap(Status.UNVERIFIED, "it has no contract; run `drift infer`"))
        calls = [recording.call for recording in case.chosen]
        changes = list(find_breaches(case.contract, calls, case.policy))
        takes = Description(input_schema=(case.definition or {}).get("inputSchema"))
        if takes.input_schema:
            changes += declared_changes(calls, takes, case.policy)
        return Observation(changes=changes)
