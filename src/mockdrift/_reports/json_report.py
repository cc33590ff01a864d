"""The JSON report. Programs read it, so keys are only ever added."""

import json
from datetime import UTC, date, datetime
from functools import cache
from importlib.resources import files

from mockdrift._core.compare.changes import Severity
from mockdrift._core.values import paths
from mockdrift._core.values.json import JsonObject
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Report, Source, Status, ToolStatus
from mockdrift._core.verdict.upstream import Upstream
from mockdrift._core.verdict.waivers import Waiver

VERSION = 1


@cache
def schema() -> JsonObject:
    document: JsonObject = json.loads((files("mockdrift") / "report.schema.json").read_bytes())
    return document


def render(report: Report) -> str:
    document = {
        "version": VERSION,
        "source": report.source,
        "env": report.env,
        "started_at": timestamp(report.started_at),
        "verdict": report.verdict,
        "fail_on": report.fail_on,
        "findings": [_finding(report, finding) for finding in report.findings],
        "scenarios": [_scenario(report, path) for path in report.scenarios],
        "tools": list(map(_tool, report.tools)),
        "skipped_records": [passed._asdict() for passed in report.skipped_records],
        "notes": list(report.notes),
    }
    if report.run_id:
        document |= {"run_id": report.run_id, "leftovers": list(report.leftovers)}
    if report.undelivered:
        document["undelivered"] = True
    if report.pass_rate:
        document["pass_rate"] = report.pass_rate._asdict()
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def parse(document: JsonObject) -> Report:
    """As much of a valid report as later runs need; raise ValueError if it contradicts itself."""
    tools = [
        ToolStatus(
            tool["name"],
            Status(tool["status"]),
            tool["reason"],
            tool["hash"],
            _moment(tool["seen_at"]) if tool.get("seen_at") else None,
            tool.get("settings_hash"),
            tool.get("note"),
            tool.get("pinned", False),
        )
        for tool in document["tools"]
    ]
    findings = list(map(_parsed_finding, document["findings"]))
    # Reports that do not say failed on warnings only if a stale tool has nothing worse.
    stale = {tool.name for tool in tools if tool.status is Status.STALE}
    broken = {finding.tool for finding in findings if finding.fails(Severity.BREAKING)}
    fail_on = Severity(document.get("fail_on", "warning" if stale - broken else "breaking"))
    if stale != {finding.tool for finding in findings if finding.fails(fail_on)}:
        raise ValueError("its stale tools are not those of its findings")
    return Report(
        Source(document["source"]),
        document["env"],
        _moment(document["started_at"]),
        fail_on,
        findings,
        tools,
        {scenario["path"]: Status(scenario["status"]) for scenario in document["scenarios"]},
        leftovers=document.get("leftovers", ()),
        undelivered=document.get("undelivered", False),
    )


def timestamp(moment: datetime) -> str:
    return f"{moment.replace(tzinfo=None).isoformat(timespec='seconds')}Z"


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def _tool(tool: ToolStatus) -> JsonObject:
    entry = {**tool._asdict(), "seen_at": tool.seen_at and timestamp(tool.seen_at)}
    return {key: value for key, value in entry.items() if key != "pinned" or value}


def _scenario(report: Report, path: str) -> JsonObject:
    impact = report.impacts.get(path)
    tried = {"impact": impact.outcome, "impact_reason": impact.reason} if impact else {}
    return {"path": path, "status": report.scenarios[path], **tried}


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
        "known": finding.known,
        "next": report.next_command(finding),
        **({"pinned": True} if finding.pinned else {}),
        **({"upstream": finding.upstream._asdict()} if finding.upstream else {}),
    }


def _parsed_finding(entry: JsonObject) -> Finding:
    paths.parse(entry["path"])
    waived, behind = entry.get("waived"), entry.get("upstream")
    return Finding(
        entry["rule"],
        Severity(entry["severity"]),
        entry["tool"],
        entry["path"],
        entry["message"],
        tuple(entry["scenarios"]),
        {"summary": "", **entry["evidence"]},
        waived and Waiver(entry["tool"], waived["reason"], date.fromisoformat(waived["until"])),
        upstream=behind and Upstream(behind["request"], behind["rule"], tuple(behind["read_at"])),
        pinned=entry.get("pinned", False),
    )
