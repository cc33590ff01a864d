"""How to undo what a writing tool made."""

from typing import NamedTuple

from mockdrift._core.protocols.routes import PLACEHOLDER
from mockdrift._core.values import paths
from mockdrift._core.values.json import Json, JsonObject, map_leaves, to_text


class Finder(NamedTuple):
    """A reading tool that lists what a writing one makes."""

    tool: str
    args: JsonObject
    items: paths.Path


class Cleanup(NamedTuple):
    tool: str
    args: JsonObject
    """`$.id` stands for a value in the write's result, and `{name}` for one of its arguments."""
    find: Finder | None = None

    @property
    def tools(self) -> list[str]:
        return [self.tool, self.find.tool] if self.find else [self.tool]


def fill_template(template: Json, result: Json, names: JsonObject) -> Json:
    """A cleanup's arguments for one write; raise LookupError with the part that has no value."""
    if isinstance(template, dict | list):
        return map_leaves(template, lambda leaf: fill_template(leaf, result, names))
    if not isinstance(template, str):
        return template
    if template == "$" or template.startswith(("$.", "$[")):
        found = list(paths.select(result, paths.parse(template)))
        if found in ([], [None], [""]):
            raise LookupError(template)
        return found if found[1:] else found[0]
    if whole := PLACEHOLDER.fullmatch(template):
        return names[whole[1]]
    return PLACEHOLDER.sub(lambda match: to_text(names[match[1]]), template)


def paths_in(template: Json) -> list[str]:
    """The paths that a cleanup's arguments use."""
    strings = paths.select([template], (paths.Each.DESCENDANT, paths.Each.VALUE))
    return [text for text in strings if isinstance(text, str) and text.startswith(("$.", "$["))]
