"""What a model is told besides the conversation, and whether that has changed."""

import json
import re
from collections.abc import Iterator, Set
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from typing import NamedTuple

from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.values.json import Json, JsonObject, digest, shorten
from mockdrift._core.values.regex import regex

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ZONE = r"(?:Z|\s?[+-]\d\d:?\d\d|\s[A-Z]{1,3}[TC])"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm])?{_ZONE}?"
_VOLATILE = regex(
    rf"""(?<![\w.])(?:
        (?i:[\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}})
      | (?:{_WEEKDAY},?\s+)?
        (?: \d{{4}}[-/]\d\d?[-/]\d\d? | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d
          | {_MONTH},?\s\d{{4}} | {_MONTH}\.?\s+{_DAY}(?:(?:\s{_CLOCK})?,?\s\d{{4}})?
          | {_DAY}[\s-](?:of\s)?{_MONTH}(?:\.?,?[\s-](?:\d\d)?\d\d(?!:))? )
        (?:T{_CLOCK} | ,?\s\(?{_WEEKDAY}\b\)?)?
      | {_CLOCK} | 1[6-9]\d{{8}}(?:\d{{3}}|\.\d+)? | (?<=[Tt]oday\sis\s){_WEEKDAY}
      | (?<=<pyai:context\ id="toolset:)[^"]+  # pydantic-ai names an MCP server by its host.
    )(?!\w)""",
    re.VERBOSE,
)
_MASK = "…"
_MOST_LINES, _WIDTH = 24, 160

Volatile = tuple[re.Pattern[str], ...]


class Prompt(NamedTuple):
    model: str
    instructions: str
    tools: JsonObject
    """Their definitions, by name."""
    schema: Json
    """Of the answer."""

    def name(self, volatile: Volatile) -> str:
        """The same for prompts that do not differ."""
        return digest(self._texts(volatile))

    def differences(self, now: "Prompt", volatile: Volatile) -> list[str]:
        """Each part that differs, in words and as a diff."""
        if self == now:
            return []
        old, new = self._texts(volatile), now._texts(volatile)
        return [
            f"{part} is {'gone' if part in old else 'new'}"
            if (part in old) != (part in new)
            else "\n".join([f"{part} changed:", *diff_lines(old[part], new[part])])
            for part in old | new
            if old.get(part) != new.get(part)
        ]

    def _texts(self, volatile: Volatile) -> dict[str, str]:
        parts = {f"the tool {name}": tool for name, tool in sorted(self.tools.items())}
        parts |= {} if self.schema is None else {"the answer's schema": self.schema}
        return {
            "the model": self.model,  # A date in its name counts.
            "the instructions": without_volatile(self.instructions, volatile),
            **{part: _steady_json(value, volatile) for part, value in parts.items()},
        }


def trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


@lru_cache(maxsize=2**10)
def without_volatile(text: str, volatile: Volatile) -> str:
    """Without what differs from day to day, or between a value and its stand-in."""
    text = trimmed(text)
    for pattern in volatile:
        text = pattern.sub(lambda match: _MASK * bool(match[0]), text)
    return Redactor().text(_VOLATILE.sub(_MASK, text))


def is_explained_by(words: Set[str], old: str, new: str, *, may_shrink: bool) -> bool:
    """Whether all that is new in a text is among these words, or a number."""
    was, now = (re.findall(r"\w+", text.casefold()) for text in (old, new))
    edits = (
        e for e in SequenceMatcher(None, was, now, autojunk=False).get_opcodes() if e[0] != "equal"
    )
    return all(
        (may_shrink or start < end) and all(w in words or w.isdecimal() for w in now[start:end])
        for *_, start, end in edits
    )


def diff_lines(old: str, new: str) -> Iterator[str]:
    lines = list(unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=1))[3:]
    for n, line in enumerate(lines[:_MOST_LINES]):
        if line.startswith("@@"):
            yield f"    {_MASK}"
            continue
        # A long line is shown from where it leaves its neighbour of the other side.
        others = [
            near[1:] for near in lines[max(n - 1, 0) : n + 2] if {near[0], line[0]} == {*"+-"}
        ]
        start = max((_prefix_length(line[1:], other) for other in others), default=0) - _WIDTH // 4
        text = _MASK + line[1 + start :] if start > 0 and len(line) > _WIDTH else line[1:]
        yield f"  {line[0]} {shorten(text, _WIDTH)}"
    if lines[_MOST_LINES:]:
        yield f"    and {len(lines) - _MOST_LINES} more lines"


def _prefix_length(ours: str, theirs: str) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(theirs)
    )


def _steady_json(value: Json, volatile: Volatile) -> str:
    def normalized(part: Json, key: str = "") -> Json:
        if isinstance(part, dict):
            return {name: normalized(child, name) for name, child in part.items()}
        if isinstance(part, list):  # Made from a set, these come in any order.
            items = list(map(normalized, part))
            return sorted(items, key=str) if key in ("required", "enum") else items
        return without_volatile(part, volatile) if isinstance(part, str) else part

    return json.dumps(normalized(value), indent=1, sort_keys=True, ensure_ascii=False)
