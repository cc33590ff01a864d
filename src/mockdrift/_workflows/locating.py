"""The lines of the recordings that hold each finding."""

import os
from dataclasses import replace
from pathlib import Path

from mockdrift._core.values import paths
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Report
from mockdrift._store.scenario_lines import line_of
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.repository import top_of


def with_lines(project: Project, report: Report) -> Report:
    """Files are named from the top of the repository, which is how CI systems know them."""
    top = top_of(project.config.root)
    findings = [replace(f, lines=_lines(project, f, top)) for f in report.findings]
    return replace(report, findings=findings)


def _lines(project: Project, finding: Finding, top: Path) -> dict[str, int]:
    lines = {}
    recordings = project.recordings.get(finding.tool, ())
    for scenario in finding.scenarios:
        own = [r.position for r in recordings if r.scenario == scenario]
        held = [position for position in own if (scenario, position) in finding.recordings]
        if own:
            path = project.config.root / scenario
            lines[os.path.relpath(path, top)] = line_of(
                path, (held or own)[0], paths.parse(finding.path)
            )
    return lines
