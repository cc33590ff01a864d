"""`drift init`."""

from pathlib import Path

import click

from mockdrift._cli.console import Exit, show
from mockdrift._core.values.json import shorten
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="[module:object... | URL | COMMAND...]", nargs=-1)
@click.option(
    "--header",
    "headers",
    metavar="'NAME: VALUE'",
    multiple=True,
    help="A header for an MCP server's URL. Write a secret as ${VAR}.",
)
def init(words: tuple[str, ...], headers: tuple[str, ...]) -> Exit:
    """Write a first drift.toml.

    It has the tools of the scenarios here; and those of the Python objects, or of the MCP server
    at a URL or started by a command. Where there is a configuration, prints the tables to add.
    """
    from mockdrift._traffic.outages import Unreachable
    from mockdrift._workflows.init import run_init

    try:
        existing, text, effects = run_init(Path.cwd(), words, headers)
    except Unreachable as outage:
        click.echo(inert(f"Could not list the tools: {shorten(outage.reason, 200)}"), err=True)
        return Exit.UNVERIFIED
    if existing:
        click.echo(f"{existing} is left as it is. Add these tables to it:\n", err=True)
        show(paragraphs(map(inert, text.splitlines())))
        return Exit.CLEAN
    width = min(max(map(len, effects), default=0), 40)
    tools = (f"{inert(name).ljust(width)}  {dim(effect)}" for name, effect in effects.items())
    summary = styled(f"Wrote drift.toml with {pluralize(len(effects), 'tool')}.", bold=True)
    step = (
        "confirm each tool's effect" if words else "name each tool's service and confirm its effect"
    )
    show(paragraphs(tools, [summary, f"Next: {step}, then run `drift check --live`."]))
    return Exit.CLEAN
