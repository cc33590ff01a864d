"""Reading users' files with errors that name the place, and writing them whole or not at all."""

import json
import os
from pathlib import Path

from mockdrift._core.values.json import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_VALUES,
    Json,
    has_too_many_values,
    is_too_deep,
)
from mockdrift._store.atomic import replace_file
from mockdrift.errors import InputError

_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"))
"""`/dev/stdout` looks like the file that it has been redirected to."""
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_INLINE_WIDTH = 80
_OWN_LEVELS = 3
"""A scenario holds its results three levels down."""

_on_one_line = json.JSONEncoder(ensure_ascii=False).encode


def show_path(path: Path) -> str:
    """A path as the user would type it here."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("../..") else relative


def fault_in(
    path: Path, cause: str, next_step: str | None = None, place: str | None = None
) -> InputError:
    return InputError(cause, file=show_path(path), place=place, next_step=next_step)


def read_text(path: Path) -> tuple[str, str]:
    """A file's text with its line ends as they are, and the encoding that writes it back."""
    try:
        with path.open("rb") as file:
            # `read` allocates all that it is asked for, and a pipe does not say its size.
            data = file.read(min(os.fstat(file.fileno()).st_size or MAX_BYTES, MAX_BYTES) + 1)
        if len(data) > MAX_BYTES:
            raise fault_in(path, f"is larger than the limit of {MAX_BYTES >> 20} MiB")
        encoding = json.detect_encoding(data)
        return data.decode(encoding), encoding
    except OSError as error:
        raise fault_in(path, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault_in(path, "is not UTF-8", "Save it as UTF-8.", place=f"line {line}") from None


def read_json(path: Path, *, limit_depth: bool = True) -> Json:
    text, _ = read_text(path)
    if has_too_many_values(text):
        raise fault_in(path, f"has more than the limit of {MAX_VALUES:,} values")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"not valid JSON: {error.msg}" if text.strip() else "the file is empty"
        raise fault_in(path, cause, place=place) from None
    except ValueError as error:
        raise fault_in(path, str(error).split(";")[0]) from None
    except RecursionError:
        raise fault_in(path, _TOO_DEEP) from None
    if limit_depth and is_too_deep(value, _OWN_LEVELS):
        raise fault_in(path, _TOO_DEEP)
    return value


def write(path: Path, text: str, encoding: str = "utf-8") -> bool:
    """Replace a file in one step, unless it already holds this. Return whether it changed."""
    data = _encode(text, encoding)
    try:
        if path.exists() and (not path.is_file() or path.parent in _DESCRIPTORS):
            with path.open("ab") as stream:  # A pipe or a device must not be replaced.
                return bool(stream.write(data))
        if path.exists() and path.read_bytes() == data:
            return False
        replace_file(path.resolve(), data)
    except OSError as error:
        raise fault_in(path, f"cannot be written: {error.strerror}") from None
    return True


def require_readable(path: Path, text: str, encoding: str = "utf-8") -> str:
    """The text, unless `read_json` would refuse a file that holds it."""
    if len(_encode(text, encoding)) > MAX_BYTES or has_too_many_values(text):
        limits = f"{MAX_BYTES >> 20} MiB or {MAX_VALUES:,} values"
        cause = f"was not written, as it would be past the limit of {limits}"
        raise fault_in(path, cause, "Record a call that asks for less.")
    return text


def _encode(text: str, encoding: str) -> bytes:
    # In JSON, the escape of half a surrogate pair is just what `backslashreplace` writes.
    return text.encode(encoding, "backslashreplace")


def state_folder(root: Path, name: str) -> Path:
    """A folder within `.drift`, for what stays out of version control."""
    folder = root / ".drift" / name
    write(folder / ".gitignore", "*\n")
    return folder


def format_json(value: Json) -> str:
    """JSON for a reviewer: indented, with what is short and flat kept on one line."""
    return _lines(value, "") + "\n"


def _lines(value: Json, indent: str) -> str:
    if not isinstance(value, dict | list) or not value:
        return _on_one_line(value)
    children = value.values() if isinstance(value, dict) else value
    if indent and not any(isinstance(child, dict) and child for child in children):
        line = _on_one_line(value)
        if len(indent) + len(line) <= _INLINE_WIDTH:
            return line
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _lines(item, inner) for item in value) + f"\n{indent}]"
    rows = (f"{inner}{_lines(key, inner)}: {_lines(child, inner)}" for key, child in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
