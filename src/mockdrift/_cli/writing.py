"""The commands that rewrite the project's files: `infer` and `refresh`."""

from typing import Any

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit, show
from mockdrift._reports.commands import writes


@click.command(epilog=options.examples("infer --from-traces traces/"))
@click.option("--live", is_flag=True, help="Also pin what the MCP servers offer. Calls no tool.")
@options.from_traces
@options.since
@options.jobs
@options.scheduler
@click.option(
    "--accept", is_flag=True, help="Also write the contracts that change in a breaking way."
)
@options.env
@options.config
def infer(accept: bool, **given: Any) -> Exit:
    """Write a contract for each tool.

    Learns from the recordings, and from traces if given. Exits 1 if a contract would change in a
    breaking way, and leaves that contract as it is; else 3 if a server could not be asked.
    """
    from mockdrift._workflows.infer import run_infer

    flags = options.flags_of(given, "--from-traces")
    options.only_with(flags.live, "--live", {"--env": flags.env})
    inference = run_infer(flags, accept=accept)
    show(writes.render_inferred(inference))
    if any(contract.state == "refused" for contract in inference.contracts):
        return Exit.DRIFT
    return Exit.CLEAN if inference.contracts and not inference.gaps else Exit.UNVERIFIED


@click.command(epilog=options.examples("refresh --live --dry-run"))
@options.from_traces
@click.option("--live", is_flag=True, help="Take fresh results from the real tools.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option(
    "--accept",
    is_flag=True,
    help="Also record errors and empty results, write guesses, and pin breaking changes.",
)
@options.no_redact
@options.allow_writes
@options.since
@options.jobs
@options.scheduler
@options.tools
@options.scenarios
@options.fail_on
@options.env
@options.config
def refresh(dry_run: bool, accept: bool, **given: Any) -> Exit:
    """Rewrite stale recordings and their contracts.

    Exits 1 if something stale is left (with --dry-run: if something is stale), else 3 if a tool
    had an outage or is otherwise unverified, else 0.
    """
    from mockdrift._workflows.refresh import run_refresh

    flags = options.flags_of(given, "--from-traces")
    if flags.live == bool(flags.traces):
        raise click.UsageError("Choose one of --from-traces and --live.")
    options.only_with(flags.live, "--live", {"--allow-writes": flags.allow_writes})
    outcome = run_refresh(flags, dry_run=dry_run, accept=accept)
    show(writes.render_refreshed(outcome, dry_run=dry_run))
    if outcome.left or (dry_run and (outcome.rewrites or outcome.repinned)):
        return Exit.DRIFT
    return Exit.CLEAN if outcome.is_verified else Exit.UNVERIFIED
