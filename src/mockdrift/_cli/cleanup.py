"""`drift cleanup`."""

from pathlib import Path

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit, show
from mockdrift._config.loading import load_config
from mockdrift._reports.sentences import left_behind
from mockdrift._reports.terminal import inert, paragraphs


@click.command()
@click.option("--run-id", metavar="ID", help="Only this run. Default: all that left something.")
@options.env
@options.config
def cleanup(run_id: str | None, env: str | None, config_path: Path | None) -> Exit:
    """Remove what the writes of a killed run made.

    Exits 3 if something is left.
    """
    from mockdrift._workflows.live.cleanup import clean_up

    outcomes = clean_up(load_config(config_path, env), run_id)
    lines: list[str] = []
    for run, left in outcomes.items():
        done = f"Nothing of {run} is left."
        lines += map(inert, left_behind(left, run) or [done])
    show(paragraphs(lines or ["No run has left anything."]))
    return Exit.UNVERIFIED if any(outcomes.values()) else Exit.CLEAN
