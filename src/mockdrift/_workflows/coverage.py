"""`drift coverage`: what production sees, and no scenario holds."""

from dataclasses import replace

from mockdrift._core.coverage.report import coverage_of
from mockdrift._core.verdict.results import CoverageReport
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project, matches
from mockdrift._workflows.traces.observe import Traces
from mockdrift.errors import MockdriftError


def run_coverage(project: Project, flags: Flags, fail_under: float | None) -> CoverageReport:
    traces = Traces(project.config, replace(flags, coverage=True))
    with traces.gather(project, frozenset()):
        counts = traces.gaps
    traces.require_whole()
    # The tools that matter most here are in no scenario, so the filter is of the traced ones.
    for glob in flags.tools:
        if not any(matches(glob, tool) for tool in counts):
            raise MockdriftError(f"--tool {glob} matches no tool in the traces")
    if flags.tools:
        counts = {t: counts[t] for glob in flags.tools for t in counts if matches(glob, t)}
    closing = flags.command("record", *flags.trace_words, "--gaps")
    coverage = coverage_of(counts, project.redactor)
    return CoverageReport(
        coverage, project.now, fail_under, traces.skipped_records, traces.advice, closing
    )
