"""The commands that read earlier checks: `gate` and `history`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from mockdrift._cli import options, reporting
from mockdrift._cli.console import Exit, show
from mockdrift._cli.reporting import Output

_reports = click.option(
    "--report",
    "places",
    metavar="FILE",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A JSON report, or a folder of them, to read in place of .drift/runs. Repeatable.",
)


@click.command(epilog=options.examples("gate --live"))
@_reports
@click.option("--live", is_flag=True, help="First check the real tools.")
@options.traces
@options.since
@options.jobs
@options.scheduler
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
    results: Path | None,
    results_only: bool,
    mark_release: str | None,
    style: str,
    outputs: list[Output],
    **given: Any,
) -> Exit:
    """Decide whether to release.

    Passes if every tool has clean, recent evidence from a live or trace check of the files as they
    are now. Exits 1 on drift or a lower pass rate, and 3 on missing, old or mismatched evidence.
    """
    from mockdrift._workflows.gate import judge_results, run_gate

    flags = options.flags_of(given)
    checks = bool(flags.live or flags.traces)
    marks = {"--results-only": results_only, "--mark-release": mark_release}
    options.only_with(results, "--results", marks)
    if results_only and (places or checks or mark_release):
        raise click.UsageError("--results-only reads no evidence, and marks no release.")
    project = reporting.open_project(flags, outputs, for_gate=checks)
    if results_only:
        return reporting.conclude(project, judge_results(project, flags, results), style, outputs)
    report = run_gate(project, flags, places, results, mark_release)
    return reporting.conclude(project, report, style, outputs)


@click.command(epilog=options.examples("history --tool get_order"))
@_reports
@options.tools
@reporting.format_option(["text", "json"])
@options.config
def history(places: tuple[Path, ...], style: str, **given: Any) -> Exit:
    """Show since when each tool drifts.

    Exits 3 if no live or trace check is on record.
    """
    from mockdrift._reports.commands.history import render_json, render_text
    from mockdrift._workflows.gate import read_histories

    found, notes = read_histories(options.flags_of(given), places)
    now = datetime.now(UTC)
    show(render_text(found, notes, now) if style == "text" else render_json(found, notes))
    return Exit.CLEAN if found else Exit.UNVERIFIED
