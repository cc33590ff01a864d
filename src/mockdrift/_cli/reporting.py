"""The end that `check` and `gate` share: a report in the formats asked for, and an exit code."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from mockdrift._cli.exits import Exit
from mockdrift._cli.output import show
from mockdrift._config.model import Config
from mockdrift._core.verdict.report import Report, Verdict
from mockdrift._reports.formats import FORMATS, render
from mockdrift._store.files import write
from mockdrift._workflows.shared.project import Project

_Command = TypeVar("_Command", bound=Callable[..., Any])
_EXITS = {Verdict.CLEAN: Exit.CLEAN, Verdict.DRIFT: Exit.DRIFT, Verdict.UNVERIFIED: Exit.UNVERIFIED}


class Output(NamedTuple):
    format: str
    path: Path


def formats(command: _Command) -> _Command:
    """The options `--format` and `--output`."""
    style = click.option(
        "--format", "style", type=click.Choice(list(FORMATS)), default="text", show_default=True
    )
    outputs = click.option(
        "--output",
        "outputs",
        metavar="FORMAT=FILE",
        multiple=True,
        callback=_outputs,
        help="Also write a report to a file.",
    )
    return style(outputs(command))


def refuse_own_folders(config: Config, outputs: Sequence[Output]) -> None:
    folders = [folder.resolve() for folder in config.own_folders]
    for _, path in outputs:
        if path.suffix == ".json" and any(map(path.resolve().is_relative_to, folders)):
            raise click.UsageError(f"--output would put {path} among the scenarios or contracts.")


def conclude(project: Project, report: Report, style: str, outputs: Sequence[Output]) -> Exit:
    if "github" in (style, *(output.format for output in outputs)):
        from mockdrift._workflows.locating import with_lines

        report = with_lines(project, report)
    show(render(style, report))
    for name, path in outputs:
        write(path, click.unstyle(render(name, report)))
    return _EXITS[report.outcome]


def _outputs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[Output]:
    pairs = [entry.partition("=")[::2] for entry in given]
    for name, file in pairs:
        if name not in FORMATS or not file:
            raise click.BadParameter(f"write FORMAT=FILE, with one of {', '.join(FORMATS)}")
    return [Output(name, Path(file)) for name, file in pairs]
