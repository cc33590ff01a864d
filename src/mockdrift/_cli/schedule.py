"""`drift schedule`."""

from pathlib import Path
from typing import Any

import click

from mockdrift._cli import options
from mockdrift._cli.console import show
from mockdrift._config.loading import load_config
from mockdrift._reports.terminal import dim, inert, paragraphs, styled
from mockdrift._store.files import show_path


def _one_line(_: click.Context, __: click.Parameter, command: str | None) -> str | None:
    if command and not command.isprintable():
        raise click.BadParameter("write it on one line, or call a script")
    return command


@click.command(epilog=options.examples("schedule github --write"))
@click.argument("system", type=click.Choice(["github", "gitlab", "azure", "cron"]))
@click.option("--write", is_flag=True, help="Put each job in its file.")
@click.option("--force", is_flag=True, help="Also replace the files that differ.")
@click.option(
    "--install",
    metavar="COMMAND",
    callback=_one_line,
    help="What installs the project and mockdrift. Default: as its manifests say.",
)
@click.option(
    "--wrap",
    metavar="COMMAND",
    callback=_one_line,
    help="Run the weekly check and refresh under this, such as 'doppler run --'.",
)
@options.repeatable(
    "--secret", "secrets", "NAME", "Also pass on this variable, such as a model's key."
)
@click.option(
    "--aws-role", metavar="ARN", help="In GitHub, assume this by OIDC, and store no keys."
)
@options.repeatable(
    "--traces", "traces", "PATH", "Judge the last 7 days of these, and call no tool."
)
@options.allow_writes
@options.config
def schedule(system: str, write: bool, force: bool, config_path: Path | None, **given: Any) -> None:
    """Print the CI jobs, or write their files.

    They are the weekly check, the pull request check, the release gate and, with an agent, a
    nightly run. What is left to set up goes to standard error.
    """
    from mockdrift._workflows.schedule.files import render_files, render_setup, save
    from mockdrift._workflows.schedule.plan import Choices, plan

    choices = Choices(**given)
    options.only_with(write, "--write", {"--force": force})
    options.only_with(system != "cron", "github, gitlab or azure", {"--install": choices.install})
    options.only_with(system == "github", "github", {"--aws-role": choices.aws_role})
    writes = {"--allow-writes": choices.allow_writes}
    options.only_with(not choices.traces, "live checks, not --traces", writes)
    if "-" in choices.traces:
        raise click.UsageError("A scheduled job has no standard input. Give --traces a path.")
    jobs = plan(load_config(config_path, for_gate=True), choices)
    texts = render_files(system, jobs)
    if write:
        show(paragraphs(_saved(*file) for file in save(jobs.top, texts, force=force).items()))
    elif system == "cron":
        show("".join(texts.values()))
    else:
        show("".join(f"--- # {path}\n{text}" for path, text in texts.items()))
    click.echo("\n".join(["", *map(inert, render_setup(system, jobs))]), err=True)


def _saved(path: Path, changed: bool) -> str:
    return f"{styled('wrote', 'green') if changed else dim('unchanged')} {inert(show_path(path))}"
