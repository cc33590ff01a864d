"""The keys of `drift.toml`, as a JSON Schema."""

from mockdrift._core.values.json import JsonObject
from mockdrift._transports.base import TEXT, TEXTS, WORDS, Kind, either
from mockdrift._transports.kinds import KINDS

VERSION = 1

_POSITIVE = {"type": "number", "exclusiveMinimum": 0, "x-problem": "must be more than 0"}
_EFFECT = {"enum": ["read", "write"]}


def _table(*required: str, **keys: JsonObject) -> JsonObject:
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": keys, "required": list(required)}


def _each(schema: JsonObject) -> JsonObject:
    return {"type": "object", "additionalProperties": schema}


def _service(kind: Kind) -> JsonObject:
    table = _table(
        kind=TEXT,
        **kind.settings,
        timeout=_POSITIVE,
        concurrency={"type": "integer", "minimum": 1, "x-problem": "must be at least 1"},
        effect=_EFFECT,
        default={"type": "boolean"},
    )
    named = {"required": ["kind"], "properties": {"kind": {"const": kind.name}}}
    return {"if": named, "then": table | kind.constraints}


_SERVICE = {
    "type": "object",
    "required": ["kind"],
    "properties": {"kind": {"enum": list(KINDS)}},
    "allOf": list(map(_service, KINDS.values())),
}
_FUNCTION = {
    "type": "string",
    "pattern": "^[^: ]+:[^: ]+$",
    "x-problem": 'must be like "module:function"',
}
_CLEANUP = either("tool", "function") | _table(
    tool=TEXT,
    args={"type": "object"},
    pattern=TEXT,
    function=_FUNCTION,
    find=_table("tool", tool=TEXT, args={"type": "object"}, items=TEXT),
)
_TOOL = _table(
    service=TEXT,
    call={**WORDS, "type": ["string", "array"]},
    effect=_EFFECT,
    cleanup=_CLEANUP,
    match=TEXTS,
    unchecked=TEXT,
    probes={"type": "array", "items": {"type": "object"}},
    ignore=TEXTS,
    maps=TEXTS,
    optional=TEXTS,
    ok_when=_each({"type": "array"}),
    outage_when=TEXT,
    compare={"enum": ["same-args"]},
    schema=TEXT,
    redact=TEXTS,
    keep=TEXTS,
)
_HOST = {
    "type": "string",
    "pattern": r"^(/.+|(\[[^]]+]|[^/:\s]+)(:\d+)?)$",
    "x-problem": 'must be like "localhost:5432" or "api.example.com"',
}
_AGENT = _table(
    "run",
    run=TEXT,
    seam=TEXT,
    timeout=_POSITIVE,
    sealed={"type": "boolean"},
    allow={"type": "array", "items": _HOST},
    volatile=TEXTS,
)
_WAIVER = _table(
    "tool",
    "reason",
    "until",
    tool=TEXT,
    reason=TEXT,
    until={},
    rule=TEXT,
    path=TEXT,
)

_CONDITION = _each({"type": ["string", "integer", "boolean", "array"], "minItems": 1})
_COLUMNS = ("tool", "args", "result", "error", "error_type", "time", "run", "id", "parent")
_TRACES = _table(
    "tool",
    **dict.fromkeys((*_COLUMNS, "attributes"), TEXT),
    where=_CONDITION,
    error_when=_CONDITION,
) | {
    "anyOf": [{"required": ["result"]}, {"required": ["attributes"]}],
    "x-problem": "needs `result` or `attributes`",
}

CONFIG = _table(
    version={"type": "integer"},
    scenarios=TEXT,
    contracts=TEXT,
    fixtures=TEXT,
    agent=_AGENT,
    gate=_table(max_age_days=_POSITIVE, env=TEXT),
    services=_each(_SERVICE),
    env=_each(_table(services=_each({"type": "object"}))),
    tools=_each(_TOOL),
    traces=_each(_TRACES),
    waivers={"type": "array", "items": _WAIVER},
)
