"""Production traces as tool calls.

sources         a path becomes files
records         a file becomes records: JSON values, whatever the encoding and framing
formats         a record becomes calls, spans, conversations, MCP messages or HTTP exchanges
span_log, conversations, mcp, http, placebo
                each of these becomes calls; `vocabularies` says how a producer spells a span
reading         drives all of them, and counts what they could not use
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import cast

from mockdrift._core.calls import Call
from mockdrift._core.routes import Route
from mockdrift._traces.reading import Options, read
from mockdrift._traces.runs import Run, gather_runs
from mockdrift._traces.skipped import Skipped

__all__ = ["Run", "Skipped", "read_calls", "read_runs"]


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
    items = read(paths, Options(routes, operations, since, progress, with_words=False), skipped)
    return cast(Iterator[Call], map(itemgetter(1), items))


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
    options = Options(routes, operations, since, progress, with_words=True)
    return gather_runs(read(paths, options, skipped))
