"""Reading traces in one process, for those who want the calls themselves and not a summary.

What cannot be used is counted in `skipped`. A path that matches nothing, or nothing in a known
format, raises `InputError`.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from mockdrift._core.calls.call import Call
from mockdrift._traces.containers.sources import Advance, find_files
from mockdrift._traces.formats.lines import admit
from mockdrift._traces.reading import Options, Reading, ReadingStats
from mockdrift._traces.runs import Run, spooling
from mockdrift._traces.skipped import Skipped


def read_calls(
    paths: Sequence[str], options: Options, skipped: Skipped, progress: Advance = None
) -> Iterator[Call]:
    """Stream the calls. `skipped` is complete once they have all been taken."""
    return (call for _, call in _read(paths, Reading(options, ReadingStats(skipped)), progress))


def read_runs(
    paths: Sequence[str],
    options: Options,
    skipped: Skipped,
    progress: Advance = None,
    *,
    apart: bool = False,
) -> Iterator[Run]:
    """The calls by run. Those of a file that marks no runs are one run, unless taken `apart`."""
    with spooling() as spool:
        for file, call in _read(
            paths, Reading(options, ReadingStats(skipped), spool.add), progress
        ):
            spool.add(file, call)
        yield from spool.runs(apart=apart)


def _read(paths: Sequence[str], reading: Reading, progress: Advance) -> Iterator[tuple[str, Call]]:
    """Each call after the name of its file."""
    sources, since, skipped = find_files(paths), reading.options.since, reading.stats.skipped
    for found in chain(*(reading.read(source, progress) for source in sources), reading.finish()):
        for call in admit([found], since, skipped).values():
            yield found[0].name, call
    reading.stats.close(sources)
