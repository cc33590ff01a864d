"""Reading traces, with a progress bar. The readers are imported only when they are needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from mockdrift._cli.progress import progress_bar
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.project import Project

if TYPE_CHECKING:
    from mockdrift._workflows.traces import Traces

_Command = TypeVar("_Command", bound=Callable[..., Any])


def workers(command: _Command) -> _Command:
    """Marks the commands that summarise traces."""
    return command


@contextmanager
def reading(paths: Sequence[str], since: float | None) -> Iterator["Traces"]:
    from mockdrift._workflows.traces import Traces

    with progress_bar("Reading traces", in_bytes=True) as progress:
        yield Traces(paths, since, progress)


def from_traces(
    project: Project, paths: Sequence[str], since: float | None, *, newest_wins: bool = False
) -> tuple[dict[str, Observation], "Traces"]:
    from mockdrift._workflows.traces import observe

    with reading(paths, since) as traces:
        return observe(project, traces, newest_wins=newest_wins), traces


def summarised(
    project: Project, paths: Sequence[str], since: float | None
) -> tuple[dict[str, Observation], "Traces"]:
    """What the traces show of every tool, recorded or not."""
    from mockdrift._workflows.traces import summarise

    with reading(paths, since) as traces:
        return summarise(project, traces.calls(project.config), None) if paths else {}, traces
