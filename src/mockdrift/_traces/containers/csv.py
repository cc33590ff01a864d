"""A table of spans in CSV. An empty cell is null."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial

from mockdrift._core.values.json import MAX_BYTES, JsonObject, has_too_many_values
from mockdrift._traces.formats.detection import select_columns
from mockdrift._traces.formats.spans.tables import Table
from mockdrift._traces.skipped import MALFORMED, NOT_UTF8, TOO_MANY, Unusable
from mockdrift.errors import InputError


def find_delimiter(head: bytes, tables: Sequence[Table]) -> str | None:
    """That of a file whose first line names the columns of a known table."""
    header = head.decode("utf-8-sig", "replace").splitlines()[:1]
    if header and not header[0].lstrip().startswith(("{", "[")):
        for delimiter in ",;\t":
            columns = next(csv.reader(header, delimiter=delimiter))
            if len(columns) > 1 and select_columns(columns, tables, every_span=True):
                return delimiter
    return None


def read_csv(
    stream: io.BufferedReader, delimiter: str
) -> Iterator[tuple[int, JsonObject | Unusable]]:
    """A quote that is left open hides where the next row starts, so that refuses the file."""
    csv.field_size_limit(MAX_BYTES)
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
    lines = iter(partial(text.readline, MAX_BYTES + 1), "")
    reader, line = csv.reader(lines, delimiter=delimiter, strict=True), 1
    try:
        header = next(reader)
        while True:
            line = reader.line_num + 1
            if (cells := next(reader, None)) is None:
                return
            if cells:
                yield line, _row(header, cells)
    except csv.Error as error:
        hint = "Export it again, or leave it out."
        raise InputError(
            f"is not valid CSV: {error}", place=f"line {line}", next_step=hint
        ) from None


def _row(header: list[str], cells: list[str]) -> JsonObject | Unusable:
    if len(cells) != len(header):
        return Unusable(MALFORMED)
    try:
        whole = "".join(cells).encode()
    except UnicodeEncodeError:
        return Unusable(NOT_UTF8)
    if has_too_many_values(whole):
        return Unusable(TOO_MANY)
    return {name: cell or None for name, cell in zip(header, cells, strict=True)}
