"""What tools do to the run's context: noting it, and doing it again."""

import threading
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from mockdrift._core.values.json import JsonObject, canonical
from mockdrift._usercode.context.fields import NOT_DATA, data_of, fields_in, is_record, set_field


class _Snapshot(dict[str, Any]):
    """The fields of a context, or of a record within it that also holds a client or the like."""


@dataclass
class _Watched:
    seen: _Snapshot
    running: int = 0
    overlapped: bool = False


class ContextChanges:
    """Of calls that overlap, a change goes to the first that ends after it. They are numbered, so
    that a replay in another order leaves the context as the recording did."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched: dict[int, _Watched] = {}
        self._ended = 0
        self._set_by: dict[tuple[int, str], int] = {}

    @contextmanager
    def noting(self, context: Any, extras: JsonObject) -> Iterator[None]:
        """Add to `extras` what the call within changes, even if it fails."""
        with self._lock:
            if watched := self._watched.get(id(context)):
                watched.overlapped = True
            else:
                watched = self._watched[id(context)] = _Watched(_snapshot(context))
            watched.running += 1
        try:
            yield
        finally:
            with self._lock:
                before, watched.seen = watched.seen, _snapshot(context)
                watched.running -= 1
                if not watched.running:
                    del self._watched[id(context)]
                found: JsonObject = {
                    "context": _changed(before, watched.seen),
                    "removed": [name for name in before if name not in watched.seen],
                }
                if watched.overlapped and any(found.values()):
                    found["order"] = self._ended = self._ended + 1
                extras.update({key: value for key, value in found.items() if value})

    def redo(self, context: Any, kind: Any, extras: JsonObject) -> None:
        """`kind` is the type that the tool declares for it."""
        if context is None:
            return
        with self._lock:
            order = extras.get("order")
            self._set(context, kind, deepcopy(extras.get("context", {})), order)
            for name in extras.get("removed", ()):
                if self._is_latest(context, name, order):
                    own = context if isinstance(context, MutableMapping) else vars(context)
                    own.pop(name, None)

    def _set(self, holder: Any, kind: Any, changes: JsonObject, order: int | None) -> None:
        for name, data in changes.items():
            old = fields_in(holder).get(name)
            if isinstance(data, dict) and is_record(old) and data_of(old) is NOT_DATA:
                self._set(old, None, data, order)
            elif self._is_latest(holder, name, order):
                set_field(holder, name, data, kind if isinstance(holder, dict) else type(holder))

    def _is_latest(self, holder: Any, name: str, order: int | None) -> bool:
        if order is None:
            return True
        key = id(holder), name
        self._set_by[key] = max(order, self._set_by.get(key, order))
        return self._set_by[key] == order


def _snapshot(holder: Any, above: tuple[int, ...] = ()) -> _Snapshot:
    found, above = _Snapshot(), (*above, id(holder))
    for name, value in fields_in(holder).items():
        found[name] = data_of(value)
        if found[name] is NOT_DATA and is_record(value) and id(value) not in above:
            found[name] = _snapshot(value, above)
    return found


def _is_data(seen: Any) -> bool:
    return seen is not NOT_DATA and not isinstance(seen, _Snapshot)


def _changed(before: _Snapshot, after: _Snapshot) -> JsonObject:
    changes = {}
    for name, new in after.items():
        old = before.get(name, NOT_DATA)
        if isinstance(old, _Snapshot):
            if isinstance(new, _Snapshot) and (inner := _changed(old, new)):
                changes[name] = inner
        elif _is_data(new) and (old is NOT_DATA or canonical(old) != canonical(new)):
            changes[name] = new
    return changes
