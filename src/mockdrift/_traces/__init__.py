"""Production traces as tool calls.

sources         a path becomes files
records         a file becomes records: JSON values, whatever the encoding and framing
formats         a record becomes calls, spans, conversations, MCP messages or HTTP exchanges
span_log, conversations, mcp, http, placebo
                each of these becomes calls; `vocabularies` says how a producer spells a span
reading         drives all of them, and counts what they could not use
lines           admits a call, whichever reader found it
shards, seams   divide the files among workers, and tell where they must not be divided
whole           reads everything in one process
"""

from mockdrift._traces.containers.sources import TraceFile, find_files
from mockdrift._traces.formats.lines import Found, admit, weigh
from mockdrift._traces.reading import Account, Options, Reading
from mockdrift._traces.runs import Run
from mockdrift._traces.shard_boundaries import Boundary, find_covered, find_ties
from mockdrift._traces.shards import Shard, divide, join_tied, size_of
from mockdrift._traces.skipped import Skipped
from mockdrift._traces.whole import read_calls, read_runs

__all__ = [
    "Account",
    "Boundary",
    "Found",
    "Options",
    "Reading",
    "Run",
    "Shard",
    "Skipped",
    "TraceFile",
    "admit",
    "divide",
    "find_covered",
    "find_files",
    "find_ties",
    "join_tied",
    "read_calls",
    "read_runs",
    "size_of",
    "weigh",
]
