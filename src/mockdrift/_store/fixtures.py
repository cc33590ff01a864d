"""The fixtures folder: what the real services answered, for checks with no network."""

from pathlib import Path
from typing import NamedTuple

from mockdrift._core.values.json import JsonObject
from mockdrift._store.formats import validate
from mockdrift._store.tool_files import ToolFiles

VERSION = 1

_EXCHANGES = {
    "type": "array",
    "items": {
        "type": "object",
        "required": ["request", "response"],
        "properties": {"request": {"type": "object"}, "response": {"type": "object"}},
    },
}
_FIXTURE = {
    "required": ["calls"],
    "properties": {
        "calls": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["id", "args", "exchanges"],
                "properties": {
                    "id": {"type": "string"},
                    "args": {"type": "object"},
                    "exchanges": _EXCHANGES,
                },
            },
        }
    },
}


class Saved(NamedTuple):
    """One call: its arguments, and the requests that it made with their answers."""

    args: JsonObject
    exchanges: list[JsonObject]


class Fixtures:
    """The saved calls of each tool, by id."""

    def __init__(self, folder: Path) -> None:
        self.files = ToolFiles(folder, ".fixture.json", "version", VERSION)

    def load(self, tool: str) -> dict[str, Saved]:
        document = self.files.load(tool) or {"calls": []}
        validate(document, _FIXTURE, self.files.path(tool))
        return {call["id"]: Saved(call["args"], call["exchanges"]) for call in document["calls"]}

    def save(self, tool: str, calls: dict[str, Saved]) -> None:
        listed = [{"id": name, **calls[name]._asdict()} for name in sorted(calls)]
        self.files.save(tool, {"version": VERSION, "tool": tool, "calls": listed})
