"""Scenario files. They are the user's own: keys that we do not know are none of our business."""

import json
import os
import secrets
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from mockdrift._core.calls.call import EXTRAS_KEY, Call, failure_from_json, is_same
from mockdrift._core.calls.scenarios import Expected, Scenario
from mockdrift._core.values.editing import edit_at
from mockdrift._core.values.json import Json, JsonObject, canonical
from mockdrift._core.values.paths import Step, parse
from mockdrift._store.files import fault_in, read_json, read_text, require_readable, write
from mockdrift._store.formats import require_version, validate
from mockdrift._store.journal import Content
from mockdrift._store.json_edit import edit_json
from mockdrift._store.surroundings import (
    REPLAY_KEY,
    SURROUNDINGS,
    surroundings_of,
    surroundings_to_json,
)

if TYPE_CHECKING:
    from mockdrift._core.verdict.results import Rewrite

VERSION = 1

_SCHEMA_WORDS = {"$schema", "$id", "$ref", "$defs", "$comment"}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_EXTRAS = {
    "type": "object",
    "properties": {
        "context": {"type": "object"},
        "removed": _TEXTS,
        "order": {"type": "integer"},
        "yielded": {"type": "array"},
        "messages": {"type": "array"},
    },
}
_CALL = {
    "type": "object",
    "required": ["tool"],
    "properties": {
        "tool": {"type": "string", "minLength": 1},
        "args": {"type": "object"},
        EXTRAS_KEY: _EXTRAS,
        "error": {
            "type": ["object", "null"],
            "required": ["type"],
            "properties": {"type": {"type": "string"}},
        },
    },
    "anyOf": [
        {"required": ["result"]},
        {"required": ["error"], "properties": {"error": {"type": "object"}}},
    ],
    "x-problem": "a call needs a 'result' or an 'error'",
}
_SCENARIO = {
    "type": "object",
    "required": ["tool_calls"],
    "properties": {
        "tool_calls": {"type": "array", "items": _CALL},
        "expected": {"type": "object", "properties": {"must_mention": _TEXTS}},
    },
}
_RUNNABLE = {
    "required": ["input"],
    "properties": {
        "tags": _TEXTS,
        "context": {"type": ["object", "null"]},
        REPLAY_KEY: SURROUNDINGS,
        "expected": {
            "properties": {
                "tool_sequence": {**_TEXTS, "type": ["array", "null"]},
                "max_steps": {"type": ["integer", "null"]},
                "must_not_call": _TEXTS,
            }
        },
    },
}
_OWN_KEYS = ("input", *_SCENARIO["properties"], *_RUNNABLE["properties"])
"""These are no misspellings, and to find that out for each would be slow."""


def load_scenarios(folder: Path, root: Path) -> list[Scenario]:
    paths = scenario_files(folder)
    return [scenario_of(_document(p, _SCENARIO), os.path.relpath(p, root)) for p in paths]


def scenario_files(folder: Path) -> list[Path]:
    """Every scenario below a folder, by name. Hidden files, such as editors leave, are none."""
    paths = []
    for parent, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        above = (each for each in Path(parent).parents if each.is_relative_to(folder))
        if any(map(Path(parent).samefile, above)):  # A link has led in a circle.
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        visible = (name for name in names if not name.startswith("."))
        paths += [Path(parent, name) for name in visible if name.lower().endswith(".json")]
    return sorted(paths)


def scenario_of(document: JsonObject, name: str) -> Scenario:
    context = document.get("context") if isinstance(document.get("context"), dict) else None
    expected = _expected_in(document)
    return Scenario(
        name,
        tuple(_call_of(entry, context or None) for entry in document["tool_calls"]),
        Expected(**{key: expected[key] for key in Expected._fields if key in expected}),
        document.get("input"),
        document.get("seed", 0),
        document.get("tags", ()),
        context,
    )


def _call_of(entry: JsonObject, context: JsonObject | None) -> Call:
    error = failure_from_json(entry["error"]) if entry.get("error") else None
    result, extras = None if error else entry["result"], entry.get(EXTRAS_KEY)
    return Call(entry["tool"], entry.get("args", {}), result, error, context=context, extras=extras)


def load_runnable(path: Path, root: Path) -> Scenario:
    """A scenario to run. Only then do its other keys matter; a misspelt one would check nothing."""
    document = _document(path, _SCENARIO, _RUNNABLE)
    expected = _expected_in(document)
    for text in expected.get("output", ()):
        try:
            parse(text)
        except ValueError as error:
            raise fault_in(path, f"{text!r}: {error}", place="expected.output") from None
    tables = ("", document, ["expected"]), ("expected.", expected, Expected._fields)
    for prefix, table, known in tables:
        absent = [name for name in known if name not in table]
        for key in (key for key in table if key not in (*known, *_OWN_KEYS)):
            meant = [name for name in absent if name != "output" or _holds_paths(table[key])]
            if near := get_close_matches(key, meant, n=1, cutoff=0.85):
                hint = f"Did you mean '{near[0]}'?"
                raise fault_in(path, "unknown key", hint, place=prefix + key)
    scenario = scenario_of(document, os.path.relpath(path, root))
    return scenario._replace(surroundings=surroundings_of(document))


def _expected_in(document: JsonObject) -> JsonObject:
    """An `output` that holds no paths is one of the user's own keys."""
    items = document.get("expected", {}).items()
    return {key: value for key, value in items if key != "output" or _holds_paths(value)}


def _holds_paths(value: Json) -> bool:
    keys = value.keys() - _SCHEMA_WORDS if isinstance(value, dict) else ()
    return any(key.startswith("$") for key in keys)


def save_scenario(path: Path, scenario: Scenario) -> None:
    """Write a new scenario."""
    optional = {"seed": scenario.seed, "tags": scenario.tags, "context": scenario.context}
    expected = scenario.expected._asdict()
    document = {
        "input": scenario.input,
        **{key: value for key, value in optional.items() if value},
        "tool_calls": [call.to_json() for call in scenario.calls],
        "expected": {
            key: value
            for key, value in expected.items()
            if value or key not in ("must_not_call", "output")
        },
        **surroundings_to_json(scenario.surroundings),
    }
    write(path, require_readable(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n"))


def apply_rewrites(path: Path, rewrites: Sequence["Rewrite"]) -> Content:
    """A scenario file's content with other answers to some of its calls, and no other change."""
    held = scenario_of(_document(path, _SCENARIO), path.name).calls
    if not all(r.position < len(held) and is_same(held[r.position], r.old) for r in rewrites):
        cause = "was changed while the refresh ran, so nothing was written"
        raise fault_in(path, cause, "Run the refresh again.")
    text, encoding = read_text(path)
    document = json.loads(text)
    for rewrite in rewrites:
        entry, call = document["tool_calls"][rewrite.position], rewrite.new
        if call.error:
            entry["error"] = {**(entry.get("error") or {}), **call.error.to_json()}
            if call.error.body is None:
                entry["error"].pop("body", None)
        else:
            entry["result"] = call.result
        outdated = "result" if call.error else "error"
        if entry.get(outdated) is not None:
            del entry[outdated]
    return Content(require_readable(path, edit_json(text, document), encoding), encoding)


def _document(path: Path, *schemas: JsonObject) -> JsonObject:
    document: JsonObject = read_json(path)
    if isinstance(document, dict):
        require_version(document.get("drift_version", VERSION), VERSION, path)
    for schema in schemas:
        validate(document, schema, path)
    return document


def _unreadable(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise fault_in(Path(error.filename), f"cannot be read: {error.strerror}")


def line_of(file: Path, position: int, path: tuple[Step, ...]) -> int:
    """The line of the first value at a path in one call, or of as much of the path as it has."""
    text, _ = read_text(file)
    document = json.loads(text)
    call = document["tool_calls"][position]
    key, steps = ("error", path[1:]) if call.get("error") else ("result", path)
    # An edit leaves all before it as it is, so a mark comes to stand on the value's line.
    mark, value = secrets.token_hex(), call[key]
    marked = (edit_at(value, steps[:n], lambda _: mark) for n in range(len(steps), -1, -1))
    call[key] = next(each for each in marked if mark in canonical(each))
    return edit_json(text, document).partition(mark)[0].count("\n") + 1
