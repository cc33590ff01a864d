"""The reports of earlier checks: in `.drift/runs`, or wherever a CI job has put them."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from mockdrift._core.report import Report, Source
from mockdrift._reports import json_report
from mockdrift._store.files import read_json, shown, state_folder, write
from mockdrift._store.formats import require_version, validate
from mockdrift._workflows.project import Project
from mockdrift.errors import InputError

_CLOCK_SKEW = timedelta(hours=1)


class Runs(NamedTuple):
    reports: list[Report]
    """Oldest first."""
    refused: list[str]
    """The files that are none of this project's reports, each with the cause."""


def keep(project: Project, report: Report) -> None:
    """A file of its own for each run, so that runs at once cannot disturb each other."""
    name = f"{report.started_at:%Y%m%dT%H%M%S.%f}-{report.source}-{secrets.token_hex(4)}.json"
    write(state_folder(project.config.root, "runs") / name, json_report.render(report))


def read_runs(project: Project, places: Sequence[Path] = (), last: int = 0) -> Runs:
    """The reports in these files and folders, or else the project's own: all, or the `last` few.

    A file that was named must be sound. One in a folder is passed over, and named.
    """
    own = project.config.root / ".drift" / "runs"
    found, refused = [], []
    for place in places or [own]:
        if not place.is_dir() and place.resolve() != own.resolve():
            found.append((place.name, _read(project, place)))
            continue
        for path in sorted(place.rglob("*.json"))[-last:]:
            try:
                found.append((path.name, _read(project, path)))
            except InputError as error:
                refused.append(f"Not taken as evidence: {error}")
    found.sort(key=lambda item: (item[1].started_at, item[0]))
    return Runs([report for _, report in found], refused)


def _read(project: Project, path: Path) -> Report:
    document = read_json(path)
    if not isinstance(document, dict) or not document.keys() & {"verdict", "version"}:
        raise InputError("is not a JSON report of `drift check`", file=shown(path))
    require_version(document.get("version"), json_report.VERSION, path)
    validate(document, json_report.schema(), path)
    try:
        report = json_report.parse(document)
    except ValueError as error:
        raise InputError(f"is damaged: {error}", file=shown(path)) from None
    if report.source is Source.GATE:
        raise InputError("is the gate's own report, not that of a check", file=shown(path))
    if report.started_at > datetime.now(UTC) + _CLOCK_SKEW:
        raise InputError("lies in the future", file=shown(path), place="started_at")
    if _is_foreign(project, report):
        raise InputError("is from another project, with other tools or scenarios", file=shown(path))
    return report


def _is_foreign(project: Project, report: Report) -> bool:
    """Nothing names a project on every machine, so it is known by what it has."""
    shared = [tool for tool in report.tools if tool.name in project.recordings]
    if not shared:
        return bool(report.tools)
    return not report.scenarios.keys() & {scenario.path for scenario in project.scenarios} and all(
        tool.hash != project.hash_of(tool.name) for tool in shared
    )
