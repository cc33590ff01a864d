"""A tool's run on given answers, and what it shows of the use of a key."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.compare.rules.strings import LAYOUT_CHANGED
from mockdrift._core.upstream.answers import AnswerChange
from mockdrift._core.values.json import to_text
from mockdrift._core.values.paths import Each, Path, last_key, matches, untag


class Read(NamedTuple):
    """The project's own code looked up a key in an answer."""

    position: int
    path: Path
    is_found: bool
    place: str


class Outcome(NamedTuple):
    call: Call | None
    trouble: str = ""
    """Why there is no answer."""
    requests: str = ""

    @property
    def said(self) -> str:
        if not self.call:
            return self.trouble
        error = self.call.error
        return f"{error.type}: {error.message}" if error else to_text(self.call.result)

    @property
    def shown(self) -> str:
        return (
            self.said
            if not self.call or self.call.error
            else json.dumps(self.call.result, ensure_ascii=False)
        )

    @property
    def has_failed(self) -> bool:
        return not self.call or bool(self.call.error)


class Run(NamedTuple):
    """A tool on one set of answers: once as it is, and once with its reads watched."""

    outcome: Outcome
    watched: Outcome
    reads: Sequence[Read] = ()
    mentions: Mapping[str, Sequence[str]] = {}
    """The keys that the lines which ran may read, going by their text; each with its places."""
    raised_at: str | None = None


class Usage(NamedTuple):
    places: list[str]
    """Where the key is read, as far as can be told."""
    suspects: list[str]
    """Where else its name stands, or another key beside it is looked up in vain."""
    is_missed: bool
    """It was seen to be looked up in vain."""
    reads_new_key: bool
    is_watched: bool
    """Else an SDK made objects of the answer, and only the text of the lines can tell."""


def usage_of(each: AnswerChange, before: Run, after: Run) -> Usage:
    change, whole = each.change, untag(each.change.path)
    path, successors = _to_a_key(whole), [_to_a_key(successor) for successor in each.successors]
    successors = [successor for successor in successors if successor != path]
    old, new = ([r for r in run.reads if r.position in each.positions] for run in (before, after))
    optional = {r.path for r in old if not r.is_found} - {r.path for r in old if r.is_found}
    misses = [
        read
        for read in new
        if not read.is_found and read.path not in optional
        if matches(path, read.path) or matches(whole, read.path[:-1])
    ]
    key, new_keys = last_key(change.source or path), set(map(last_key, successors))
    names = {key, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()} - new_keys or {key}
    names = set(change.before.split(", ")) if change.rule is LAYOUT_CHANGED else names
    seen = {r.place for run in (before, after) for r in run.reads if last_key(r.path) == key}
    named = {at for run in (before, after) for n in names for at in run.mentions.get(n, ())} - seen
    if not (old or new):
        return Usage(_in_order(named), [], False, bool(new_keys - {key} & {*after.mentions}), False)
    places = [r.place for r in misses] + [r.place for r in old + new if matches(path, r.path)]
    beside = {r.place for r in new if not r.is_found and matches(path[:-1], r.path[:-1])}
    reads_new_key = any(r.is_found and matches(to, r.path) for r in new for to in successors)
    return Usage(_in_order(places), _in_order(named or beside), bool(misses), reads_new_key, True)


def _to_a_key(path: Path) -> Path:
    return _to_a_key(path[:-1]) if path and path[-1] is Each.ITEM else path


def _in_order(places: Iterable[str]) -> list[str]:
    return sorted(set(places), key=lambda at: (at.rpartition(":")[0], int(at.rpartition(":")[2])))
