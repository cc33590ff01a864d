"""Where in a scenario file a recorded value stands."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path

from mockdrift._core.values.json import Json
from mockdrift._core.values.paths import Each, Step
from mockdrift._store.files import read_text
from mockdrift._store.json_edit import edit_json


def line_of(file: Path, position: int, path: tuple[Step, ...]) -> int:
    """The line of the first value at a path in one call, or of as much of the path as it has."""
    text, _ = read_text(file)
    document = json.loads(text)
    call = document["tool_calls"][position]
    key, steps = ("error", path[1:]) if call.get("error") else ("result", path)
    _, holder, slot = min(_reach(call, key, steps), key=lambda found: found[0])
    # An edit leaves all before it as it is, so a mark comes to stand on the value's line.
    holder[slot] = mark = secrets.token_hex()
    return edit_json(text, document).partition(mark)[0].count("\n") + 1


def _reach(holder: Json, slot: Json, path: tuple[Step, ...]) -> Iterator[tuple[int, Json, Json]]:
    """Each place on the way, with the number of steps that are left there."""
    yield len(path), holder, slot
    value = holder[slot]
    if not path or not isinstance(value, dict | list):
        return
    descends = path[0] is Each.DESCENDANT
    if descends:
        yield from _reach(holder, slot, path[1:])
    for key in value if isinstance(value, dict) else range(len(value)):
        if isinstance(path[0], Each) or path[0] == key:
            yield from _reach(value, key, path if descends else path[1:])
