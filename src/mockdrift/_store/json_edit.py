"""Changing values in JSON text while indentation, key order and line ends stay as they are."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from mockdrift._core.values.json import Json, canonical

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")


class _Member(NamedTuple):
    """A member of an object, or an item of a list, which has no key."""

    start: int
    key: str | None
    key_end: int
    value_start: int
    end: int
    value: Json


def edit_json(text: str, new: Json) -> str:
    """The text changed as little as it takes to spell `new`."""
    start = _skip(text, 0)
    old, end = _DECODER.raw_decode(text, start)
    whole = _Member(start, None, start, start, end, old)
    return text[:start] + _Editor(text).value(whole, new) + text[end:]


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r"\n([ \t]+)\S", text)
        self._indent = indent[1] if indent else ""
        spaced = bool(re.search(r'":[ \t]', text))
        self._separators = (", ", ": ") if spaced else (",", ":")
        self._ascii = text.isascii() and "\\u" in text

    def value(self, old: _Member, new: Json) -> str:
        source = self._text[old.value_start : old.end]
        if canonical(old.value) == canonical(new):
            return source
        if old.value and new and type(old.value) is type(new) and isinstance(new, dict | list):
            return self._container(old, new)
        # A value that stood on a line of its own spreads out; one within a line stays there.
        fills_a_line = self._starts_a_line(old.start) and (source[0] not in "[{" or not old.value)
        return self._fresh(new, old.start, "\n" in source or fills_a_line)

    def _container(self, old: _Member, new: Json) -> str:
        text, members = self._text, self._members(old.value_start)
        first, last = members[0], members[-1]
        opening, closing = text[old.value_start : first.start], text[last.end : old.end]
        gaps = [text[left.end : right.start] for left, right in pairwise(members)]
        usual = gaps[-1] if gaps else "," + opening[1:] if "\n" in opening else self._separators[0]
        gaps.insert(0, usual)
        if isinstance(new, dict):
            slots = _slots(members, new)
        else:
            slots = {n: n for n in range(min(len(members), len(new)))}
        placed = set(slots.values())
        keys = new if isinstance(new, dict) else range(len(new))
        parts = [
            (gaps[n], self._key(members[n], key) + self.value(members[n], new[key]))
            for n, key in sorted(slots.items())
        ]
        spread = "\n" in usual
        parts += [
            (usual, self._key(last, key) + self._fresh(new[key], last.start, spread))
            for key in keys
            if key not in placed
        ]
        return opening + parts[0][1] + "".join(gap + part for gap, part in parts[1:]) + closing

    def _key(self, member: _Member, key: str | int) -> str:
        if member.key is None:
            return ""
        if member.key == key:
            return self._text[member.start : member.value_start]
        colon = self._text[member.key_end : member.value_start]
        return json.dumps(key, ensure_ascii=self._ascii) + colon

    def _fresh(self, value: Json, at: int, spread: bool) -> str:
        if not spread:
            return json.dumps(value, ensure_ascii=self._ascii, separators=self._separators)
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        margin = line[: len(line) - len(line.lstrip(" \t"))]
        separators = (",", self._separators[1])
        text = json.dumps(
            value, ensure_ascii=self._ascii, indent=self._indent, separators=separators
        )
        return text.replace("\n", self._newline + margin)

    def _starts_a_line(self, at: int) -> bool:
        return at > 0 and not self._text[self._text.rfind("\n", 0, at) + 1 : at].strip()

    def _members(self, at: int) -> list[_Member]:
        text, keyed, members = self._text, self._text[at] == "{", []
        while text[at] not in "]}":
            start = value_start = key_end = _skip(text, at + 1)
            key = None
            if keyed:
                key, key_end = _DECODER.raw_decode(text, start)
                value_start = _skip(text, _skip(text, key_end) + 1)
            value, end = _DECODER.raw_decode(text, value_start)
            members.append(_Member(start, key, key_end, value_start, end, value))
            at = _skip(text, end)
        return members


def _slots(members: list[_Member], new: Mapping[str, Json]) -> dict[int, Json]:
    """Which new key each member takes: its own, else a free one with its value, else any free."""
    taken = {member.key: n for n, member in enumerate(members) if member.key in new}
    orphans = [n for n, member in enumerate(members) if taken.get(member.key) != n]
    free: dict[str, deque[str]] = defaultdict(deque)
    for key in (key for key in new if key not in taken):
        free[canonical(new[key])].append(key)
    rest = []
    for n in orphans:
        if heirs := free[canonical(members[n].value)]:
            taken[heirs.popleft()] = n
        else:
            rest.append(n)
    taken.update(zip([key for key in new if key not in taken], rest, strict=False))
    return {n: key for key, n in taken.items()}


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
