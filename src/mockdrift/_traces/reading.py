"""One pass over a user's traces: paths to files, files to records, records to calls."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from mockdrift._core.calls import Call
from mockdrift._core.routes import Route
from mockdrift._core.values import Json
from mockdrift._traces.conversations import Conversation, MessageLog, read_conversation
from mockdrift._traces.fields import check_depth
from mockdrift._traces.formats import KNOWN_FORMATS, MESSAGES, Entry, contents, format_of
from mockdrift._traces.http import Exchange, Router
from mockdrift._traces.mcp import McpLog, Rpc, rpc_messages
from mockdrift._traces.records import NOT_JSON, read_records
from mockdrift._traces.runs import Words
from mockdrift._traces.skipped import UNREADABLE, Skipped, Unusable
from mockdrift._traces.sources import Source, find_sources
from mockdrift._traces.span_log import SpanLog
from mockdrift._traces.spans import Span
from mockdrift.errors import InputError

_UNKNOWN = "records in no known format"
_ROUTES_HINT = (
    "Cassettes and HAR files do not name tools: give each HTTP tool its route in drift.toml, "
    'such as call = "GET /orders/{order_id}".'
)


class Options(NamedTuple):
    routes: Mapping[str, Route]
    operations: Mapping[str, str]
    since: float | None
    progress: Callable[[int], None] | None
    with_words: bool
    """Whether to find what the user and the agent said, which means decoding every span."""


def read(
    paths: Sequence[str], options: Options, skipped: Skipped
) -> Iterator[tuple[str, Call | Words]]:
    """What the traces hold, each item after the name of its file."""
    found = [(path, find_sources(path)) for path in paths]
    # A trace can go on in the next file, so spans are joined across files. Nothing else is.
    spans = SpanLog(skipped, with_words=options.with_words)
    name = ""
    for path, sources in found:
        traces = 0
        for source in sources:
            name = source.name
            if source.hidden:
                skipped.add("hidden files", name)
                continue
            file = _File(source, options, spans)
            yield from file.read()
            if file.is_trace:
                traces += 1
                skipped.merge(file.skipped)
            else:
                skipped.add("files in no known format", name)
        if not traces:
            is_file = len(sources) == 1 and not sources[0].hidden
            raise InputError(
                "is in no known trace format" if is_file else "holds no trace in a known format",
                file=name if is_file else path,
                next_step=f"The known formats are: {KNOWN_FORMATS}.",
            )
    yield from _sound(spans.finish(), name, name, options, skipped)


def _sound(
    items: Iterable[Call | Words], file: str, place: str, options: Options, skipped: Skipped
) -> Iterator[tuple[str, Call | Words]]:
    """The one gate that everything passes, whichever reader it comes from."""
    for item in items:
        if isinstance(item, Words):
            if options.with_words and _is_id(item.run):
                yield file, item
            continue
        tool, args, result, error, run, at, _, _, context = item
        try:
            if not (tool and type(tool) is str and type(args) is dict and _is_id(run)):
                raise TypeError
            check_depth(args, result, error and error.body, context)
        except UNREADABLE as problem:
            skipped.add_error(problem, place)
        else:
            if options.since is None or at is None or at >= options.since:
                yield file, item


def _is_id(run: object) -> bool:
    return run is None or type(run) is str


class _File:
    """The reading of one file. It keeps its own account, which counts only if it is a trace."""

    def __init__(self, source: Source, options: Options, spans: SpanLog) -> None:
        self.skipped = Skipped()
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

    def read(self) -> Iterator[tuple[str, Call | Words]]:
        name, options, skipped = self._source.name, self._options, self.skipped
        progress = options.progress or (lambda _: None)
        try:
            with self._source.open() as file:
                for line, record in read_records(file, progress, every_span=options.with_words):
                    place = f"{name}:{line}"
                    found: list[Call | Words] = []
                    self._add_record(record, place, found)
                    yield from _sound(found, name, place, options, skipped)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", file=name) from error
        yield from _sound(self._mcp.finish(), name, name, options, skipped)

    def _add_record(self, record: Json, place: str, found: list[Call | Words]) -> None:
        """Add what a record holds to `found`. A piece that cannot be read costs only itself."""
        try:
            if isinstance(record, Unusable):
                raise record
            if (row := format_of(record)) is None:
                if (records := contents(record)) is None:
                    raise Unusable(_UNKNOWN)
                for inner in records:
                    self._add_record(inner, place, found)
                return
            for piece in row.split(record) if row.split else (record,):
                try:
                    found += self._items(row.read(piece), place)
                except UNREADABLE as error:
                    self.skipped.add_error(error, place)
            self._has_known_record = True
        except UNREADABLE as error:
            self.skipped.add_error(error, place)

    def _items(self, entry: Entry | None, place: str) -> Iterable[Call | Words]:
        match entry:
            case Call():
                return (entry,)
            case Span():
                return self._spans.add(entry, place)
            case Conversation():
                return self._messages.add(entry, place)
            case Rpc():
                return self._mcp.add(entry, place)
            case Exchange():
                return self._exchange_items(entry, place)
            case None:
                return ()
        return (entry.call(self._source.name, self._options.operations),)

    def _exchange_items(self, exchange: Exchange, place: str) -> Iterator[Call | Words]:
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
        elif isinstance(request, dict) and (format_of(request) is MESSAGES or "model" in request):
            response = exchange.response() if exchange.received else None
            record = {"request": request, "response": response, "at": exchange.at}
            yield from self._messages.add(read_conversation(record), place)
        elif not self._options.routes:
            raise Unusable("HTTP requests with no route to name their tool", _ROUTES_HINT)
