"""`drift record`."""

import json
import os
import sys
from contextlib import nullcontext, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._cli import options
from mockdrift._cli.checking import writing
from mockdrift._cli.exits import Exit
from mockdrift._cli.output import show
from mockdrift._cli.tracing import reading
from mockdrift._config.loading import load_config
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import JsonObject
from mockdrift._reports.sentences import left_behind
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled
from mockdrift._reports.text import remarks
from mockdrift._store.files import display_path
from mockdrift._workflows.shared.project import Project

_NEXT = f"Next: {styled('drift infer', bold=True)}"


def _context(_: click.Context, __: click.Parameter, text: str | None) -> JsonObject | None:
    try:
        context = json.loads(text or "{}")
    except (ValueError, RecursionError):
        context = None
    if not isinstance(context, dict):
        raise click.BadParameter("""give a JSON object, such as '{"customer_id": "c-17"}'""")
    return context or None


@click.command()
@click.argument("question", metavar="[INPUT]", required=False)
@click.option("--name", help="The scenario's name; with --from-traces, the start of each name.")
@click.option("--context", metavar="JSON", callback=_context, help="The scenario's context.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag, such as smoke.")
@options.allow_writes
@options.from_traces
@click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, help="The most runs to take."
)
@options.no_redact
@options.since
@options.env
@options.config
def record(
    *,
    question: str | None,
    name: str | None,
    context: JsonObject | None,
    tags: tuple[str, ...],
    allow_writes: bool,
    paths: tuple[str, ...],
    limit: int,
    no_redact: bool,
    since: float | None,
    env: str | None,
    config_path: Path | None,
) -> Exit:
    """Run the agent on INPUT with its real tools, and save a scenario.

    With --from-traces, makes scenarios of traced runs. Never changes a file that exists.
    Exits 3 if there is no run that is fit to keep.
    """
    if (question is None) == (not paths):
        raise click.UsageError("Give either an INPUT and --name, or --from-traces.")
    live = {"--context": context, "--tag": tags, "--allow-writes": allow_writes}
    options.only_with(not paths, "an INPUT", live)
    options.only_with(paths, "--from-traces", {"--since": since})
    project = Project(load_config(config_path, env))
    if paths:
        return _from_traces(project, paths, since, name, limit, redact=not no_redact)
    if not name:
        raise click.UsageError("Give the scenario a --name.")
    draft = Scenario("", (), input=question, tags=tags, context=context)
    return _from_a_run(project, name, draft, allow_writes=allow_writes, redact=not no_redact)


def _from_a_run(
    project: Project, name: str, draft: Scenario, *, allow_writes: bool, redact: bool
) -> Exit:
    from mockdrift._traffic.outages import Unreachable
    from mockdrift._workflows.live.ledger import new_run_id
    from mockdrift._workflows.record import path_for, record

    config, run_id = project.config, new_run_id(datetime.now(UTC))
    config.require_agent("drift record")
    path = path_for(project, name)
    draft, saved = draft._replace(path=os.path.relpath(path, config.root)), None
    with (
        writing(config, run_id) if allow_writes else nullcontext() as ledger,
        redirect_stdout(sys.stderr),
    ):
        try:
            saved, answer = record(project, draft, ledger, redact=redact)
        except Unreachable as trouble:
            click.echo(inert(f"Nothing was saved: {project.redactor.text(trouble.reason)}"))
    left = list(remarks((), left_behind(ledger.left, run_id))) if ledger else []
    if saved:
        facts = {
            "calls": ", ".join(call.tool for call in saved.calls) or "none",
            "answer": answer,
            "must_mention": ", ".join(saved.expected.must_mention) or "nothing yet",
        }
        lines = (f"    {dim(key.ljust(12))}  {inert(value)}" for key, value in facts.items())
        show(
            paragraphs(
                [f"{styled('new', 'green')} {inert(display_path(path))}", *lines], left, [_NEXT]
            )
        )
    elif left:
        show(paragraphs(left))
    return Exit.CLEAN if saved and not left else Exit.UNVERIFIED


def _from_traces(
    project: Project,
    paths: tuple[str, ...],
    since: float | None,
    name: str | None,
    limit: int,
    *,
    redact: bool,
) -> Exit:
    from mockdrift._workflows.record_traces import record_runs

    with reading(paths, since) as traces:
        runs = traces.runs(project.config)
    written, passed, usable = record_runs(project, runs, name=name, limit=limit, redact=redact)
    notes = [f"Left out runs that {cause}: {count:,}" for cause, count in passed.items()]
    tally = f"Wrote {pluralize(len(written), 'scenario')} from {pluralize(len(runs), 'run')}."
    summary = [styled(tally, bold=True), *[_NEXT] * bool(written)]
    files = (f"{styled('new', 'green')} {inert(display_path(path))}" for path in written)
    show(paragraphs(files, remarks(traces.passed, traces.advice + notes), summary))
    return Exit.CLEAN if usable else Exit.UNVERIFIED
