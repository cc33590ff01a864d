"""A Parquet file, read a batch at a time, and refused if it is damaged or unpacks to too much."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from mockdrift._core.values.json import MAX_BYTES, MAX_VALUES, JsonObject, has_too_many_values
from mockdrift._core.values.regex import regex
from mockdrift._traces.containers.compression import MAX_RATIO, SPARE_BYTES, damaged
from mockdrift._traces.containers.parquet.arrays import weigh
from mockdrift._traces.containers.parquet.memory import memory_ceiling
from mockdrift._traces.containers.parquet.rows import read_rows
from mockdrift._traces.formats.detection import select_columns
from mockdrift._traces.formats.spans.tables import Selection, Table
from mockdrift.errors import InputError

MAX_MEMORY = 8 * MAX_BYTES
"""For the footer, or for one batch with the pages that it comes from."""
_SPARE_ROWS = 1_000_000
"""Past so many, a row takes at least a byte of the file: an id or a time alone takes more."""
_BATCH_ROWS, _BATCH_BYTES = 1024, 2**21
_BUFFER = 2**20
"""What is read of a column at once, and so the size of a request to S3."""
_PARTITION = regex(r"([^/=]+)=([^/]*)/")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class RowGroup(NamedTuple):
    number: int
    rows: range
    span: range
    """Its bytes, if all rows were of one size. It belongs to the shard in which they start."""


class ParquetFile:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.size = file.seek(0, os.SEEK_END)
        self._weight = self._rows_read = 0
        with _refusing():
            self._file = pq.ParquetFile(
                file,
                buffer_size=_BUFFER,
                pre_buffer=False,
                page_checksum_verification=True,
                arrow_extensions_enabled=True,
            )
            self._columns: list[str] = self._file.schema_arrow.names
            # Hadoop's summary of a folder lists the row groups of the other files.
            is_summary = name.rpartition("/")[2] == "_metadata"
            self.row_groups = [] if is_summary else self._find_row_groups()
        self._partition = {
            key: None if value == _NULL_PARTITION else unquote(value)
            for key, value in _PARTITION.findall(name)
            if key not in self._columns
        }

    def select(self, tables: Sequence[Table], *, every_span: bool) -> Selection | None:
        return select_columns([*self._columns, *self._partition], tables, every_span=every_span)

    def read(
        self, group: RowGroup, selection: Selection | None
    ) -> Iterator[tuple[int, JsonObject]]:
        """The rows of a group that may concern a tool, each after its number in the file."""
        columns = selection and [key for key in selection.columns if key in self._columns]
        # Only a batch shows how large rows are, so the first has one row, and they grow from there.
        batches = self._file.iter_batches(1, [group.number], columns, use_threads=False)
        start = group.rows.start
        while True:
            with _refusing(f"row {start}"):
                if (batch := next(batches, None)) is None:
                    break
                weight = self._weigh(batch)
                rows = self._rows(batch, weight, start, selection)
            yield from rows
            start += len(batch)
            fitting = _BATCH_BYTES * len(batch) // (weight + 1)
            self._file.reader.set_batch_size(max(min(fitting, 16 * len(batch), _BATCH_ROWS), 1))
        if start != group.rows.stop:
            raise damaged("Parquet", f"row {start}")

    def _find_row_groups(self) -> list[RowGroup]:
        # Not the columns' own metadata: if that is encrypted or odd, pyarrow ends the process.
        footer = self._file.metadata
        groups = list(map(footer.row_group, range(footer.num_row_groups)))
        counts, total = [group.num_rows for group in groups], footer.num_rows
        if sum(counts) != total or min(counts, default=0) < 0:
            raise damaged("Parquet")
        if total > max(self.size, _SPARE_ROWS):
            raise _too_much(f"has {total:,} rows in only {self.size:,} bytes")
        _check_ratio(sum(group.total_byte_size for group in groups), self.size)
        return [
            RowGroup(
                number,
                range(first + 1, end + 1),
                range(self.size * first // total, self.size * end // total),
            )
            for number, (first, end) in enumerate(pairwise(accumulate(counts, initial=0)))
            if first < end
        ]

    def _weigh(self, batch: Any) -> int:
        """The footer's sizes are those of encoded pages, and need not be true."""
        weight = sum(map(weigh, batch.columns))
        self._weight += weight
        self._rows_read += len(batch)
        _check_ratio(self._weight, self.size * self._rows_read // self._file.metadata.num_rows)
        return weight

    def _rows(
        self, batch: Any, weight: int, start: int, selection: Selection | None
    ) -> list[tuple[int, JsonObject]]:
        if weight <= MAX_VALUES:
            return [(start + n, row) for n, row in read_rows(batch, self._partition, selection)]
        rows = []
        for n in range(len(batch)):
            single, place = batch.slice(n, 1), f"row {start + n}"
            if sum(map(weigh, single.columns)) > MAX_BYTES:
                raise _too_much(f"is larger than {MAX_BYTES >> 20} MiB", place)
            for _, row in read_rows(single, self._partition, selection):
                if has_too_many_values(msgspec.json.encode(row)):
                    raise _too_much(f"has more than {MAX_VALUES:,} values", place)
                rows.append((start + n, row))
        return rows


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > MAX_RATIO * packed + SPARE_BYTES:
        raise _too_much(f"unpacks to more than {MAX_RATIO:,} times its size")


def _too_much(cause: str, place: str | None = None) -> InputError:
    hint = "If you trust the file, convert it to JSON Lines."
    return InputError(cause, place=place, next_step=hint)


@contextmanager
def _refusing(place: str | None = None) -> Iterator[None]:
    """pyarrow's messages may quote the file, so none is passed on."""
    try:
        with memory_ceiling(MAX_MEMORY):
            yield
    except MemoryError:
        raise _too_much(f"takes more than {MAX_MEMORY >> 20} MiB to unpack", place) from None
    except (pa.ArrowException, OSError, ValueError, LookupError, RecursionError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        if re.search("(en|de)crypt", str(error)):
            hint = "Decrypt it, or export it without encryption."
            raise InputError("is encrypted Parquet", next_step=hint) from None
        raise damaged("Parquet", place) from None
