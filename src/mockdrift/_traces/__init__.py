"""Production traces as tool calls."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from mockdrift._core.calls import Call, failure_from_json
from mockdrift._core.routes import Route
from mockdrift._traces.skipped import Skipped
from mockdrift.errors import InputError

__all__ = ["Run", "Skipped", "read_calls", "read_runs"]


class Run(NamedTuple):
    """One run of the agent: what the user asked, the calls in order, and the last answer."""

    id: str
    input: str | None
    final: str | None
    calls: list[Call]


def read_calls(
    paths: Sequence[str],
    *,
    skipped: Skipped,
    routes: Mapping[str, Route] = {},
    operations: Mapping[str, str] = {},
    since: float | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Call]:
    """The calls in the traces at `paths`."""
    for path in paths:
        if not Path(path).is_file():
            raise InputError("no trace is there", file=path)
        with Path(path).open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    row = json.loads(line)
                    at = row.get("at")
                    at = datetime.fromisoformat(at).timestamp() if isinstance(at, str) else at
                    error = failure_from_json(row["error"]) if "error" in row else None
                    args = row.get("args", {})
                    call = Call(row["tool"], args, row.get("result"), error, row.get("run"), at)
                except (ValueError, KeyError, AttributeError):
                    skipped.add("lines that are not JSON", f"{path}:{number}")
                    continue
                if since is None or at is None or at >= since:
                    yield call


def read_runs(
    paths: Sequence[str],
    *,
    skipped: Skipped,
    routes: Mapping[str, Route] = {},
    operations: Mapping[str, str] = {},
    since: float | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Run]:
    """The runs in the traces at `paths`."""
    runs: dict[str, list[Call]] = {}
    for path in paths:
        for call in read_calls([path], skipped=skipped, since=since):
            runs.setdefault(call.run or path, []).append(call)
    return [Run(name, None, None, calls) for name, calls in runs.items()]
