"""Production traces as tool calls.

sources         a path becomes files
records         a file becomes records: JSON values, whatever the encoding and framing
formats         a record becomes calls, spans, conversations, MCP messages or HTTP exchanges
span_log, conversations, mcp, http, placebo
                each of these becomes calls; `vocabularies` says how a producer spells a span
reading         drives all of them, and counts what they could not use
lines           admits a call, whichever reader found it
shares, seams   divide the files among workers, and tell where they must not be divided
whole           reads everything in one process
"""

from mockdrift._traces.containers.sources import Source, find_sources
from mockdrift._traces.formats.lines import Found, admitted, weight
from mockdrift._traces.reading import Account, Options, Reading
from mockdrift._traces.runs import Run
from mockdrift._traces.seams import Seam, covered, ties
from mockdrift._traces.shares import Share, divided, joined, size_of
from mockdrift._traces.skipped import Skipped
from mockdrift._traces.whole import read_calls, read_runs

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
