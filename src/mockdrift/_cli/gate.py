"""The commands that read earlier checks: `gate` and `history`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._cli import options, reporting
from mockdrift._cli.checking import by_calling, in_traces, keep_as_evidence
from mockdrift._cli.exits import Exit
from mockdrift._cli.output import show
from mockdrift._cli.tracing import workers
from mockdrift._config.loading import load_config
from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.history import histories_of
from mockdrift._core.verdict.report import Report, Source, Verdict
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.runs import read_reports

_reports = click.option(
    "--report",
    "places",
    metavar="FILE",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A JSON report, or a folder of them, to read in place of .drift/runs.",
)


@click.command()
@_reports
@click.option("--live", is_flag=True, help="First check the real tools.")
@options.traces
@options.since
@workers
@click.option(
    "--results",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="JUnit XML of the scenarios, whose pass rate must not be below the last release's.",
)
@click.option("--results-only", is_flag=True, help="Judge the pass rate, and not the tools.")
@click.option("--mark-release", metavar="NAME", help="If the gate passes, store the pass rate.")
@options.fail_on
@reporting.formats
@options.env
@options.config
def gate(
    *,
    places: tuple[Path, ...],
    live: bool,
    paths: tuple[str, ...],
    since: float | None,
    results: Path | None,
    results_only: bool,
    mark_release: str | None,
    fail_on: Severity,
    style: str,
    outputs: list[reporting.Output],
    env: str | None,
    config_path: Path | None,
) -> Exit:
    """Decide whether to release.

    Passes if every tool has clean, recent evidence from a live or trace check of the files as they
    are now. Exits 1 on drift or a lower pass rate, and 3 on missing, old or mismatched evidence.
    """
    from mockdrift._workflows import gate

    options.only_with(paths, "--traces", {"--since": since})
    marks = {"--results-only": results_only, "--mark-release": mark_release}
    options.only_with(results, "--results", marks)
    if results_only and (places or live or paths or mark_release):
        raise click.UsageError("--results-only reads no evidence, and marks no release.")
    now, config = datetime.now(UTC), load_config(config_path, env, for_gate=bool(live or paths))
    project = Project(config)
    project.require_whole()
    reporting.refuse_own_folders(config, outputs)
    rate, remarks = gate.pass_rate(project, results)
    if results_only:
        outcome = Report(Source.GATE, None, now, fail_on, [], [], {}, notes=remarks, pass_rate=rate)
        return reporting.conclude(project, outcome, style, outputs)
    runs = read_reports(project, places)
    sources = [in_traces(project, paths, since)] if paths else []
    for observed in [*sources, *([by_calling(project, now)] if live else [])]:
        runs.reports.append(observed.report(project, now, fail_on))
        keep_as_evidence(project, runs.reports[-1])
    outcome = gate.decide(project, runs, now, fail_on, rate, remarks)
    if mark_release and outcome.verdict is Verdict.CLEAN:
        outcome = gate.mark_release(project, mark_release, outcome)
    return reporting.conclude(project, outcome, style, outputs)


@click.command()
@_reports
@options.tools
@click.option(
    "--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@options.config
def history(
    places: tuple[Path, ...], tools: tuple[str, ...], style: str, config_path: Path | None
) -> Exit:
    """Show since when each tool drifts.

    Exits 3 if no live or trace check is on record.
    """
    from mockdrift._reports.history import render_json, render_text

    project = Project(load_config(config_path), tools)
    runs = read_reports(project, places)
    found = [history for history in histories_of(runs.reports) if history.tool in project.chosen]
    notes = runs.refused + ["No live or trace check is on record."] * (not found)
    now = datetime.now(UTC)
    show(render_text(found, notes, now) if style == "text" else render_json(found, notes))
    return Exit.CLEAN if found else Exit.UNVERIFIED
