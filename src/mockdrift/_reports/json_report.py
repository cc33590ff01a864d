"""The JSON report. Programs read it, so keys are only ever added."""

import json
from datetime import datetime

from mockdrift._core.findings import Finding
from mockdrift._core.report import Report, ToolStatus
from mockdrift._core.values import JsonObject

VERSION = 1


def render(report: Report) -> str:
    document = {
        "version": VERSION,
        "source": report.source,
        "env": report.env,
        "started_at": _time(report.started_at),
        "verdict": report.verdict,
        "findings": [_finding(report, finding) for finding in report.findings],
        "scenarios": [
            {"path": path, "status": status} for path, status in report.scenarios.items()
        ],
        "tools": [_tool(tool) for tool in report.tools],
        "skipped_records": [passed._asdict() for passed in report.skipped_records],
        "notes": list(report.notes),
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _tool(tool: ToolStatus) -> JsonObject:
    return {**tool._asdict(), "seen_at": tool.seen_at and _time(tool.seen_at)}


def _finding(report: Report, finding: Finding) -> JsonObject:
    waiver = finding.waiver
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "tool": finding.tool,
        "path": finding.path,
        "message": finding.message,
        "scenarios": finding.scenarios,
        "evidence": finding.evidence,
        "fingerprint": finding.fingerprint,
        "waived": waiver and {"reason": waiver.reason, "until": str(waiver.until)},
        "next": report.next_command(finding),
    }
