"""`drift init`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit, show
from mockdrift._core.values.json import shorten
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled

if TYPE_CHECKING:
    from mockdrift._workflows.init.drafting import Draft

_RECORD = '`drift record "A question for the agent" --name first`'


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=options.examples(
        "init my_agent:agent", "init my_agent:TOOLS", "init mcp-server-time --local-timezone UTC"
    ),
)
@click.argument("words", metavar="[module:object... | URL | FILE | COMMAND...]", nargs=-1)
@options.repeatable(
    "--header",
    "headers",
    "'NAME: VALUE'",
    "A header for an MCP server's URL. Write a secret as ${VAR}.",
)
def init(words: tuple[str, ...], headers: tuple[str, ...]) -> Exit:
    """Write a first drift.toml.

    Name an agent or its Python tools as module:object, or an MCP server by its command or URL, or
    several by a file such as .mcp.json. With no name, lists the tools of the scenarios here. Calls
    no tool and no model. If there is a configuration, prints the tables to add.
    """
    from mockdrift._traffic.outages import Unreachable
    from mockdrift._workflows.init.drafting import run_init

    try:
        existing, draft = run_init(Path.cwd(), words, headers)
    except Unreachable as outage:
        click.echo(inert(f"Could not list the tools: {shorten(outage.reason, 200)}"), err=True)
        return Exit.UNVERIFIED
    if existing:
        click.echo(f"{existing} is left as it is. Add these tables to it:\n", err=True)
        show(paragraphs(map(inert, draft.text.splitlines())))
        for note in [*_about_servers(draft), f"Next: add them, and {_next_step(draft, True)}."]:
            click.echo(inert(note), err=True)
        return Exit.CLEAN
    effects = draft.effects
    width = min(max(map(len, effects), default=0), 40)
    tools = (f"{inert(name).ljust(width)}  {dim(effect)}" for name, effect in effects.items())
    summary = styled(f"Wrote drift.toml with {pluralize(len(effects), 'tool')}.", bold=True)
    notes = [*map(inert, _about_servers(draft)), *_notes(draft)]
    show(paragraphs(tools, notes, [summary, f"Next: {_next_step(draft, bool(words))}."]))
    return Exit.CLEAN


def _about_servers(draft: "Draft") -> Iterator[str]:
    if draft.agent and draft.agent.imports_mcp and not draft.agent.servers:
        yield "Found no MCP server that the agent opens before it asks its model. To check one,"
        yield "add the tables that `drift init <its command or URL>` prints."
    for service, _, trouble in draft.servers:
        if trouble:
            yield f"Complete [services.{service.name}] for `check --live`: {shorten(trouble, 200)}"


def _notes(draft: "Draft") -> Iterator[str]:
    if not (agent := draft.agent):
        return
    if not agent.seam and (agent.unfound or not draft.effects):
        lack = f"no function for {', '.join(agent.unfound)}" if agent.unfound else "no tools"
        yield inert(f"Found {lack} in {agent.run}. A tool that is not listed runs for real.")
        yield 'List any under [services.app], as in tools = ["module:get_order"]; or name the'
        yield 'function that calls them all under [agent], as in seam = "module:call_tool".'
    if draft.effects:
        yield 'To confirm that a tool only reads, give it the line `effect = "read"` in drift.toml.'
        yield "`drift record` stops at a tool that may write, unless you give --allow-writes."


def _next_step(draft: "Draft", has_service: bool) -> str:
    if draft.servers and not draft.agent:
        return "run `drift infer --live` to pin what the server offers, then `drift check --live`"
    if draft.has_scenarios:
        step = "confirm each tool's" if has_service else "name each tool's service and confirm its"
        return f"{step} effect, then run `drift check --live`"
    if draft.agent:
        return f"run {_RECORD}, then `pytest`"
    if not has_service:
        return "give `drift init` your agent or MCP server, as `drift init --help` shows"
    return f"fill in [agent] and confirm each tool's effect, then run {_RECORD}"
