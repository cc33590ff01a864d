"""`drift check`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mockdrift._cli import options, reporting
from mockdrift._cli.console import Exit
from mockdrift._cli.reporting import Output
from mockdrift._config.variables import is_url
from mockdrift._workflows.check import run_check


@click.command(
    epilog=options.examples(
        "check --live --tool get_order",
        "check --traces traces/ --since 7d --output html=drift.html",
    )
)
@click.option("--live", is_flag=True, help="Call the real tools with the recorded arguments.")
@click.option("--offline", is_flag=True, help="Run the tools on the answers saved in fixtures/.")
@options.traces
@click.option("--save-offline", is_flag=True, help="Keep the raw live answers in fixtures/.")
@options.allow_writes
@click.option(
    "--impact", is_flag=True, help="Run the agent on each stale scenario's fresh results."
)
@options.since
@options.jobs
@options.scheduler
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
    impact: bool,
    baseline: Path | None,
    notify: str | None,
    style: str,
    outputs: list[Output],
    **given: Any,
) -> Exit:
    """Name the scenarios that are stale.

    With no source given, holds the recordings against the committed contracts.
    Exits 0 if checked and clean, 1 on drift, 2 on bad input, and 3 if it could not verify.
    """
    flags = options.flags_of(given)
    calls = flags.live or flags.offline
    if flags.live + flags.offline + bool(flags.traces) > 1:
        raise click.UsageError("Choose one of --live, --offline and --traces.")
    options.only_with(flags.live, "--live", {"--save-offline": flags.save_offline})
    options.only_with(calls, "--live or --offline", {"--allow-writes": flags.allow_writes})
    options.only_with(calls or flags.traces, "--live, --offline or --traces", {"--impact": impact})
    if notify and not is_url(notify):
        raise click.UsageError("--notify takes an http:// or https:// URL.")
    project = reporting.open_project(flags, outputs)
    has_page = "html" in (style, *(output.format for output in outputs))
    flags = replace(flags, coverage=has_page)
    report = run_check(project, flags, baseline, notify, impact=impact, with_past=has_page)
    return reporting.conclude(project, report, style, outputs)
