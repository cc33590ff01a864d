"""The labels of text that a program laid out: the part of it that code relies on."""

import re

from mockdrift._core.values.key_names import is_data_key

_START = 2000
_TOP_LINES = 3
_LABEL = re.compile(
    r"(?:\n|, |; |\| )[ \t]{0,3}(?:[-*] )?"
    r"\**([^\W\d_][^\W\d]*+(?:[ -][^\W\d]++){0,2})\**:\**(?=\s)"
)
_LABEL_END = re.compile(r":\**\s")
_NAME = r"[A-Za-z_][\w .-]{0,40}"
_MARKDOWN_HEAD = r"(?:[^|\n]*\n){0,4}\|.*\|(?=\s*\n\|[ :]*-)"
_CSV_HEAD = rf'"?{_NAME}"?(?:[,\t;]"?{_NAME}"?)+(?=\r?\n[^\n]*[,\t;])'
_AFTER_A_HEADING = r'(?s)(?>[^{\n]{0,200}\n[^{\n]{0,200}|[^{\n]{0,400})\s*+\{\s*".*'
# Each layout: a character that it cannot do without, how it starts, and its labels within that.
_LAYOUTS = [
    (sign, re.compile(start), re.compile(label))
    for sign, start, label in (
        ("{", _AFTER_A_HEADING, r'"([\w-]+)":'),  # JSON
        ("<", r"(?s)\s*<[?\w].*>\s*[^<]*", r"<([A-Za-z][\w:.-]*)[\s>/]"),  # XML
        ("|", _MARKDOWN_HEAD, r"(?<=\|) *([^|\n]*[^|\s])"),
        ("\n", _CSV_HEAD, _NAME),
        ("=", r"(?s)[\w.-]+=.*", r"(?:^|[\s,;&])([A-Za-z_][\w.-]*)="),  # key=value
    )
]


def labels_of(text: str) -> frozenset[str]:
    """The labels of text that is laid out from its start; none for prose."""
    text = text[:_START]
    for sign, start, label in _LAYOUTS:
        if sign in text and (match := start.match(text)):
            return frozenset(name for name in label.findall(match[0]) if not is_data_key(name))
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
