"""What a test run should know of the last checks: a green replay may be of stale recordings."""

from collections.abc import Iterator, Set
from datetime import datetime

from mockdrift._config.model import Config
from mockdrift._core.verdict.gate import days_between, describe_date
from mockdrift._core.verdict.history import runs_of
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import read_reports

_RUNS = 50
_CHECK = "Run `drift check --live`, or `drift check --traces PATH`."


def warnings_about(config: Config, scenarios: Set[str], now: datetime) -> Iterator[str]:
    if not scenarios:
        return
    project = Project(config)
    runs = read_reports(project, last=_RUNS)
    yield from runs.refused
    used = {tool for path in scenarios for tool in project.uses.get(path, ())}
    last = {
        tool: conclusive[-1]
        for tool in project.to_check
        if tool in used
        if (conclusive := [r for r in runs_of(runs.reports, tool) if r.is_conclusive])
    }
    if used and not runs.reports:
        yield f"No check of these recordings is on record. {_CHECK}"
    for tool, run in last.items():
        is_same = run.tool.hash == project.hash_of(tool)
        stale = {path: f for f in reversed(run.failing) for path in f.scenarios}
        for path in sorted(stale.keys() & scenarios):
            what = f"{tool} {stale[path].path} {stale[path].message}"
            state = "is stale" if is_same else "was stale before its tool's files changed"
            yield f"{path} {state}, by the check of {describe_date(run.at, now)}: {what}"
    limit = config.gate.max_age_days
    if old := {tool: r.at for tool, r in last.items() if days_between(r.at, now) > limit}:
        when = describe_date(max(old.values()), now)
        yield f"The last check of {', '.join(old)} is too old: {when}. {_CHECK}"
