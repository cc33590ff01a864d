"""`drift gate`: the release decision."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from mockdrift._core.compare.rules import Severity
from mockdrift._core.verdict.gate import Standing, Terms
from mockdrift._core.verdict.history import courses
from mockdrift._core.verdict.report import (
    Gap,
    PassRate,
    Report,
    Source,
    Status,
    ToolStatus,
    scenario_statuses,
)
from mockdrift._store.files import shown
from mockdrift._store.results import Releases, read_results
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import Runs


def decide(
    project: Project,
    runs: Runs,
    now: datetime,
    fail_on: Severity,
    rate: PassRate | None,
    notes: list[str],
) -> Report:
    config = project.config
    env = config.gate.env or config.env
    terms = Terms(now, config.gate.max_age_days, env, fail_on, config.waivers, runs.unreadable)
    hashes = {tool: project.hash_of(tool) for tool in project.recordings}
    standings = {
        tool: Standing(Status.SKIPPED, f"unchecked: {excuse}")
        if (excuse := config.tool(tool).unchecked)
        else terms.standing(tool, hashes[tool], runs.reports)
        for tool in project.recordings
    }
    found = (finding for standing in standings.values() for finding in standing.findings)
    findings = [finding for finding in found if finding.severity is not Severity.INFO]
    gaps = {
        tool: Gap(standing.status, standing.reason)
        for tool, standing in standings.items()
        if standing.status in (Status.UNVERIFIED, Status.SKIPPED)
    }
    tools = [
        ToolStatus(tool, s.status, s.reason, hashes[tool], s.sighting and s.sighting.at)
        for tool, s in standings.items()
    ]
    drifting = [
        s.sighting.report for s in standings.values() if s.sighting and s.status is Status.STALE
    ]
    is_live = all(report.source is Source.LIVE and not report.env for report in drifting)
    elsewhere = [
        f"{course.tool} still drifts in {course.env}; `env` under [gate] says which one counts."
        for course in courses(runs.reports)
        if course.env and not terms.env and course.last.failing
        if course.tool in standings and standings[course.tool].status is Status.CURRENT
        if standings[course.tool].sighting != course.last
    ]
    empty = [] if tools else [f"No recorded calls in {shown(config.scenarios)}."]
    return Report(
        Source.GATE,
        terms.env,
        now,
        fail_on,
        findings,
        tools,
        scenario_statuses(project.scenarios, findings, gaps, fail_on),
        notes=[*runs.refused, *elsewhere, *empty, *notes],
        repair="drift refresh --live" if is_live else None,
        uses=project.uses,
        pass_rate=rate if tools else None,
        past=runs.reports,
    )


def pass_rate(project: Project, results_file: Path | None) -> tuple[PassRate | None, list[str]]:
    """The scenarios' pass rate beside the last release's, and what there is to remark on it."""
    last = Releases(project.config.contracts).load()[-1:]
    if not results_file:
        return None, [f"No --results, so no pass rate was compared with {r['name']}." for r in last]
    results = read_results(results_file)
    released = [release[key] for release in last for key in ("name", "passed", "total")]
    paths = {scenario.path for scenario in project.scenarios}
    missing = paths - results.scenarios if results.scenarios else ()
    note = f"{shown(results_file)} lacks {len(missing)} of the scenarios; they did not pass."
    return PassRate(results.passed, results.total + len(missing), *released), [note] * bool(missing)


def mark_release(project: Project, name: str, report: Report) -> Report:
    assert report.pass_rate
    releases = Releases(project.config.contracts)
    releases.mark(name, report.pass_rate.passed, report.pass_rate.total)
    return replace(report, notes=[*report.notes, f"Marked {name}: commit {shown(releases.path)}."])
