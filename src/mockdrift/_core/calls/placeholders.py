"""What tracers write in place of a value that they scrub, cut short or store elsewhere.

The rest of such a result is still the tool's own. So that it can be judged, each hidden place is
given a recorded value, which can show no drift.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import jsonschema_rs

from mockdrift._core.values.json import Json, JsonObject, dump_like, parse_nested_json
from mockdrift._core.values.key_names import is_data_key, is_state_key, is_tag_key
from mockdrift._core.values.paths import Each, Path, select
from mockdrift._core.values.regex import regex

_MOST_CANDIDATES = 50
_AS_ASCII = bytes(range(128)) + b" " * 128


class Placeholder(NamedTuple):
    how: str
    hint: str
    pattern: str


PLACEHOLDERS = (
    Placeholder(
        "Logfire scrubbed",
        "Logfire: to keep a value, return it from the callback of "
        "logfire.ScrubbingOptions, or pass scrubbing=False to logfire.configure.",
        r"\[Scrubbed due to ",
    ),
    Placeholder(
        "the tracer masked",
        "Exempt tools' results from the tracer's masking: OpenInference's TraceConfig, "
        "Langfuse's `mask`, LangSmith's `anonymizer`, or a processor of the Collector.",
        r"\A(?:__REDACTED__|\[REDACTED\]|<redacted>|<fully masked due to failed mask function>)\Z"
        r"|\[redacted\]|\[SECRET_DETECTED\]",
    ),
    Placeholder(
        "the tracer could not serialise",
        "Have tools return values that JSON can hold.",
        r"\A(?:<(?:not serializable|non-s(?:erial|anit)izable: |max depth exceeded>"
        r"|circular reference>)|\[Unserializable object: )",
    ),
    Placeholder(
        "the tracer cut short",
        "Raise the tracer's limit on the size of a span, or check these tools with --live.",
        r"\A(?:\[This value has been dropped because |<truncated due to size exceeding limit>)"
        r"|\[TRUNCATED: Field exceeded size limit\]",
    ),
    Placeholder(
        "the tracer stored elsewhere",
        "Attachments and large results are not in the export: check these tools with --live.",
        r"@@@langfuseMedia:|\A\s*<persisted-output>|\A(?:braintrust|external)_attachment\Z",
    ),
)
_ANY = regex("|".join(f"({row.pattern})" for row in PLACEHOLDERS))


class KindHidden(Exception):
    """An object lacks recorded fields, and the hidden tag or state might have explained it."""


def may_hold_placeholder(data: bytes) -> bool:
    """A quick test of JSON text, which never misses one."""
    return _search()(data.translate(_AS_ASCII).decode())


@cache
def _search() -> Callable[[str], bool]:
    """JSON may escape an angle bracket. This engine takes a tenth of the time of Python's."""
    anywhere = re.sub(r"\\[AZ]|\\s\*|[<>]", "", _ANY.pattern)
    return jsonschema_rs.validator_for({"pattern": anywhere}).is_valid


def find_placeholders(value: Json, path: Path = ()) -> Iterator[tuple[Path, Placeholder]]:
    value = parse_nested_json(value)
    if row := _placeholder(value):
        yield path, row
    elif isinstance(value, list):
        for item in value:
            yield from find_placeholders(item, (*path, Each.ITEM))
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from find_placeholders(child, (*path, Each.VALUE if is_data_key(key) else key))


def _placeholder(value: Json) -> Placeholder | None:
    """The one that stands for all of a value."""
    match value:
        case str():
            found = _ANY.search(value)
            return PLACEHOLDERS[found.lastindex - 1] if found and found.lastindex else None
        case [str(only)] if parse_nested_json(only) is only:  # Logfire keeps a list a list.
            return _placeholder(only)
        case {"type": str(kind)} if kind.endswith("_attachment"):
            return _placeholder(kind)
    return None


def fill(value: Json, recorded: Sequence[Json]) -> Json:
    """The value with what the recordings have at each hidden place, and without it if nothing.

    The closest recording comes first. Raises `KindHidden`.
    """
    return _fill(value, recorded, recorded)


def _fill(value: Json, here: Sequence[Json], recorded: Sequence[Json]) -> Json:
    if not any(find_placeholders(value)):
        return value
    if isinstance(value, str):
        return dump_like(_fill(parse_nested_json(value), here, recorded), value)
    candidates = [old for old in map(parse_nested_json, here) if isinstance(old, type(value))]
    if isinstance(value, dict):
        return dict(_fill_fields(value, candidates, recorded))
    items = list(islice(chain.from_iterable(candidates), _MOST_CANDIDATES))
    shown = [_fill(item, items, recorded) for item in value if not _is_hidden(item)]
    return shown or items[:1]


def _fill_fields(
    record: JsonObject, candidates: list[JsonObject], recorded: Sequence[Json]
) -> Iterator[tuple[str, Json]]:
    candidates = sorted(candidates, key=lambda old: len(old.keys() ^ record))
    hidden = {key for key in record if _is_hidden(record[key])}
    if candidates and any(is_tag_key(key) or is_state_key(key) for key in hidden):
        went, came = candidates[0].keys() - record, record.keys() - candidates[0] - hidden
        if went and not len(went) == len(came) == 1:
            raise KindHidden
    for key, child in record.items():
        here = [old[key] for old in candidates if key in old]
        if key not in hidden:
            yield key, _fill(child, here, recorded)
        # The object that holds it may have moved.
        elif here := here or list(
            islice(select(list(recorded), (Each.DESCENDANT, key)), _MOST_CANDIDATES)
        ):
            yield key, next((old for old in here if old is not None), None)


def _is_hidden(value: Json) -> bool:
    return bool(_placeholder(parse_nested_json(value)))
