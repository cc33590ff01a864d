"""What every format says of a report, as plain text. Each format escapes it in its own way."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from mockdrift._core.compare.changes import Severity
from mockdrift._core.contracts.pins import SERVER_PREFIX
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.report import Impact, PassRate, Report, Source, Status, Verdict
from mockdrift._reports.terminal import pluralize

_AGAINST = {
    Source.CONTRACTS: "their contracts",
    Source.LIVE: "the live tools",
    Source.OFFLINE: "the saved answers",
    Source.TRACES: "the traces",
}
_GATE = {
    Verdict.CLEAN: "The gate passes: the evidence is clean, recent and about today's recordings.",
    Verdict.DRIFT: "The gate blocks: {} have drifted.",
    Verdict.UNVERIFIED: "The gate blocks: evidence is missing, old or about other files.",
}


def headline(report: Report) -> str:
    stale = any(tool.status is Status.STALE for tool in report.tools)
    failing = [finding for finding in report.findings if finding.fails(report.fail_on)]
    is_of_pins = (
        all(f.pinned for f in failing)
        if failing
        else any(t.is_definition_only for t in report.tools) and not report.scenarios
    )
    ours = "the pins" if is_of_pins else "the recordings"
    if report.source is Source.GATE:
        lower = report.verdict is Verdict.DRIFT and not stale
        if report.pass_rate and not report.tools:
            return f"The pass rate {'is lower' if lower else 'holds'}."
        return (
            "The gate blocks: fewer scenarios pass."
            if lower
            else _GATE[report.verdict].format(ours)
        )
    against = _AGAINST[report.source] + (f" in {report.env}" if report.env else "")
    if report.outcome is Verdict.DRIFT:
        return f"Drift: {ours} do not match {against}."
    if report.outcome is Verdict.CLEAN and stale:
        return f"Nothing new: {ours} differ from {against} as the baseline says."
    if report.outcome is Verdict.CLEAN:
        return f"Clean: {ours} match {against}."
    if report.leftovers:
        return "Could not clean up: what the writing tools made is still there."
    checked = any(tool.status is not Status.SKIPPED for tool in report.tools)
    what = "not every tool" if checked else "nothing"
    return f"Could not verify: {what} was checked against {against}."


def tallies(report: Report) -> str:
    servers = [t for t in report.tools if t.is_definition_only and t.name.startswith(SERVER_PREFIX)]
    tools = tally((tool.status for tool in report.tools if tool not in servers), "tool")
    tools += f". {tally((server.status for server in servers), 'server')}" * bool(servers)
    return f"{tools}. {tally(report.scenarios.values(), 'scenario')}."


def next_commands(report: Report) -> list[str]:
    failing = [finding for finding in report.findings if finding.fails(report.fail_on)]
    steps: dict[str, list[Finding]] = {}
    for finding in failing:
        command = report.can_repair(finding) and report.repair
        steps.setdefault(command or report.next_command(finding), []).append(finding)
    if not any(finding.pinned for finding in failing):  # A rewording stays until it is pinned.
        warnings = (f for f in report.findings if f.severity is Severity.WARNING and not f.waiver)
        steps |= {report.next_command(finding): [] for finding in warnings if finding.pinned}
    commands = [after_correcting(own, command) for command, own in steps.items()]
    if report.leftovers and report.run_id:
        commands.append(cleanup_command(report.run_id, report.env, report.config_flag))
    return list(dict.fromkeys(commands))


def next_step(report: Report, finding: Finding) -> str:
    return after_correcting([finding], report.next_command(finding))


def after_correcting(findings: Iterable[Finding], command: str) -> str:
    """The command, after what must be done by hand."""
    places = dict.fromkeys(filter(None, (finding.evidence.get("correct") for finding in findings)))
    return f"correct {', '.join(places)}, then {command}" if places else command


def left_behind(
    leftovers: Sequence[str], run_id: str | None, env: str | None = None, config_flag: str = ""
) -> list[str]:
    """For the commands that have no report."""
    lines = [f"Left behind: {words}" for words in leftovers]
    if lines and run_id:
        lines.append(f"Next: {cleanup_command(run_id, env, config_flag)}")
    return lines


def cleanup_command(run_id: str, env: str | None, config_flag: str) -> str:
    """With other settings than the run's it would look in the wrong place, and find nothing."""
    env_flag = f" --env {shlex.quote(env)}" if env else ""
    return f"drift cleanup --run-id {run_id}{env_flag}{config_flag}"


def impact_words(impact: Impact) -> str:
    words = f"the agent {impact.outcome}" if impact.outcome else "impact unknown"
    return f"{words}: {impact.reason}" if impact.reason else words


def pass_rate_words(rate: PassRate) -> str:
    now = f"{rate.passed} of {pluralize(rate.total, 'scenario')} passed"
    if rate.release is None:
        return f"{now}; no release is marked to compare with"
    relation = "a lower rate than" if rate.is_lower else "no lower a rate than"
    return f"{now}, {relation} the {rate.release_passed} of {rate.release_total} of {rate.release}"


def tally(states: Iterable[str], noun: str, order: Iterable[str] = Status) -> str:
    counts = Counter(states)
    parts = ", ".join(f"{counts[state]} {state}" for state in order if counts[state])
    return f"{pluralize(counts.total(), noun)}{f': {parts}' if parts else ''}"
