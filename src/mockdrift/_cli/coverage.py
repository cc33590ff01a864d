"""`drift coverage`."""

import math
from dataclasses import replace
from typing import Any

import click

from mockdrift._cli import options, reporting
from mockdrift._cli.console import Exit
from mockdrift._cli.reporting import Output
from mockdrift._core.verdict.results import CoverageReport
from mockdrift._reports.coverage import render_json, render_text


def _render_html(report: CoverageReport) -> str:
    from mockdrift._reports.html import render_coverage

    return render_coverage(report)


_FORMATS = {"text": render_text, "json": render_json, "html": _render_html}


@click.command(epilog=options.examples("coverage --traces traces/ --fail-under 80"))
@options.traces
@click.option(
    "--fail-under",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    help="Exit 1 if fewer of the calls are covered.",
)
@options.since
@options.jobs
@options.scheduler
@options.tools
@reporting.formats_of(_FORMATS)
@options.config
def coverage(fail_under: float | None, style: str, outputs: list[Output], **given: Any) -> Exit:
    """Say what production sees and no scenario holds.

    That is a tool, a type of error, a variant, a null, an absent field or an empty list.
    Exits 3 if the traces hold no calls.
    """
    from mockdrift._workflows.coverage import run_coverage

    if not given["traces"]:
        raise click.UsageError("Give --traces PATH.")
    if math.isnan(fail_under or 0):
        raise click.UsageError("--fail-under takes a number.")
    flags = options.flags_of(given)
    project = reporting.open_project(replace(flags, tools=()), outputs)
    report = run_coverage(project, flags, fail_under)
    return reporting.emit(lambda name: _FORMATS[name](report), style, outputs, report.verdict)
