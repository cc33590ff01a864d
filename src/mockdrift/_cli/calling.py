"""Calling tools, with a progress bar. The transports are imported only when they are needed."""

from datetime import datetime

from mockdrift._cli.progress import progress_bar
from mockdrift._workflows.assessing import Observation
from mockdrift._workflows.project import Project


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
