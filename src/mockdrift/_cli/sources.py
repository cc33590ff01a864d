"""Observing tools, with a progress bar. What a source needs is imported only when it is chosen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from mockdrift._cli.progress import progress_bar
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.project import Project

if TYPE_CHECKING:
    from mockdrift._workflows.traces import Traces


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


def from_calling(
    project: Project,
    now: datetime,
    *,
    allow_writes: bool,
    offline: bool = False,
    save: bool = False,
) -> dict[str, Observation]:
    from mockdrift._workflows.jobs import Live
    from mockdrift._workflows.live import observe

    with progress_bar("Calling tools") as progress:
        return observe(project, Live(now, offline, save, allow_writes, progress))
