"""`drift record`."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit, show
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import JsonObject
from mockdrift._core.verdict.results import Rerecorded
from mockdrift._reports.commands.rerecorded import rerecorded_lines, rerecorded_summary
from mockdrift._reports.coverage import gap_words
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled
from mockdrift._reports.text import remarks
from mockdrift._store.files import show_path
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project

_NEXT = f"Next: {styled('drift infer', bold=True)}"
_REPLAY = (
    f"Next: {styled('pytest', bold=True)} to replay it, and {styled('drift infer', bold=True)}"
)


def _context(_: click.Context, __: click.Parameter, text: str | None) -> JsonObject | None:
    try:
        context = json.loads(text or "{}")
    except (ValueError, RecursionError):
        context = None
    if not isinstance(context, dict):
        raise click.BadParameter("""give a JSON object, such as '{"customer_id": "c-17"}'""")
    return context or None


@click.command(
    epilog=options.examples(
        'record "Where is order 1001?" --name tracking',
        "record --again",
        "record --from-traces traces/",
    )
)
@click.argument("words", metavar="[INPUT | SCENARIO...]", nargs=-1)
@click.option(
    "--name",
    metavar="NAME",
    help="The scenario's name; with --from-traces, the start of each name.",
)
@click.option(
    "--context",
    metavar="JSON",
    callback=_context,
    help="What the tools get besides arguments, such as the signed-in user.",
)
@options.repeatable("--tag", "tags", "TAG", "A tag, such as smoke.")
@click.option("--no-model", is_flag=True, help="Leave out the model's turns.")
@click.option("--again", is_flag=True, help="Run the real model on scenarios' recorded results.")
@click.option("--accept", is_flag=True, help="With --again, save what is no longer as expected.")
@options.allow_writes
@options.from_traces
@click.option(
    "--gaps", is_flag=True, help="With --from-traces, only runs that close a coverage gap."
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    help="With --from-traces, the most runs to take.",
)
@options.no_redact
@options.since
@options.env
@options.config
def record(
    words: tuple[str, ...],
    name: str | None,
    context: JsonObject | None,
    tags: tuple[str, ...],
    limit: int,
    *,
    no_model: bool,
    gaps: bool,
    again: bool,
    accept: bool,
    **given: Any,
) -> Exit:
    """Save a run of the agent as a scenario.

    Runs the agent on INPUT with its real model and tools, or takes the runs in traces. With
    --again, renews the model's turns in the named scenarios, or else where they are missing or out
    of date, and exits 1 if the agent no longer does what is expected. After an outage or a crash it
    saves nothing and exits 3. It also exits 3 if a write is left behind.
    """
    from mockdrift._workflows.record import record_agent

    flags = options.flags_of(given, "--from-traces")
    options.only_with(again, "--again", {"--accept": accept})
    options.only_with(flags.traces, "--from-traces", {"--gaps": gaps})
    if again:
        new: dict[str, object] = {
            "--name": name,
            "--context": context,
            "--tag": tags,
            "--no-model": no_model,
        }
        new |= {"--from-traces": flags.traces, "--no-redact": flags.no_redact}
        options.only_with(False, "a new scenario", new)
        return _again(replace(flags, scenarios=words), accept)
    if words[1:]:
        raise click.UsageError("Put the INPUT in quotes.")
    question = words[0] if words else None
    if (question is None) == (not flags.traces):
        raise click.UsageError("Give either an INPUT and --name, or --from-traces.")
    live = {"--context": context, "--tag": tags, "--allow-writes": flags.allow_writes}
    options.only_with(not flags.traces, "an INPUT", live)
    project = Project(flags.config())
    if flags.traces:
        return _from_traces(project, flags, name, limit, gaps)
    if not name:
        raise click.UsageError("Give the scenario a --name.")
    draft = Scenario("", (), input=question, tags=tags, context=context)
    with redirect_stdout(sys.stderr):
        saved, answer, left = record_agent(project, flags, name, draft, with_turns=not no_model)
    lines = [_new(project.config.root / saved.path), *_facts(saved, answer)] if saved else []
    if left:
        alarm = styled("This run's writes were not all undone.", "red", bold=True)
        show(paragraphs(lines, [alarm, *remarks((), left)]))
    elif saved:
        show(paragraphs(lines, [_REPLAY if saved.surroundings.turns else _NEXT]))
    return Exit.CLEAN if saved and not left else Exit.UNVERIFIED


def _from_traces(project: Project, flags: Flags, name: str | None, limit: int, gaps: bool) -> Exit:
    from mockdrift._workflows.traces.recording import record_gaps, record_traces

    job = record_gaps if gaps else record_traces
    written, runs, usable, skipped, notes = job(project, flags, name, limit)
    lines = []
    for path, closed in written.items():
        lines += [_new(path), *(dim(f"    {gap.tool}: {gap_words(gap)}") for gap in closed)]
    tally = f"Wrote {pluralize(len(written), 'scenario')} from {pluralize(runs, 'run')}."
    # A contract that has not seen the null or the error takes it for a breach.
    infer = flags.command("infer", *(["--accept"] if gaps else flags.trace_words))
    step = f"Next: {styled(infer, bold=True)}"
    summary = [styled(tally, bold=True), *[step] * bool(written)]
    show(paragraphs(lines, remarks(skipped, notes), summary))
    return Exit.CLEAN if usable else Exit.UNVERIFIED


def _again(flags: Flags, accept: bool) -> Exit:
    from mockdrift._workflows.agent.again import record_again

    done: list[Rerecorded] = []
    output = sys.stdout

    def tell(outcome: Rerecorded) -> None:
        done.append(outcome)
        with redirect_stdout(output):
            show(paragraphs(rerecorded_lines(outcome)))

    with redirect_stdout(sys.stderr):
        left = record_again(
            Project(flags.config(), (), flags.scenarios), flags, tell, accept=accept
        )
    show("\n" * bool(done) + paragraphs(remarks((), left), rerecorded_summary(done)))
    if any(each.has_changed and not each.turns for each in done):
        return Exit.DRIFT
    return Exit.UNVERIFIED if left or any(each.trouble for each in done) else Exit.CLEAN


def _new(path: Path) -> str:
    return f"{styled('new', 'green')} {inert(show_path(path))}"


def _facts(saved: Scenario, answer: str) -> list[str]:
    facts = {
        "calls": ", ".join(call.tool for call in saved.calls) or "none",
        "answer": answer,
        **({"model": pluralize(turns, "turn")} if (turns := len(saved.surroundings.turns)) else {}),
        "must_mention": ", ".join(saved.expected.must_mention) or "nothing yet",
    }
    return [f"    {dim(key.ljust(12))}  {inert(value)}" for key, value in facts.items()]
