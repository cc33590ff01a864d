"""Reading traces, with a progress bar. The readers are imported only when they are needed."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from mockdrift._cli.options import only_with
from mockdrift._cli.progress import progress_bar
from mockdrift._workflows.shared.evaluate import Observation
from mockdrift._workflows.shared.project import Project

if TYPE_CHECKING:
    from mockdrift._workflows.traces.observe import Traces

_Command = TypeVar("_Command", bound=Callable[..., Any])
_WHERE = "mockdrift.where"


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        context.meta.setdefault(_WHERE, {})[option.name] = value


_jobs = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 512),
    expose_value=False,
    callback=_remember,
    help="Read traces in N processes. Default: one per processor, if the traces are large.",
)
_scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    expose_value=False,
    callback=_remember,
    help="Read traces on the Dask cluster with this scheduler.",
)


def workers(command: _Command) -> _Command:
    """Adds --jobs and --scheduler to a command that takes its traces as `paths`."""

    @wraps(command)
    def checked(*args: Any, **options: Any) -> Any:
        given = {f"--{name}": True for name in _where()}
        only_with(options["paths"], "a trace PATH", dict(given))
        if len(given) > 1:
            raise click.UsageError("Choose one of --jobs and --scheduler.")
        return command(*args, **options)

    return cast(_Command, _jobs(_scheduler(checked)))


def _where() -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    return dict(context.meta.get(_WHERE, {})) if context else {}


@contextmanager
def reading(paths: Sequence[str], since: float | None) -> Iterator["Traces"]:
    from mockdrift._workflows.traces.gathering import Parallelism
    from mockdrift._workflows.traces.observe import Traces

    # Decoded JSON has no cycles, and looking for them after each 700 objects takes half the time.
    gc.set_threshold(200_000)
    gc.freeze()
    with progress_bar("Reading traces", in_bytes=True) as progress:
        yield Traces(paths, since, progress, Parallelism(**_where()))


def from_traces(
    project: Project, paths: Sequence[str], since: float | None, *, newest_wins: bool = False
) -> tuple[dict[str, Observation], "Traces"]:
    from mockdrift._workflows.traces.observe import observe_traces

    with reading(paths, since) as traces:
        return observe_traces(project, traces, newest_wins=newest_wins), traces


def summarised(
    project: Project, paths: Sequence[str], since: float | None
) -> tuple[dict[str, Observation], "Traces"]:
    """What the traces show of every tool, recorded or not."""
    from mockdrift._workflows.traces.observe import summarise

    with reading(paths, since) as traces:
        return summarise(project, traces) if paths else {}, traces
