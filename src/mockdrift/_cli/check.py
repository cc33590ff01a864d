"""`drift check`."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._cli import options
from mockdrift._cli.calling import from_calling
from mockdrift._cli.exits import Exit
from mockdrift._cli.output import show
from mockdrift._cli.tracing import from_traces, workers
from mockdrift._config.loading import load_config
from mockdrift._core.report import Source, Verdict
from mockdrift._core.rules import Severity
from mockdrift._reports.formats import FORMATS, render
from mockdrift._store.files import write
from mockdrift._workflows.check import against_contracts, report
from mockdrift._workflows.project import Project

_EXITS = {Verdict.CLEAN: Exit.CLEAN, Verdict.DRIFT: Exit.DRIFT, Verdict.UNVERIFIED: Exit.UNVERIFIED}


def _outputs(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str, Path]]:
    pairs = [entry.partition("=")[::2] for entry in given]
    for name, file in pairs:
        if name not in FORMATS or not file:
            raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is {' or '.join(FORMATS)}")
    return [(name, Path(file)) for name, file in pairs]


@click.command()
@click.option("--live", is_flag=True, help="Call the real tools with the recorded arguments.")
@click.option("--offline", is_flag=True, help="Run the tools on the answers saved in fixtures/.")
@click.option(
    "--traces",
    "paths",
    metavar="PATH",
    multiple=True,
    help="Judge traced calls: a file, folder, glob, s3:// URL, or -.",
)
@click.option("--save-offline", is_flag=True, help="Keep the raw live answers in fixtures/.")
@options.allow_writes
@options.since
@workers
@options.tools
@options.scenarios
@options.fail_on
@click.option(
    "--format", "style", type=click.Choice(list(FORMATS)), default="text", show_default=True
)
@click.option(
    "--output",
    "outputs",
    metavar="FORMAT=FILE",
    multiple=True,
    callback=_outputs,
    help="Also write a report to a file.",
)
@options.env
@options.config
def check(
    *,
    live: bool,
    offline: bool,
    paths: tuple[str, ...],
    save_offline: bool,
    allow_writes: bool,
    since: float | None,
    tools: tuple[str, ...],
    scenarios: tuple[str, ...],
    fail_on: Severity,
    style: str,
    outputs: list[tuple[str, Path]],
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
    now = datetime.now(UTC)
    project = Project(load_config(config_path, env), tools, scenarios)
    for _, path in outputs:
        folders = (project.config.scenarios, project.config.contracts)
        if path.suffix == ".json" and any(
            path.resolve().is_relative_to(f.resolve()) for f in folders
        ):
            raise click.UsageError(f"--output would put {path} among the scenarios or contracts.")
    repair = ["drift", "refresh"]
    if paths:
        observed, traces = from_traces(project, paths, since)
        outcome = report(project, Source.TRACES, observed, now, fail_on)
        outcome = replace(
            outcome, skipped_records=traces.passed, notes=[*outcome.notes, *traces.advice]
        )
        repair += [word for path in paths for word in ("--from-traces", path)]
        repair += (
            ["--since", f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%S}"] if since else []
        )
    elif live or offline:
        observed = from_calling(
            project, now, offline=offline, save=save_offline, allow_writes=allow_writes
        )
        outcome = report(project, Source.LIVE if live else Source.OFFLINE, observed, now, fail_on)
        repair += ["--live", *["--allow-writes"] * allow_writes]
    else:
        outcome = report(project, Source.CONTRACTS, against_contracts(project), now, fail_on)
    given = {
        "--env": env,
        "--config": config_path,
        "--fail-on": fail_on is Severity.WARNING and fail_on,
    }
    repair += [str(word) for flag, value in given.items() if value for word in (flag, value)]
    outcome = replace(outcome, repair=shlex.join(repair))
    show(render(style, outcome))
    for name, path in outputs:
        write(path, click.unstyle(render(name, outcome)))
    return _EXITS[outcome.outcome]
