"""The changes from a tool's pinned definition to the one that its server lists now."""

import re
from collections.abc import Iterator
from itertools import groupby

from mockdrift._core.calls.prompts import without_volatile
from mockdrift._core.compare.changes import BREAKING, INFO, WARNING, Rule, Severity
from mockdrift._core.compare.rules import pins as rules
from mockdrift._core.compare.rules.outcomes import TOOL_GONE
from mockdrift._core.compare.rules.pins import PinChange
from mockdrift._core.contracts.pins import no_longer_reads
from mockdrift._core.pins.alternatives import TooComplex
from mockdrift._core.pins.fields import Field, FieldPair, pair_fields
from mockdrift._core.pins.narrowing import REQUIRED, find_narrowings
from mockdrift._core.pins.successors import find_successors
from mockdrift._core.values.json import Json, JsonObject, canonical, preview
from mockdrift._core.values.paths import Path, render
from mockdrift._core.values.wording import split_words

INPUT, OUTPUT = "inputSchema", "outputSchema"


def pin_change(
    rule: Rule, path: Path, after: str = "", severity: Severity | None = None, **more: Json
) -> PinChange:
    more = {"evidence": "by the server's list of tools", "calls": frozenset(), **more}
    severity = severity or rule.severity
    return PinChange(rule, path, severity, after=after, holds=None, outcome=None, **more)


def compare_definitions(old: JsonObject, new: JsonObject) -> list[PinChange]:
    """What is harmless comes last, as one change."""
    found = [*compare_words(("description",), *(s.get("description", "") for s in (old, new)))]
    if no_longer_reads(old, new):
        worse = ", but that it may destroy" * bool(_hints(new).get("destructiveHint"))
        found.append(pin_change(rules.EFFECT_CHANGED, ("annotations",), worse))
    elif (was := _hints(old)) != (now := _hints(new)):
        keys = (key for key in was if was[key] != now.get(key))
        changed = [f"{key} {preview(now[key])}" if key in now else f"no {key}" for key in keys]
        found.append(_harmless(", ".join(changed) or "new hints"))
    if _hints(new).get("taskSupport") == "required" != _hints(old).get("taskSupport"):
        found.append(pin_change(rules.INPUT_NARROWED, ("execution",), "now runs only as a task"))
    for key, rule, compare in (
        (INPUT, rules.INPUT_NARROWED, _compare_inputs),
        (OUTPUT, rules.OUTPUT_CHANGED, _compare_outputs),
    ):
        try:
            found += compare(old.get(key), new.get(key)) if old.get(key) != new.get(key) else ()
        except (TooComplex, RecursionError):
            words = "has changed, and is too complex to compare: read its difference in the pin"
            found.append(pin_change(rule, (key,), words, BREAKING))
    harmless = dict.fromkeys(c.after for c in found if c.rule is rules.DEFINITION_EXTENDED)
    found = [change for change in found if change.rule is not rules.DEFINITION_EXTENDED]
    return found + [_harmless(f"has {'; '.join(harmless)}")] * bool(harmless)


def compare_words(path: Path, old: str, new: str) -> Iterator[PinChange]:
    was, now = (" ".join(split_words(text)) for text in (old, new))
    if was != now:
        severity = INFO if without_volatile(was, ()) == without_volatile(now, ()) else WARNING
        yield pin_change(rules.DESCRIPTION_CHANGED, path, severity=severity, texts=(old, new))


def tool_gone(successor: str | None) -> PinChange:
    return pin_change(TOOL_GONE, (), f"the server does not list it{_likely_now(successor)}")


def _likely_now(successor: str | None) -> str:
    return f"; likely now {successor}" if successor else ""


def _harmless(words: str) -> PinChange:
    return pin_change(rules.DEFINITION_EXTENDED, (), words)


def _hints(definition: JsonObject) -> JsonObject:
    title = {"title": definition["title"]} if definition.get("title") else {}
    return {**definition.get("annotations", {}), **definition.get("execution", {}), **title}


def _compare_inputs(old: Json, new: Json) -> Iterator[PinChange]:
    explained: set[Path] = set()
    added: list[Path] = []
    for pair in pair_fields(old, new):
        path = (INPUT, *pair.path)
        yield from compare_words(path, pair.old.description, pair.new.description)
        yield from _compare_defaults(path, pair.old.default, pair.new.default)
        successors = _successors(pair)
        if not (pair.path and _is_no_record(pair.new)):
            for name in pair.gone:
                hint = _likely_now(successors.get(name))
                yield pin_change(rules.ARGUMENT_GONE, (*path, name), hint)
            explained |= {(*pair.path, name) for name in (*pair.gone, *successors.values())}
        added += [(*pair.path, name) for name in pair.added]
    narrowings = sorted(find_narrowings(old, new), key=lambda n: (render(n.path), n.severity.rank))
    for place, group in groupby(narrowings, key=lambda narrowing: narrowing.path):
        own = list(group)
        if place not in explained:
            words = "; ".join(narrowing.words for narrowing in own)
            words = words.replace(REQUIRED, "is new and required") if place in added else words
            yield pin_change(rules.INPUT_NARROWED, (INPUT, *place), words, own[0].severity)
            explained.add(place)
    if optional := [place for place in added if place not in explained]:
        yield _harmless(_new("optional argument", optional))
    if any(n.path not in (*added, *explained) for n in find_narrowings(new, old)):
        yield _harmless("a wider input schema")


def _is_no_record(field: Field) -> bool:
    """Whether it has become a map or no object, so that only what it accepts can be compared."""
    return not any(
        each["type"] == "object" and each.get("properties") for each in field.alternatives
    )


def _compare_defaults(path: Path, old: Json, new: Json) -> Iterator[PinChange]:
    def items(default: Json) -> Json:
        """Servers make these from sets, in another order at each start."""
        parts = re.split(r", ?", default) if isinstance(default, str) else default
        return sorted(map(canonical, parts)) if isinstance(parts, list) else parts

    if old is None and new is not None:
        yield _harmless("a new default")
    elif items(old) != items(new) or isinstance(old, bool) != isinstance(new, bool):
        now = "and now has none" if new is None else f"now {preview(new)}"
        yield pin_change(rules.DEFAULT_CHANGED, path, now, before=preview(old))


def _compare_outputs(old: Json, new: Json) -> Iterator[PinChange]:
    if old is None:
        yield pin_change(rules.STRUCTURE_ADDED, ())
        return
    if new is None:
        words = "is gone, and with it the promise of structuredContent"
        has_fields = any(pair.gone for pair in pair_fields(old, {}))
        yield pin_change(
            rules.OUTPUT_CHANGED, (OUTPUT,), words, BREAKING if has_fields else WARNING
        )
        return
    pairs = pair_fields(old, new)
    for pair in pairs:
        path, was, now = (OUTPUT, *pair.path), pair.old.types, pair.new.types
        if now - was - ({"integer"} if "number" in was else set()):
            words = f"was {_either(was)}, is now {_either(now)}"
            yield pin_change(rules.OUTPUT_CHANGED, path, words)
            continue
        if pair.old.is_required and not pair.new.is_required:
            yield pin_change(rules.OUTPUT_CHANGED, path, "is no longer required", WARNING)
        successors = _successors(pair)
        for name in pair.gone:
            hint = _likely_now(successors.get(name))
            yield pin_change(rules.OUTPUT_CHANGED, (*path, name), f"is gone{hint}")
    if added := [(*pair.path, name) for pair in pairs for name in pair.added]:
        yield _harmless(_new("output field", added))
    if any(p.new.types < p.old.types or p.new.is_required > p.old.is_required for p in pairs):
        yield _harmless("a stricter output schema")


def _either(types: set[str]) -> str:
    return "anything" if len(types) > 5 else " or ".join(sorted(types))


def _new(noun: str, places: list[Path]) -> str:
    names = ", ".join(render(place).removeprefix("$").removeprefix(".") for place in places)
    return f"the new {noun}{'s' * bool(places[1:])} {names}"


def _successors(pair: FieldPair) -> dict[str, str]:
    """One that is left on each side will do, if the two are of a kind."""
    gone, added = pair.gone, pair.added
    was, now = ({name: field.description for name, field in s.items()} for s in (gone, added))
    found = find_successors(was, now)
    left = [name for name in gone if name not in found]
    if len(left) == 1:
        kind = gone[left[0]].types, gone[left[0]].is_required
        alike = [name for name, f in added.items() if (f.types, f.is_required) == kind]
        alike = [name for name in alike if name not in found.values()]
        found |= {left[0]: alike[0]} if len(alike) == 1 and (kind[1] or len(added) == 1) else {}
    return found
