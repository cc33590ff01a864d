"""Production traces as tool calls.

sources         a path becomes files
records         a file becomes records: JSON values, whatever the encoding and framing
formats         a record becomes calls, spans, conversations, MCP messages or HTTP exchanges
span_log, conversations, mcp, http, placebo
                each of these becomes calls; `vocabularies` says how a producer spells a span
reading         drives all of them, and counts what they could not use
lines           admits a call, whichever reader found it
shares, seams   divide the files among workers, and tell where they must not be divided
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

from mockdrift._core.calls import Call
from mockdrift._core.routes import Route
from mockdrift._traces.lines import Found, admitted, weight
from mockdrift._traces.reading import Account, Options, Reading
from mockdrift._traces.runs import Run, gather_runs
from mockdrift._traces.seams import Seam, covered, ties
from mockdrift._traces.shares import Share, divided, joined, size_of
from mockdrift._traces.skipped import Skipped
from mockdrift._traces.sources import Source, find_sources

__all__ = [
    "Account",
    "Found",
    "Options",
    "Reading",
    "Run",
    "Seam",
    "Share",
    "Skipped",
    "Source",
    "admitted",
    "covered",
    "divided",
    "find_sources",
    "joined",
    "read_calls",
    "read_runs",
    "size_of",
    "ties",
    "weight",
]


def read_calls(
    paths: Sequence[str],
    *,
    skipped: Skipped,
    routes: Mapping[str, Route] = {},
    operations: Mapping[str, str] = {},
    since: float | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Call]:
    """Stream the calls in the traces at `paths`, and count in `skipped` what cannot be used.

    `routes` and `operations` map tool names to their HTTP routes and AWS operations, such as
    `dynamodb.get_item`. Calls from before `since` are dropped; those with no time stay. `progress`
    is told how many bytes were read since it was last told. `skipped` is complete once the
    iterator is exhausted.

    Raises `InputError` for a path that matches nothing, or nothing in a known format.
    """
    reading = Reading(Options(routes, operations, since), Account(skipped))
    return (call for _, call in _read(paths, reading, progress))


def read_runs(
    paths: Sequence[str],
    *,
    skipped: Skipped,
    routes: Mapping[str, Route] = {},
    operations: Mapping[str, str] = {},
    since: float | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Run]:
    """The calls of `read_calls`, by run. Those of a file that marks no runs are one run."""
    reading = Reading(Options(routes, operations, since, with_words=True), Account(skipped))
    return gather_runs([*_read(paths, reading, progress), *reading.words])


def _read(
    paths: Sequence[str], reading: Reading, progress: Callable[[int], None] | None
) -> Iterator[tuple[str, Call]]:
    """Each call after the name of its file."""
    sources, since, skipped = find_sources(paths), reading.options.since, reading.account.skipped
    for found in chain(*(reading.read(source, progress) for source in sources), reading.finish()):
        for call in admitted([found], since, skipped).values():
            yield found[0].name, call
    reading.account.close(sources)
