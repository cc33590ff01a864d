"""How to undo what a writing tool made."""

import re
from typing import NamedTuple

from mockdrift._core.calls.matching import is_path
from mockdrift._core.protocols.routes import PLACEHOLDER
from mockdrift._core.values import paths
from mockdrift._core.values.json import Json, JsonObject, map_leaves, to_text
from mockdrift._core.values.regex import regex

_AS_NUMBER = regex(r"\{(\w+):int\}")


class Finder(NamedTuple):
    """A reading tool that lists what a writing one makes."""

    tool: str
    args: JsonObject
    items: paths.Path


class Cleanup(NamedTuple):
    """It has either a tool or a function."""

    tool: str | None
    args: JsonObject
    """`$.id` stands for a value in the write's result, and `{name}` for one of its arguments."""
    find: Finder | None = None
    pattern: re.Pattern[str] | None = None
    """Its named groups give more names, out of the result's text."""
    function: str | None = None

    @property
    def tools(self) -> list[str]:
        return [name for name in (self.tool, self.find.tool if self.find else None) if name]

    def groups_in(self, result: Json) -> JsonObject:
        """What the pattern takes; raise LookupError unless that is one thing."""
        if not self.pattern:
            return {}
        matches = (match for text in _strings(result) for match in self.pattern.finditer(text))
        groups = (tuple(match.groupdict().items()) for match in matches)
        found = {each for each in groups if all(value for _, value in each)}
        if len(found) != 1:  # A guess might remove what is somebody else's.
            raise LookupError(f"a {'single ' if found else ''}match for the cleanup's `pattern`")
        return dict(found.pop())


def fill_template(template: Json, result: Json, names: JsonObject) -> Json:
    """A cleanup's arguments for one write; raise LookupError with the part that has no value."""
    if isinstance(template, dict | list):
        return map_leaves(template, lambda leaf: fill_template(leaf, result, names))
    if not isinstance(template, str):
        return template
    if template == "$" or is_path(template):
        found = list(paths.select(result, paths.parse(template)))
        if found in ([], [None], [""]):
            raise LookupError(template)
        return found if found[1:] else found[0]
    if number := _AS_NUMBER.fullmatch(template):
        try:
            return int(to_text(names[number[1]]))
        except ValueError:
            raise LookupError(f"a whole number for {template}") from None
    if whole := PLACEHOLDER.fullmatch(template):
        return names[whole[1]]
    return PLACEHOLDER.sub(lambda match: to_text(names[match[1]]), template)


def paths_in(template: Json) -> list[str]:
    """The paths that a cleanup's arguments use."""
    return list(filter(is_path, _strings(template)))


def names_in(template: Json) -> set[str]:
    """The names that a cleanup's arguments use."""
    forms = PLACEHOLDER, _AS_NUMBER
    return {name for text in _strings(template) for form in forms for name in form.findall(text)}


def _strings(value: Json) -> list[str]:
    values = paths.select([value], (paths.Each.DESCENDANT, paths.Each.VALUE))
    return [text for text in values if isinstance(text, str)]
