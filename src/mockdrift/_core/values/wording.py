"""Text that someone else wrote, word by word, with nothing in it hidden."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from mockdrift._core.values.regex import regex

_BLANK = regex(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
"""Characters that Unicode classes as letters or marks, but that render as nothing."""
_TAGS = regex("[\U000e0020-\U000e007e]{2,}")
"""An invisible copy of ASCII, which models read."""
_CONTEXT = 5
_MOST_TO_ALIGN = 2_000


class Run(NamedTuple):
    sign: Literal[" ", "-", "+"]
    text: str


def split_words(text: str) -> list[str]:
    """At ASCII whitespace only: any other space is a character that a reviewer should see."""
    return re.findall(r"[^ \t\r\n]+", text)


def visible(text: str) -> str:
    """With each character that shows as nothing, or as a plain space, as its code point."""

    def spell(tags: re.Match[str]) -> str:
        hidden = "".join(chr(ord(tag) - 0xE0000) for tag in tags[0])
        return f"<U+{ord(tags[0][0]):04X}… hidden: {hidden}>"

    return _replace_unseen(_TAGS.sub(spell, text), lambda char: f"<U+{ord(char):04X}>")


def escape_unseen(json_text: str) -> str:
    """The same JSON, in which a reviewer sees such characters."""
    return _replace_unseen(json_text, lambda char: json.dumps(char)[1:-1])


def _replace_unseen(text: str, show: Callable[[str], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        is_unseen = unicodedata.category(char := match[0])[0] in "CZ" or _BLANK.match(char)
        return show(char) if is_unseen else char

    return re.sub(r"[^ -~\t\r\n]", replace, text)


def diff_words(old: str, new: str) -> list[Run]:
    """What is gone and what is new, among a few of the words that stay."""
    ours, theirs = split_words(old), split_words(new)
    is_long = len(ours) * len(theirs) > _MOST_TO_ALIGN**2
    # Aligning takes quadratic time, so long texts go by lines.
    sides = [
        [" ".join(split_words(line)) for line in text.split("\n")] if is_long else words
        for text, words in ((old, ours), (new, theirs))
    ]
    return [run for run in _runs(*sides, is_long=is_long) if run.text]


def _runs(ours: list[str], theirs: list[str], *, is_long: bool) -> Iterator[Run]:
    edits = SequenceMatcher(None, ours, theirs, autojunk=is_long).get_opcodes()
    for n, (kind, start, end, new_start, new_end) in enumerate(edits):
        if kind != "equal":
            yield Run("-", " ".join(ours[start:end]))
            yield Run("+", " ".join(theirs[new_start:new_end]))
            continue
        words = split_words(" ".join(ours[start:end]))
        head = words[:_CONTEXT] if n else []
        tail = words[-_CONTEXT:] if n < len(edits) - 1 else []
        is_short = len(words) <= len(head) + len(tail) + 1
        yield Run(" ", " ".join(words if is_short else [*head, "…", *tail]))
