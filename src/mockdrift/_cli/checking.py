"""Holding the recordings against a source, for `check`, `gate` and `refresh`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

import click

from mockdrift._cli.progress import progress_bar
from mockdrift._cli.tracing import from_traces
from mockdrift._config.model import Config
from mockdrift._core.compare.changes import Severity
from mockdrift._core.verdict.report import Report, SkippedRecords, Source
from mockdrift._reports.terminal import inert
from mockdrift._workflows.check import build_report
from mockdrift._workflows.shared.evaluate import Observation
from mockdrift._workflows.shared.project import Project
from mockdrift.errors import InputError

if TYPE_CHECKING:
    from mockdrift._workflows.live.ledger import Ledger


@dataclass(frozen=True)
class Observed:
    """What a source showed of the tools, and what it has to add."""

    source: Source
    tools: dict[str, Observation]
    passed: Sequence[SkippedRecords] = ()
    notes: list[str] = field(default_factory=list)
    run_id: str | None = None
    leftovers: Sequence[str] = ()

    def report(self, project: Project, now: datetime, fail_on: Severity) -> Report:
        judged = build_report(project, self.source, self.tools, now, fail_on)
        return replace(
            judged,
            skipped_records=self.passed,
            notes=[*judged.notes, *self.notes],
            run_id=self.run_id,
            leftovers=self.leftovers,
        )


def in_traces(
    project: Project, paths: Sequence[str], since: float | None, *, newest_wins: bool = False
) -> Observed:
    tools, traces = from_traces(project, paths, since, newest_wins=newest_wins)
    return Observed(Source.TRACES, tools, traces.passed, traces.advice)


def by_calling(
    project: Project,
    now: datetime,
    *,
    allow_writes: bool = False,
    offline: bool = False,
    save: bool = False,
) -> Observed:
    from mockdrift._workflows.live.ledger import new_run_id
    from mockdrift._workflows.live.observe import observe_live
    from mockdrift._workflows.live.planning import LiveOptions

    run_id, writes = new_run_id(now), allow_writes and not offline
    with (
        writing(project.config, run_id) if writes else nullcontext() as ledger,
        progress_bar("Calling tools") as progress,
    ):
        tools = observe_live(
            project, LiveOptions(now, offline, save, allow_writes, progress, run_id, ledger)
        )
    observed = Observed(Source.OFFLINE if offline else Source.LIVE, tools)
    return replace(observed, run_id=run_id, leftovers=ledger.left) if ledger else observed


@contextmanager
def writing(config: Config, run_id: str) -> Iterator["Ledger"]:
    """A ledger for a run that may write. Its id is told first, in case the run is killed."""
    from mockdrift._workflows.live.cleanup import cleaning_up

    if any(tool.cleanup for tool in config.tools.values()):
        click.echo(f"If this run is killed: drift cleanup --run-id {run_id}", err=True)
    ledger = None
    try:
        with cleaning_up(config, run_id) as ledger:
            yield ledger
    except BaseException:  # No report will say it.
        for words in ledger.left if ledger else ():
            click.echo(inert(f"Left behind: {words}"), err=True)
        raise


def keep_as_evidence(project: Project, outcome: Report) -> None:
    """A check in a folder that cannot be written to still has its verdict."""
    from mockdrift._workflows.shared.runs import keep

    try:
        keep(project, outcome)
    except InputError as error:
        click.echo(inert(f"The report was not kept for the gate: {error}"), err=True)
