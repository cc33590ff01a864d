"""Text for a terminal or a log. What a tool or a user wrote stays text."""

import re
from collections.abc import Iterable
from typing import Any

import click

from mockdrift._core.values.regex import regex

_UNPRINTABLE = regex(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
    "\U000e0000-\U000e007f]"
)


def inert(text: str) -> str:
    """Text with no control character, and nothing that a CI runner would obey as a command."""
    text = _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return re.sub(
        r"^(\s*):(?=:)|(#)#(?=\w*\[)", lambda m: f"{m[1]}: " if m[2] is None else "# #", text
    )


def styled(text: str, colour: str | None = None, **style: Any) -> str:
    """Inert text in a style, which `click.echo` drops in a pipe."""
    return click.style(inert(text), fg=colour, **style)


def dim(text: str) -> str:
    return styled(text, dim=True)


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def paragraphs(*blocks: Iterable[str]) -> str:
    """Blocks of lines, with an empty line between those that have any."""
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"
