"""Calls gathered into the runs of the agent that made them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mockdrift._core.calls.call import Call


class Run(NamedTuple):
    """One run: the user's first message, the agent's last answer, and the calls in order."""

    id: str
    input: str | None
    final: str | None
    calls: list[Call]


class Words(NamedTuple):
    """What one record tells of a run's input and final answer."""

    run: str | None
    input: str | None
    final: str | None
    at: float | None = None
    is_root: bool = False
    """The record covers the whole run, so it knows best."""


def gather_runs(items: Iterable[tuple[str, Call | Words]]) -> list[Run]:
    """The runs that made a call. Items come after their file's name, the run of any with none."""
    calls: dict[str, list[Call]] = defaultdict(list)
    words: dict[str, list[Words]] = defaultdict(list)
    for file, item in items:
        run = file if item.run is None else item.run
        if isinstance(item, Call):
            calls[run].append(item)
        else:
            words[run].append(item)
    return [_run(run, its_calls, words[run]) for run, its_calls in calls.items()]


def _run(run: str, calls: list[Call], words: list[Words]) -> Run:
    if all(call.at is not None for call in calls):
        calls.sort(key=lambda call: call.at or 0)
    words.sort(key=lambda told: told.at or 0)
    roots = [told for told in words if told.is_root]
    question = next((told.input for told in roots + words if told.input), None)
    answer = next((told.final for told in reversed(words + roots) if told.final), None)
    return Run(run, question, answer, calls)
