"""From the bytes of a file to its records: plain values, each with the line where it starts."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, TextIO

from mockdrift._core.values import MAX_BYTES, MAX_DEPTH, Json
from mockdrift._traces import otlp
from mockdrift._traces.fields import loads
from mockdrift._traces.skipped import DAMAGED, TOO_DEEP, TOO_LARGE, Unusable

NOT_JSON = "lines that are not JSON"

Records = Iterator[tuple[int, Json | Unusable]]
"""What cannot be decoded comes as an `Unusable` in its place, so that reading goes on."""

_CHUNK = 2**17
_CASSETTE = re.compile(r"^(http_)?interactions:", re.MULTILINE)
_LOG_PREFIX = re.compile(r"\A(\ufeff|\d{4}-\d\d-\d\d[T ][^{]*(?=\{))")
_CONTINUATION = (" ", "\t", "\r", "\n", "}", "]", '"')


def read_records(file: BinaryIO, progress: Callable[[int], None], *, every_span: bool) -> Records:
    """The records of a file that holds JSON, a YAML cassette or binary OTLP, gzipped or not.

    Unless `every_span` is set, OTLP spans that cannot concern a tool are left out undecoded.
    """
    stream: Any = io.BufferedReader(_Metered(file, progress), _CHUNK)
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stream)
    try:
        head = stream.peek(4096)[:4096]
        if otlp.is_binary(head):
            yield from enumerate(otlp.binary_batches(stream, every_span=every_span), 1)
            return
        encoding = "utf-16" if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
        text = io.TextIOWrapper(stream, encoding, errors="replace", newline="\n")
        text._CHUNK_SIZE = _CHUNK  # type: ignore[attr-defined]  # The default takes twice as long.
        if _CASSETTE.search(head.decode(encoding, errors="replace")):
            yield 1, _yaml_document(text)
        else:
            yield from _json_records(text, loads if every_span else otlp.loads_tool_spans)
    except Unusable as problem:
        yield 1, problem
    except (EOFError, gzip.BadGzipFile, zlib.error):
        yield 1, Unusable(DAMAGED)


class _Metered(io.RawIOBase):
    """A stream that reports the size of each piece that is read from it."""

    def __init__(self, file: BinaryIO, progress: Callable[[int], None]) -> None:
        self._file = file
        self._progress = progress

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._file.read(len(buffer))
        buffer[: len(piece)] = piece
        self._progress(len(piece))
        return len(piece)


def _json_records(text: TextIO, decode: Callable[[str], Json]) -> Records:
    """JSON Lines and indented documents, in any mix, with other output between them."""
    document: _Document | None = None
    read_line = partial(text.readline, MAX_BYTES + 1)
    for number, line in enumerate(iter(read_line, ""), 1):
        rest = line
        while len(rest) > MAX_BYTES and not rest.endswith("\n"):
            rest = read_line()
        if document:
            if document.take(line):
                continue
            yield document.start, document.decoded(decode)
            document = None
        if len(line) > MAX_BYTES:
            yield number, Unusable(TOO_LARGE)
            continue
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            line = _LOG_PREFIX.sub("", line)
            if line.lstrip().startswith(("{", "[")):
                document = _Document(number, line)
            elif line.strip():
                yield number, Unusable(NOT_JSON)
        else:
            yield number, record
    if document:
        yield document.start, document.decoded(decode)


class _Document:
    """A record that starts on one line and may go on over the next ones.

    Its end is told by layout and not by brackets, so that one which was cut off does not swallow
    the records after it.
    """

    def __init__(self, start: int, line: str) -> None:
        self.start = start
        self._text = io.StringIO()
        self._size = self._text.write(line)
        self._is_array = line.strip() == "["
        self._last = line

    def take(self, line: str) -> bool:
        """Add the line if it belongs to this document."""
        if self._is_array and self._last.rstrip().endswith(("[", ",")):
            belongs = True
        else:
            closed = not self._is_array and self._last.rstrip() == "}"
            belongs = not closed and line.startswith(_CONTINUATION)
        if belongs:
            self._last = line
            self._size += len(line)
            if self._size <= MAX_BYTES:
                self._text.write(line)
        return belongs

    def decoded(self, decode: Callable[[str], Json]) -> Json | Unusable:
        if self._size > MAX_BYTES:
            return Unusable(TOO_LARGE)
        try:
            return decode(self._text.getvalue())
        except ValueError:
            return Unusable(NOT_JSON)
        except RecursionError:
            return Unusable(TOO_DEEP)


def _yaml_document(text: TextIO) -> Json:
    import yaml

    if len(source := text.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Unusable(TOO_LARGE)
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    try:
        # libyaml builds a document by recursion in C, where too deep means a crash.
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise Unusable(TOO_DEEP)
        return yaml.load(source, loader)
    except yaml.constructor.ConstructorError:
        raise Unusable("cassettes with YAML tags, which are never run") from None
    except (yaml.YAMLError, ValueError):
        raise Unusable(DAMAGED) from None
