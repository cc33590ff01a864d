"""The end that reporting commands share: the formats that were asked for, and an exit code."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from mockdrift._cli.console import Exit, show
from mockdrift._cli.options import Command
from mockdrift._core.verdict.report import Report, Verdict
from mockdrift._reports.formats import FORMATS, render
from mockdrift._store.atomic import remove_scratch_files
from mockdrift._store.files import write
from mockdrift._workflows.check import with_lines
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project

_EXITS = {Verdict.CLEAN: Exit.CLEAN, Verdict.DRIFT: Exit.DRIFT, Verdict.UNVERIFIED: Exit.UNVERIFIED}


class Output(NamedTuple):
    format: str
    path: Path


def format_option(names: Collection[str]) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "style",
        type=click.Choice(list(names)),
        default="text",
        show_default=True,
        help="The report on standard output.",
    )


def formats_of(names: Collection[str]) -> Callable[[Command], Command]:
    """The options `--format` and `--output`."""
    outputs = click.option(
        "--output",
        "outputs",
        metavar="FORMAT=FILE",
        multiple=True,
        callback=lambda _, __, given: _outputs(given, names),
        help="Also write a report to a file. Repeatable.",
    )
    return lambda command: format_option(names)(outputs(command))


formats = formats_of(FORMATS)


def open_project(flags: Flags, outputs: Sequence[Output], *, for_gate: bool = False) -> Project:
    project = Project(flags.config(for_gate=for_gate), flags.tools, flags.scenarios)
    project.recover()
    folders = [project.config.scenarios.resolve(), project.config.contracts.resolve()]
    remove_scratch_files(path.parent for _, path in outputs)
    for _, path in outputs:
        if path.suffix == ".json" and any(map(path.resolve().is_relative_to, folders)):
            raise click.UsageError(f"--output would put {path} among the scenarios or contracts.")
    return project


def conclude(project: Project, report: Report, style: str, outputs: Sequence[Output]) -> Exit:
    if "github" in (style, *(output.format for output in outputs)):
        report = with_lines(project, report)
    return emit(lambda name: render(name, report), style, outputs, report.outcome)


def emit(
    as_format: Callable[[str], str], style: str, outputs: Sequence[Output], outcome: Verdict
) -> Exit:
    show(as_format(style))
    for name, path in outputs:
        write(path, click.unstyle(as_format(name)))
    return _EXITS[outcome]


def _outputs(given: tuple[str, ...], names: Collection[str]) -> list[Output]:
    pairs = [entry.partition("=")[::2] for entry in given]
    for name, file in pairs:
        if name not in names or not file:
            raise click.BadParameter(f"write FORMAT=FILE, with one of {', '.join(names)}")
    return [Output(name, Path(file)) for name, file in pairs]
