"""The labels of text that a program laid out: the part of it that code relies on."""

import json
import re

from mockdrift._core.values.key_names import is_data_key
from mockdrift._core.values.regex import regex

_START = 2000
_TOP_LINES = 3
_LABEL = regex(
    r"(?:\n|, |; |\| )[ \t]{0,3}(?:[-*] )?"
    r"\**([^\W\d_][^\W\d]*+(?:[ -][^\W\d]++){0,2})\**:\**(?=\s)"
)
_LABEL_END = regex(r":\**\s")
_NAME = r"[A-Za-z_][\w .-]{0,40}"
_MARKDOWN_HEAD = r"(?:[^|\n]*\n){0,4}\|.*\|(?=\s*\n\|[ :]*-)"
_CSV_HEAD = rf'"?{_NAME}"?(?:[,\t;]"?{_NAME}"?)+(?=\r?\n[^\n]*[,\t;])'
_COLUMN = r"[A-Za-z%][\w%/().-]*+(?: [\w%/().-]++){0,2}+"
_ALIGNED_HEAD = rf" *{_COLUMN}(?: {{2,}}+{_COLUMN})++(?= *\r?\n[^\n]*\S  )"
_XML = r"(?s)\s*<[?\w].*>\s*[^<]*"
_NAMESPACE = regex(r"""\sxmlns(?::\w+)?=["']([^"'?]*)""")
_SECTION = regex(r"(?m)^(#{1,6} [^\W\d][^\W\d]*+(?: [^\W\d]++){0,2})\r?\n\s*+([^\n#][^\n]*)")
_BLOCKS = {
    "code": regex("```"),
    "a table": regex(r"\|"),
    "a link": regex(r"(?:[-*] )?!?\[[^]]*]\([^)]*\)\s*$"),
    "text": regex(""),
}
UNDER = " over "
"""Between a Markdown heading and the kind of block under it."""
_AFTER_A_HEADING = r'(?s)(?>[^{\n]{0,200}\n[^{\n]{0,200}|[^{\n]{0,400})\s*+\{\s*".*'
# Each layout: a character that it cannot do without, how it starts, and its labels within that.
_LAYOUTS = [
    (sign, regex(start), regex(label))
    for sign, start, label in (
        ("{", _AFTER_A_HEADING, r'"([\w-]+)":'),  # JSON
        ("<", _XML, r"<([A-Za-z][\w:.-]*)[\s>/]"),
        ("|", _MARKDOWN_HEAD, r"(?<=\|) *([^|\n]*[^|\s])"),
        ("\n", _CSV_HEAD, _NAME),
        ("\n", _ALIGNED_HEAD, _COLUMN),
        ("=", r"(?s)[\w.-]+=[^=].*", r"(?:^|[\s,;&])([A-Za-z_][\w.-]*)="),  # key=value
    )
]


def labels_of(text: str) -> frozenset[str]:
    """The labels of text that is laid out from its start; none for prose."""
    text = text[:_START]
    for sign, start, label in _LAYOUTS:
        if sign in text and (match := start.match(text)):
            names = {name for name in label.findall(match[0]) if not is_data_key(name)}
            return frozenset(names | _notation(start.pattern, match[0]))
    if text.startswith("#") and (sections := _SECTION.findall(text)):
        kinds = (
            (title, next(k for k, sign in _BLOCKS.items() if sign.match(line)))
            for title, line in sections
        )
        return frozenset(f"{title}{UNDER}{kind}" for title, kind in kinds) | _pairs_in(text)
    return _pairs_in(text)


def _notation(layout: str, text: str) -> set[str]:
    """What a parser must be told besides the labels."""
    if layout == _CSV_HEAD:
        return {f"delimiter {json.dumps(sign)}" for sign in re.findall(r"[,\t;]", text)}
    return {f"xmlns {uri}" for uri in _NAMESPACE.findall(text)} if layout == _XML else set()


def _pairs_in(text: str) -> frozenset[str]:
    if len(_LABEL_END.findall(text)) > 1:
        text = "\n" + text
        first = _LABEL.search(text)
        if first and text.count("\n", 0, first.end()) <= _TOP_LINES:
            labels = frozenset(_LABEL.findall(text, first.start()))
            return labels if len(labels) > 1 else frozenset()
    return frozenset()


def words_of(text: str) -> set[str]:
    """The words of a text, less its labels."""
    labels = {word for label in labels_of(text) for word in label.casefold().split()}
    return set(re.findall(r"\w+", text[:_START].casefold())) - labels
