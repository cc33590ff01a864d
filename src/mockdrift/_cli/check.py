"""`drift check`."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._cli import options, reporting
from mockdrift._cli.checking import Observed, by_calling, in_traces, keep_as_evidence
from mockdrift._cli.exits import Exit
from mockdrift._cli.tracing import workers
from mockdrift._config.loading import load_config
from mockdrift._config.variables import is_url
from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.history import mark_known
from mockdrift._core.verdict.report import Report, Source
from mockdrift._workflows.check import check_contracts
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import PastReports, read_reports

_PAST_RUNS = 30


@click.command()
@click.option("--live", is_flag=True, help="Call the real tools with the recorded arguments.")
@click.option("--offline", is_flag=True, help="Run the tools on the answers saved in fixtures/.")
@options.traces
@click.option("--save-offline", is_flag=True, help="Keep the raw live answers in fixtures/.")
@options.allow_writes
@click.option(
    "--impact", is_flag=True, help="Run the agent on each stale scenario's fresh results."
)
@options.since
@workers
@options.tools
@options.scenarios
@options.fail_on
@click.option(
    "--baseline",
    metavar="REPORT",
    type=click.Path(path_type=Path),
    help="Fail only on findings that this JSON report, or folder of them, does not have.",
)
@click.option("--notify", metavar="URL", help="Post new findings to a Slack-style webhook.")
@reporting.formats
@options.env
@options.config
def check(
    *,
    live: bool,
    offline: bool,
    paths: tuple[str, ...],
    save_offline: bool,
    allow_writes: bool,
    impact: bool,
    since: float | None,
    tools: tuple[str, ...],
    scenarios: tuple[str, ...],
    fail_on: Severity,
    baseline: Path | None,
    notify: str | None,
    style: str,
    outputs: list[reporting.Output],
    env: str | None,
    config_path: Path | None,
) -> Exit:
    """Name the scenarios that are stale.

    With no source given, holds the recordings against the committed contracts.
    Exits 0 if checked and clean, 1 on drift, 2 on bad input, and 3 if it could not verify.
    """
    if live + offline + bool(paths) > 1:
        raise click.UsageError("Choose one of --live, --offline and --traces.")
    options.only_with(live, "--live", {"--save-offline": save_offline})
    options.only_with(live or offline, "--live or --offline", {"--allow-writes": allow_writes})
    options.only_with(paths, "--traces", {"--since": since})
    options.only_with(
        live or offline or paths, "--live, --offline or --traces", {"--impact": impact}
    )
    if notify and not is_url(notify):
        raise click.UsageError("--notify takes an http:// or https:// URL.")
    now = datetime.now(UTC)
    project = Project(load_config(config_path, env), tools, scenarios)
    project.require_whole()
    reporting.refuse_own_folders(project.config, outputs)
    if impact:
        project.config.require_agent("--impact")
    known = read_reports(project, [baseline]) if baseline else PastReports([], [])
    has_page = "html" in (style, *(output.format for output in outputs))
    past = read_reports(project, last=_PAST_RUNS).reports if has_page else []

    if paths:
        observed = in_traces(project, paths, since)
    elif live or offline:
        observed = by_calling(
            project, now, offline=offline, save=save_offline, allow_writes=allow_writes
        )
    else:
        observed = Observed(Source.CONTRACTS, check_contracts(project))
    outcome = mark_known(observed.report(project, now, fail_on), known.reports)
    outcome = replace(outcome, notes=[*outcome.notes, *known.refused], past=past)
    outcome = replace(outcome, repair=_repair(observed.source))
    if notify and outcome.news:
        outcome = _notified(notify, outcome)
    if live or paths:
        keep_as_evidence(project, outcome)
    if impact:
        from mockdrift._workflows.impact import find_impacts

        outcome = replace(outcome, impacts=find_impacts(project, observed.tools, outcome))
    return reporting.conclude(project, outcome, style, outputs)


def _repair(source: Source) -> str | None:
    """The `refresh` that goes with the check being run."""
    if source is Source.CONTRACTS:
        return None
    given = click.get_current_context().params
    words = [word for path in given["paths"] for word in ("--from-traces", path)] or ["--live"]
    values = {
        "--since": given["since"] and f"{datetime.fromtimestamp(given['since'], UTC):%FT%T}",
        "--env": given["env"],
        "--config": given["config_path"],
        "--fail-on": given["fail_on"] is Severity.WARNING and given["fail_on"],
    }
    words += ["--allow-writes"] * given["allow_writes"]
    words += [str(word) for flag, value in values.items() if value for word in (flag, value)]
    return shlex.join(["drift", "refresh", *words])


def _notified(url: str, report: Report) -> Report:
    from mockdrift._traffic.outages import Unreachable
    from mockdrift._workflows.notify import notify

    try:
        notify(url, report)
    except Unreachable as failure:
        notes = [*report.notes, f"The webhook was not told: {failure}."]
        return replace(report, notes=notes, undelivered=True)
    return report
