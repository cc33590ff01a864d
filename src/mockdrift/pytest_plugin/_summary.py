"""What earlier checks say of the scenarios that ran, in a few lines however many there are."""

from collections.abc import Iterator, Sequence, Set
from datetime import UTC, datetime
from typing import Any

from mockdrift._config.model import Config
from mockdrift._core.verdict.gate import days_between, format_day
from mockdrift._core.verdict.history import runs_of
from mockdrift._reports.rows import some
from mockdrift._reports.terminal import inert, pluralize
from mockdrift._store.results import SCENARIO_PROPERTY
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import read_reports
from mockdrift.errors import MockdriftError
from mockdrift.pytest_plugin._remarks import remark_lines

_RUNS = 50
_LISTED = 3
_CHECK = "Run `drift check --live`, or `drift check --traces PATH`."


def write_summary(terminal: Any, config: Config, properties: Set[tuple[str, str]]) -> None:
    """`properties` are those of the tests that ran."""
    ran = {value for name, value in properties if name == SCENARIO_PROPERTY}
    try:
        lines = list(_warnings_about(config, ran, datetime.now(UTC)))
    except MockdriftError as error:
        lines = [str(error)]
    if lines := [*remark_lines(properties), *lines]:
        terminal.section("mockdrift", yellow=True)
    for line in lines:
        terminal.line(inert(line))


def _warnings_about(config: Config, scenarios: Set[str], now: datetime) -> Iterator[str]:
    """A green replay may be of recordings that are stale, or that nothing has checked."""
    if not scenarios:
        return
    project = Project(config)
    runs = read_reports(project, last=_RUNS)
    yield from _first_few(runs.refused, "report")
    used = {tool for path in scenarios for tool in project.uses.get(path, ())}
    last = {
        tool: conclusive[-1]
        for tool in project.to_check
        if tool in used
        if (conclusive := [r for r in runs_of(runs.reports, tool) if r.is_conclusive])
    }
    if used and not runs.reports:
        yield f"No check of these recordings is on record. {_CHECK}"
    stale: dict[str, str] = {}
    changed: set[str] = set()
    for tool, run in last.items():
        found = [(path, f) for f in run.failing for path in f.scenarios if path in scenarios]
        if run.tool.hash != project.hash_of(tool):
            changed.update(path for path, _ in found)
            continue
        when = format_day(run.at, now)
        for path, finding in found:
            what = f"{tool} {finding.path} {finding.message}"
            stale.setdefault(path, f"{path} is stale, by the check of {when}: {what}")
    yield from _first_few(sorted(stale.values()), "scenario")
    if count := len(changed - stale.keys()):
        yield f"{pluralize(count, 'scenario')} had drift before the files last changed. {_CHECK}"
    limit = config.gate.max_age_days
    if old := {tool: r.at for tool, r in last.items() if days_between(r.at, now) > limit}:
        when = format_day(max(old.values()), now)
        yield f"The last check of {some(list(old))} is too old: {when}. {_CHECK}"


def _first_few(lines: Sequence[str], noun: str) -> Iterator[str]:
    yield from lines[:_LISTED]
    if rest := lines[_LISTED:]:
        yield f"The same goes for {pluralize(len(rest), f'more {noun}')}."
