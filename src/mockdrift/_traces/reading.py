"""One pass over a user's traces: paths to files, files to records, records to calls."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import NamedTuple, TypeAlias

from mockdrift._core.calls.call import Call
from mockdrift._core.protocols.routes import Route
from mockdrift._core.values.json import Json
from mockdrift._traces.containers.files import read_file
from mockdrift._traces.containers.records import NOT_JSON
from mockdrift._traces.containers.sources import Advance, TraceFile
from mockdrift._traces.formats.conversations import (
    MESSAGES,
    Conversation,
    MessageLog,
    read_conversation,
)
from mockdrift._traces.formats.detection import KNOWN_FORMATS, contents, detect_format
from mockdrift._traces.formats.http import RecordedExchange, Router
from mockdrift._traces.formats.lines import Found, Line
from mockdrift._traces.formats.mcp import McpLog, Rpc, rpc_messages
from mockdrift._traces.formats.placebo import SavedResponse
from mockdrift._traces.formats.spans.exports import Span
from mockdrift._traces.formats.spans.span_log import SpanLog
from mockdrift._traces.formats.spans.tables import Table
from mockdrift._traces.runs import Dialogue
from mockdrift._traces.shard_boundaries import Boundary, stable_hash
from mockdrift._traces.skipped import MALFORMED, UNREADABLE, Position, Skipped, Unusable
from mockdrift.errors import InputError

_UNKNOWN = "records in no known format"
_ROUTES_HINT = (
    "Cassettes and HAR files do not name tools: give each HTTP tool its route in drift.toml, "
    'such as call = "GET /orders/{order_id}".'
)


_CallsIn: TypeAlias = Callable[
    [Iterable[tuple[Position, Call | Dialogue]], Skipped], Iterator[Found]
]


class Options(NamedTuple):
    routes: Mapping[str, Route] = {}
    operations: Mapping[str, str] = {}
    """Each AWS tool's operation, such as `dynamodb.get_item`."""
    since: float | None = None
    """Earlier calls are dropped; those with no time stay."""
    tables: Sequence[Table] = ()
    """Those that the user described."""


@dataclass
class ReadingStats:
    """What a reading met besides its calls. Those of shards are merged."""

    skipped: Skipped = field(default_factory=Skipped)
    paths: set[str] = field(default_factory=set)
    """The user's paths that led to a trace."""
    lines: dict[tuple[int, int], int] = field(default_factory=dict)
    """The number of lines in each range of a file, by the file's number and the first byte."""
    broken: dict[int, int] = field(default_factory=dict)
    """For each file that holds no JSON at all: the line of its first record."""

    def merge(self, other: "ReadingStats") -> None:
        self.skipped.merge(other.skipped)
        self.paths |= other.paths
        self.lines |= other.lines
        self.broken |= other.broken

    def close(self, sources: Sequence[TraceFile]) -> None:
        """Count lines from the top of each file, and refuse a path that led to no trace."""
        for cause, at in self.skipped.places.items():
            ranges = self.lines.items()
            above = sum(n for (file, start), n in ranges if file == at.file and start < at.start)
            self.skipped.places[cause] = Position(at.file, 0, above + at.line, at.name)
        for path in (source.path for source in sources if source.path not in self.paths):
            first, *others = (source for source in sources if source.path == path)
            is_file = not others and not first.why_unread
            broken = is_file and self.broken.get(first.number)
            if broken:
                cause = "is not valid JSON, nor in another known trace format"
            elif is_file:
                cause = "is in no known trace format"
            else:
                cause = "holds no trace in a known format"
            raise InputError(
                cause,
                file=first.name if is_file else path,
                place=f"line {broken}" if broken else None,
                next_step=f"The known formats are: {KNOWN_FORMATS}. "
                "Name the columns of another table under [traces.NAME] in drift.toml.",
            )


class Reading:
    """One pass over some sources. What it finds is yet to pass `admit`."""

    def __init__(
        self,
        options: Options,
        stats: ReadingStats,
        on_dialogue: Callable[[str, Dialogue], None] | None = None,
    ) -> None:
        """`on_dialogue` gets a file's name and what was said. That means decoding every span."""
        self.options = options
        self.stats = stats
        self._on_dialogue = on_dialogue
        # A trace can go on in the next file, so spans are joined across files. Nothing else is.
        self._spans = SpanLog(stats.skipped, with_dialogue=bool(on_dialogue))
        self._logs: set[int] = set()
        """Hashes of the files of which a range held messages."""

    def read(self, source: TraceFile, progress: Advance) -> Iterator[Found]:
        stats, whole = self.stats, Position(source.number, 0, 0, source.name)
        if source.why_unread:
            stats.skipped.add(source.why_unread, whole)
            return
        file, numbers = _File(source, self.options, self._spans, self._calls_in), count(1)
        yield from file.read(numbers, progress, every_span=bool(self._on_dialogue))
        if is_range := bool(source.start or source.end):
            stats.lines[source.number, source.start] = next(numbers) - 1
            if file.has_messages:
                self._logs.add(stable_hash(source.number))
        if is_range or file.is_trace:
            stats.paths.add(source.path)
            stats.skipped.merge(file.skipped)
        else:
            stats.skipped.add("files in no known format", whole)
            if _UNKNOWN not in file.skipped.counts:
                stats.broken[source.number] = file.skipped.places[NOT_JSON].line

    def boundary(self) -> Boundary:
        return self._spans.boundary(self._logs)

    def finish(self, covered: Container[int] = ()) -> Iterator[Found]:
        """The calls of the spans that were held back."""
        return self._calls_in(self._spans.finish(covered), self.stats.skipped)

    def _calls_in(
        self, items: Iterable[tuple[Position, Call | Dialogue]], skipped: Skipped
    ) -> Iterator[Found]:
        """The calls that name a tool. Dialogue goes to `on_dialogue`."""
        for place, item in items:
            if isinstance(item, Dialogue):
                if self._on_dialogue and isinstance(item.run, str | None):
                    self._on_dialogue(place.name, item)
            elif item.tool and type(item.tool) is str:
                yield place, item
            else:
                skipped.add(MALFORMED, place)


class _File:
    """The reading of one file. What it skips counts only if the file is a trace."""

    def __init__(
        self, source: TraceFile, options: Options, spans: SpanLog, calls_in: _CallsIn
    ) -> None:
        self._calls_in = calls_in
        self.skipped = Skipped()
        self.has_messages = False
        self._source = source
        self._options = options
        self._has_known_record = False
        self._spans = spans
        self._messages = MessageLog(self.skipped)
        self._mcp = McpLog(self.skipped)
        self._router = Router(options.routes)

    @property
    def is_trace(self) -> bool:
        """An empty file, or one that broke off before its first record, may well be one."""
        return self._has_known_record or self.skipped.counts.keys().isdisjoint((NOT_JSON, _UNKNOWN))

    def read(
        self, numbers: Iterator[int], progress: Advance, *, every_span: bool
    ) -> Iterator[Found]:
        source, line = self._source, 0
        file, start, name = source.number, source.start, source.name
        tables = self._options.tables
        for line, record in read_file(source, numbers, progress, tables, every_span=every_span):
            place = Position(file, start, line, name)
            if type(record) is Line:
                self._has_known_record = True
                yield place, record
            else:
                found: list[tuple[Position, Call | Dialogue]] = []
                self._add_record(record, place, found)
                yield from self._calls_in(found, self.skipped)
        end = Position(file, start, line, name)
        yield from self._calls_in(zip(repeat(end), self._mcp.finish()), self.skipped)

    def _add_record(
        self, record: Json, place: Position, found: list[tuple[Position, Call | Dialogue]]
    ) -> None:
        """Add what a record holds to `found`. A piece that cannot be read costs only itself."""
        try:
            if isinstance(record, Exception):
                raise record
            if (row := detect_format(record, self._options.tables)) is None:
                if (records := contents(record)) is None:
                    raise Unusable(_UNKNOWN)
                for inner in records:
                    self._add_record(inner, place, found)
                return
            self.has_messages |= not row.stands_alone
            for piece in row.split(record) if row.split else (record,):
                try:
                    if isinstance(entry := row.read(piece), Span):
                        found += self._spans.add(entry, place)
                    else:
                        found += zip(repeat(place), self._items(entry, place))
                except UNREADABLE as error:
                    self.skipped.add_error(error, place)
            self._has_known_record = True
        except UNREADABLE as error:
            self.skipped.add_error(error, place)

    def _items(self, entry: object, place: Position) -> Iterable[Call | Dialogue]:
        match entry:
            case Call():
                return (entry,)
            case Conversation():
                return self._messages.add(entry, place)
            case Rpc():
                return self._mcp.add(entry, place)
            case RecordedExchange():
                return self._exchange_items(entry, place)
            case SavedResponse():
                return (entry.call(self._source.name, self._options.operations),)
        return ()

    def _exchange_items(
        self, exchange: RecordedExchange, place: Position
    ) -> Iterator[Call | Dialogue]:
        """A request is a tool's, an MCP client's, a model client's, or noise."""
        if call := self._router.call(exchange):
            yield call
            return
        try:
            request = exchange.request()
        except Unusable:
            request = None
        if isinstance(request, dict) and "jsonrpc" in request:
            for message in (request, *rpc_messages(exchange.response())):
                yield from self._mcp.add(Rpc(message, exchange.at), place)
        elif isinstance(request, dict) and (
            detect_format(request) is MESSAGES or "model" in request
        ):
            response = exchange.response() if exchange.received else None
            record = {"request": request, "response": response, "at": exchange.at}
            yield from self._messages.add(read_conversation(record), place)
        elif not self._options.routes:
            raise Unusable("HTTP requests with no route to name their tool", _ROUTES_HINT)
