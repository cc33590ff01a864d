"""Places in a result, and the part of JSONPath that names them.

A path runs straight through JSON that is held in a string, as if the string were not there.
"""

import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple, TypeAlias

from mockdrift._core.values.json import Json, parse_nested_json
from mockdrift._core.values.regex import regex


class Each(Enum):
    """A step to many children at once."""

    ITEM = "[*]"
    VALUE = ".*"
    DESCENDANT = ".."


class Tag(NamedTuple):
    """A step that stays in place, and keeps only the objects of one variant."""

    key: str
    word: str


Step: TypeAlias = str | Each | Tag
Path: TypeAlias = tuple[Step, ...]

_NAME = regex(r"[^\W\d]\w*")
_STEP = regex(
    r"""(?P<descend>\.\.)?(?:
        (?(descend)|\.)(?P<name>[^.\[\]\s*]+)
      | (?(descend)|\.)(?P<value>\*)
      | \[(?: (?P<item>\*) | (?P<double>"(?:[^"\\]|\\.)*") | '(?P<single>(?:[^'\\]|\\.)*)' )\]
    )""",
    re.VERBOSE,
)


def untag(path: Path) -> Path:
    """The path without its tags."""
    return tuple(step for step in path if not isinstance(step, Tag))


def last_key(path: Path) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def render(path: Path) -> str:
    """The path as JSONPath that `parse` reads back."""
    text = "$"
    for step in untag(path):
        if isinstance(step, Each):
            part = step.value
        elif isinstance(step, str) and _NAME.fullmatch(step):
            part = f".{step}"
        else:
            part = f"[{json.dumps(step, ensure_ascii=False)}]"
        text += part.removeprefix(".") if text.endswith("..") else part
    return text


def parse(text: str) -> Path:
    """Read JSONPath made of names, wildcards and `..`; raise ValueError for anything else."""
    if not text.startswith("$"):
        raise ValueError("a path starts with '$'")
    steps: list[Step] = []
    position = 1
    while position < len(text):
        match = _STEP.match(text, position)
        if not match:
            raise ValueError(
                f'cannot read {text[position:]!r}; a step is .name, ["name"], [*], .* or ..name'
            )
        if match["descend"]:
            steps.append(Each.DESCENDANT)
        steps.append(_read_step(match))
        position = match.end()
    return tuple(steps)


def _read_step(match: re.Match[str]) -> Step:
    if match["double"]:
        return str(json.loads(match["double"]))
    if match["single"] is not None:
        return re.sub(r"\\(.)", r"\1", match["single"])
    return match["name"] or (Each.ITEM if match["item"] else Each.VALUE)


def matches(pattern: Path, path: Path) -> bool:
    """Whether a pattern names exactly this place. As in JSONPath, `[*]` and `.*` are alike."""
    return _matches(pattern, untag(path))


def _matches(pattern: Path, path: Path) -> bool:
    if not pattern or not path:
        return pattern == path
    if pattern[0] is Each.DESCENDANT:
        return any(_matches(pattern[1:], path[skip:]) for skip in range(len(path)))
    fits = isinstance(pattern[0], Each) or pattern[0] == path[0]
    return fits and _matches(pattern[1:], path[1:])


def is_named(patterns: Iterable[Path], path: Path) -> bool:
    """Whether any pattern names exactly this place."""
    return any(matches(pattern, path) for pattern in patterns)


def is_covered(patterns: Iterable[Path], path: Path) -> bool:
    """Whether any pattern names this place, or one that holds it."""
    return any(matches(p, path[:end]) for p in patterns for end in range(len(path) + 1))


def remainders(pattern: Path, path: Path) -> Iterator[Path]:
    """What a pattern covers at or below a place, as patterns that start there."""
    for cut in range(len(pattern) + 1):
        head, rest = pattern[:cut], pattern[cut:]
        reaches_any_depth = not rest or rest[0] is Each.DESCENDANT
        if is_covered([head], path) if reaches_any_depth else matches(head, path):
            yield rest


def select(value: Json, path: Path) -> Iterator[Json]:
    """Every value that the path leads to."""
    if not path:
        yield value
        return
    step, rest, value = path[0], path[1:], parse_nested_json(value)
    if isinstance(step, Tag):
        if isinstance(value, dict) and value.get(step.key) == step.word:
            yield from select(value, rest)
    elif isinstance(step, str):
        if isinstance(value, dict) and step in value:
            yield from select(value[step], rest)
    elif isinstance(value, dict | list):
        if step is Each.DESCENDANT:
            yield from select(value, rest)
        for child in value.values() if isinstance(value, dict) else value:
            yield from select(child, path if step is Each.DESCENDANT else rest)
