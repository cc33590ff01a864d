"""The `drift` command, and the smallest of its subcommands."""

import json
import sys
from typing import Any

import click

from mockdrift._cli import options
from mockdrift._cli.check import check
from mockdrift._cli.console import Exit, show
from mockdrift._cli.coverage import coverage
from mockdrift._cli.demo import demo
from mockdrift._cli.gate import gate, history
from mockdrift._cli.init import init
from mockdrift._cli.record import record
from mockdrift._cli.schedule import schedule
from mockdrift._cli.serve import serve
from mockdrift._cli.writing import infer, refresh
from mockdrift._core.compare.rules import RULES
from mockdrift._reports.commands import rules
from mockdrift._reports.sentences import left_behind
from mockdrift._reports.terminal import inert, paragraphs
from mockdrift._reports.text import remarks
from mockdrift._store.formats import suggest
from mockdrift.errors import MockdriftError


@click.command(epilog=options.examples("explain field-renamed"))
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Say what a rule means, or list the rules."""
    if rule is not None and rule not in RULES:
        raise MockdriftError(f"no rule is named '{rule}'", next_step=suggest(rule, list(RULES)))
    show(rules.page(RULES[rule]) if rule else rules.listing())


@click.command(epilog=options.examples("calls traces/"))
@click.argument("traces", metavar="PATH...", nargs=-1, required=True)
@options.since
@options.config
def calls(**given: Any) -> Exit:
    """Print the calls in traces as JSON Lines, unredacted.

    Exits 3 if there are none.
    """
    from mockdrift._workflows.traces.observe import NO_CALLS, Traces

    flags, found = options.flags_of(given), False
    for call in (traces := Traces(flags.config(), flags)).calls():
        sys.stdout.write(json.dumps(call.to_json()) + "\n")
        found = True
    sys.stdout.flush()
    notes = traces.advice if found else [*traces.advice, NO_CALLS]
    for line in remarks(traces.skipped_records, notes):
        click.echo(line, err=True)
    return Exit.CLEAN if found else Exit.UNVERIFIED


@click.command(epilog=options.examples("cleanup"))
@click.option("--run-id", metavar="ID", help="Only this run. Default: all that left something.")
@options.env
@options.config
def cleanup(run_id: str | None, **given: Any) -> Exit:
    """Remove what the writes of a killed run made.

    Exits 3 if something is left.
    """
    from mockdrift._workflows.live.cleanup import clean_up

    flags = options.flags_of(given)
    outcomes = clean_up(flags.config(), run_id)
    lines: list[str] = []
    for run, left in outcomes.items():
        done = f"Nothing of {run} is left."
        lines += map(inert, left_behind(left, run, flags.env, flags.config_flag) or [done])
    show(paragraphs(lines or ["No run has left anything."]))
    return Exit.UNVERIFIED if any(outcomes.values()) else Exit.CLEAN


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=[
        *(demo, init, record, infer, check, refresh, coverage, serve),
        *(gate, schedule, history, cleanup, calls, explain),
    ],
    epilog="""\b
Start with one of these, and follow each `Next:` line:
  drift demo                           to see it work
  drift init my_agent:agent            from an agent
  drift init npx -y some-mcp-server    from an MCP server
  drift record --from-traces traces/   from production's traces""",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="mockdrift", prog_name="mockdrift")
def drift() -> None:
    """Find the recorded tool results in your agent's tests that no longer match the real tools."""
