"""`drift gate` and `drift history`: what earlier checks say of today's files."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec.structs import astuple

from mockdrift._config.loading import load_config
from mockdrift._config.model import Config
from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.gate import (
    EVIDENCE,
    GateDecision,
    GateRules,
    ToolState,
)
from mockdrift._core.verdict.history import ToolHistory, histories_of, runs_of
from mockdrift._core.verdict.report import (
    Gap,
    PassRate,
    Report,
    Source,
    Status,
    ToolStatus,
    Verdict,
    scenario_statuses,
)
from mockdrift._store.files import show_path
from mockdrift._store.releases import Releases
from mockdrift._store.results import read_results
from mockdrift._workflows.observing import build_report, nothing_recorded, observe
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project, settings_hash
from mockdrift._workflows.shared.runs import PastReports, keep, read_reports
from mockdrift.errors import ConfigError


def run_gate(
    project: Project,
    flags: Flags,
    places: Sequence[Path],
    results: Path | None,
    release: str | None,
) -> Report:
    """Decide on the reports in these places, and on the checks that the flags ask for first."""
    rated, runs = judge_results(project, flags, results), read_reports(project, places)
    sources = [flags] * bool(flags.traces) + [replace(flags, traces=())] * flags.live
    for observed in [observe(project, source) for source in sources]:
        runs.reports.append(build_report(project, observed, flags.fail_on))
        keep(project, runs.reports[-1], flags.console)
    report = _decide(project, runs, replace(rated, config_flag=flags.config_flag))
    if release and report.pass_rate and report.verdict is Verdict.CLEAN:
        releases = Releases(project.config.contracts)
        releases.mark(release, report.pass_rate.passed, report.pass_rate.total)
        note = f"Marked {release}: commit {show_path(releases.path)}."
        return replace(report, notes=[*report.notes, note])
    return report


def _decide(project: Project, runs: PastReports, rated: Report) -> Report:
    config, now, fail_on = project.config, project.now, rated.fail_on
    env = config.gate.env or config.env
    rules = GateRules(now, config.gate.max_age_days, env, fail_on, config.waivers, runs.unreadable)
    configs = _by_environment(config, runs.reports)
    decisions = {
        tool: GateDecision(Status.SKIPPED, f"unchecked: {excuse}")
        if (excuse := config.tool(tool).unchecked)
        else rules.decide(tool, _state(project, tool, configs), runs.reports)
        for tool in project.tools
    }
    # A report has a server only if its instructions changed; those that vouch for its tools count.
    deciding = [d.run.report for d in decisions.values() if d.run]
    for server in project.servers:
        state = _state(project, server, configs)
        if own := [r.report for r in runs_of(deciding, server) if not state.change_since(r)]:
            decisions[server] = rules.decide(server, state, own)
    found = (finding for decision in decisions.values() for finding in decision.findings)
    findings = [finding for finding in found if finding.severity is not Severity.INFO]
    gaps = {
        tool: Gap(decision.status, decision.reason)
        for tool, decision in decisions.items()
        if decision.status in (Status.UNVERIFIED, Status.SKIPPED)
    }
    tools = [
        ToolStatus(
            tool,
            d.status,
            d.reason,
            project.hash_of(tool),
            d.run and d.run.at,
            note=d.run and d.run.tool.note,
        )
        for tool, d in decisions.items()
    ]
    drifting = [d.run.report for d in decisions.values() if d.run and d.status is Status.STALE]
    elsewhere = [
        f"{history.tool} still drifts in {history.env}; `env` under [gate] says which one counts."
        for history in histories_of(runs.reports)
        if history.env and not rules.env and history.last.failing
        if history.tool in decisions and decisions[history.tool].status is Status.CURRENT
        if decisions[history.tool].run != history.last
    ]
    empty = [] if tools else [nothing_recorded(project)]
    return replace(
        rated,
        env=env,
        findings=findings,
        tools=tools,
        scenarios=scenario_statuses(project.scenarios, findings, gaps, fail_on),
        notes=[*runs.refused, *elsewhere, *empty, *rated.notes],
        repair=_repair(drifting, rated.config_flag),
        uses=project.uses,
        pass_rate=rated.pass_rate if tools else None,
        past=runs.reports,
    )


def _repair(drifting: Sequence[Report], config_flag: str) -> str | None:
    """The refresh from the source of all the drift, if it has just one."""
    sources = {(report.source, report.env) for report in drifting}
    if sources <= {(Source.LIVE, None)}:
        return f"drift refresh --live{config_flag}"
    is_traced = sources == {(Source.TRACES, None)}
    return f"drift refresh --from-traces PATH{config_flag}" if is_traced else None


def _by_environment(config: Config, reports: Sequence[Report]) -> dict[str | None, Config]:
    """The configuration in each environment of these reports that it has."""
    configs = {config.env: config}
    for env in {report.env for report in reports} - {config.env}:
        with suppress(ConfigError):
            configs[env] = load_config(config.path, env)
    return configs


def _state(project: Project, name: str, configs: Mapping[str | None, Config]) -> ToolState:
    tools = {env: project.tool(name, config) for env, config in configs.items()}
    return ToolState(
        project.hash_of(name),
        {(source, env): settings_hash(tools[env], source) for env in tools for source in EVIDENCE},
        is_served=any(tool.service for tool in tools.values()),
        is_recorded=name in project.recordings,
        is_pinned=name in project.pins.tools or name in project.servers,
    )


def judge_results(project: Project, flags: Flags, file: Path | None) -> Report:
    """A report of just the scenarios' pass rate, beside the last release's."""
    report = Report(Source.GATE, None, project.now, flags.fail_on, [], [], {})
    last = Releases(project.config.contracts).load()[-1:]
    if not file:
        notes = [f"No --results, so no pass rate was compared with {r.name}." for r in last]
        return replace(report, notes=notes)
    results, paths = read_results(file), {scenario.path for scenario in project.scenarios}
    missing = len(paths - results.scenarios) if results.scenarios else 0
    released = [value for r in last for value in astuple(r)]
    note = f"{show_path(file)} lacks {missing} of the scenarios; they did not pass."
    rate = PassRate(results.passed, results.total + missing, *released)
    return replace(report, notes=[note] * bool(missing), pass_rate=rate)


def read_histories(flags: Flags, places: Sequence[Path]) -> tuple[list[ToolHistory], list[str]]:
    runs = read_reports(project := Project(flags.config(), flags.tools), places)
    chosen = {*project.chosen, *project.chosen_pins}
    found = [history for history in histories_of(runs.reports) if history.tool in chosen]
    lack = "No check is on record. Run `drift check --live`, or `drift check --traces PATH`."
    return found, runs.refused + [lack] * (not found)
