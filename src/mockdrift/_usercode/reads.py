"""Watching which lines of the project's own code run, and which keys of an answer they look up."""

import json
import linecache
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from mockdrift._core.values.json import Json
from mockdrift._traffic.patches import Patches
from mockdrift._usercode.references import is_own_file


class Watch:
    """For the rest of the process. Paths have None for a list's items."""

    def __init__(self) -> None:
        self.begin({})
        Patches().wrap(json.JSONDecoder, "raw_decode", self._decode)
        threading.settrace(self._enter)
        sys.settrace(self._enter)

    def begin(self, answers: Mapping[int, Json]) -> None:
        """Forget the last run. The objects of these answers will tell when they are read."""
        self._answers = answers
        self.lines: set[tuple[str, int]] = set()
        self.reads: set[tuple[int, tuple[str | None, ...], bool, str]] = set()
        self.raised_at: str | None = None
        self._error: BaseException | None = None

    def _enter(self, frame: FrameType, *_: object) -> Callable[..., Any] | None:
        return self._step if is_own_file(frame.f_code.co_filename) else None

    def _step(self, frame: FrameType, event: str, arg: Any) -> Callable[..., Any]:
        self.lines.add(line := (frame.f_code.co_filename, frame.f_lineno))
        if event == "exception" and arg[1] is not self._error:
            self._error, self.raised_at = arg[1], place_of(*line)
        return self._step

    def _decode(self, decode: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, int]:
        value, end = decode(*args, **kwargs)
        positions = [n for n, answer in self._answers.items() if answer == value]
        return self._watched(value, positions, ()) if positions else value, end

    def _watched(self, value: Json, positions: list[int], path: tuple[str | None, ...]) -> Json:
        if type(value) is list:
            return [self._watched(item, positions, (*path, None)) for item in value]
        if type(value) is not dict:
            return value

        def tell(key: object, is_found: bool) -> None:
            frame = sys._getframe(2)
            if isinstance(key, str) and is_own_file(frame.f_code.co_filename):
                place = _place_that_names(key, frame)
                self.reads.update((n, (*path, key), is_found, place) for n in positions)

        record = _Record((k, self._watched(v, positions, (*path, k))) for k, v in value.items())
        record.tell = tell
        return record


def _place_that_names(key: str, frame: FrameType) -> str:
    """A helper that is given the key is not the place to correct."""
    lines = [(each.f_code.co_filename, line) for each, line in traceback.walk_stack(frame)]
    named = re.compile(rf"""["'.]{re.escape(key)}["'.\[]""")
    own = (
        line for line in lines if is_own_file(line[0]) and named.search(linecache.getline(*line))
    )
    return place_of(*next(own, lines[0]))


def _reporting(method: Callable[..., Any]) -> Any:
    def read(record: "_Record", key: object, *default: Any) -> Any:
        record.tell(key, dict.__contains__(record, key))
        return method(record, key, *default)

    return read


class _Record(dict[str, Any]):
    tell: Callable[[object, bool], None]
    __getitem__, __contains__ = _reporting(dict.__getitem__), _reporting(dict.__contains__)
    get, pop, setdefault = _reporting(dict.get), _reporting(dict.pop), _reporting(dict.setdefault)


def place_of(file: str, line: int) -> str:
    return f"{os.path.relpath(file)}:{line}"
