"""The commands that rewrite the project's files: `infer` and `refresh`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._cli import options
from mockdrift._cli.checking import by_calling, in_traces
from mockdrift._cli.exits import Exit
from mockdrift._cli.output import show
from mockdrift._cli.tracing import summarised, workers
from mockdrift._config.loading import load_config
from mockdrift._core.compare.changes import Severity
from mockdrift._reports import writes
from mockdrift._reports.sentences import left_behind
from mockdrift._reports.terminal import pluralize
from mockdrift._store import journal
from mockdrift._store.files import display_path
from mockdrift._workflows.shared.project import Project


@click.command()
@options.from_traces
@options.since
@workers
@click.option(
    "--accept", is_flag=True, help="Also write the contracts that change in a breaking way."
)
@options.config
def infer(
    paths: tuple[str, ...], since: float | None, accept: bool, config_path: Path | None
) -> Exit:
    """Write a contract for each tool.

    Learns from the recordings, and from traces if given. Exits 1 if a contract would change in a
    breaking way, and leaves that contract as it is.
    """
    from mockdrift._workflows.infer import infer

    options.only_with(paths, "--from-traces", {"--since": since})
    config = load_config(config_path)
    project = Project(config)
    project.require_whole()
    seen, traces = summarised(project, paths, since)
    outcomes = infer(
        project, {tool: o.evidence for tool, o in seen.items() if o.evidence}, accept=accept
    )
    unused = project.contracts.files.others([outcome.tool for outcome in outcomes])
    notes = [*traces.advice, *(f"No scenario uses {display_path(path)}." for path in unused)]
    if not outcomes:
        notes.append(f"No recorded calls in {display_path(config.scenarios)}.")
    show(writes.render_inferred(outcomes, traces.passed, notes))
    if any(outcome.state == "refused" for outcome in outcomes):
        return Exit.DRIFT
    return Exit.CLEAN if outcomes else Exit.UNVERIFIED


@click.command()
@options.from_traces
@click.option("--live", is_flag=True, help="Take fresh results from the real tools.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@options.no_redact
@options.allow_writes
@options.since
@workers
@options.tools
@options.scenarios
@options.fail_on
@options.env
@options.config
def refresh(
    *,
    paths: tuple[str, ...],
    live: bool,
    dry_run: bool,
    no_redact: bool,
    allow_writes: bool,
    since: float | None,
    tools: tuple[str, ...],
    scenarios: tuple[str, ...],
    fail_on: Severity,
    env: str | None,
    config_path: Path | None,
) -> Exit:
    """Rewrite stale recordings and their contracts.

    Exits 0 if nothing stale is left (with --dry-run: if nothing is stale), else 1; and 3 if
    nothing could be verified.
    """
    from mockdrift._workflows.refresh import refresh
    from mockdrift._workflows.repair import RefreshOptions

    if live == bool(paths):
        raise click.UsageError("Choose one of --from-traces and --live.")
    options.only_with(live, "--live", {"--allow-writes": allow_writes})
    options.only_with(paths, "--from-traces", {"--since": since})
    now, config = datetime.now(UTC), load_config(config_path, env)
    notes = []
    if not dry_run and (finished := journal.finish(config.root, config.own_folders)):
        notes.append(f"Wrote the last {pluralize(finished, 'file')} of an interrupted refresh.")
    project = Project(config, tools, scenarios)
    project.require_whole()
    if live:
        observed = by_calling(project, now, allow_writes=allow_writes)
    else:
        observed = in_traces(project, paths, since, newest_wins=True)
    notes += [*observed.notes, *left_behind(observed.leftovers, observed.run_id)]
    outcome = refresh(
        project,
        observed.tools,
        RefreshOptions(now.date(), fail_on, dry_run, not no_redact, not live),
    )
    show(writes.render_refreshed(outcome, observed.passed, notes, dry_run=dry_run))
    if outcome.left or (dry_run and outcome.rewrites):
        return Exit.DRIFT
    return Exit.CLEAN if outcome.verified and not observed.leftovers else Exit.UNVERIFIED
