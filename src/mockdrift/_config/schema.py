"""The keys of `drift.toml`, as a JSON Schema."""

from mockdrift._core.compare.rules import RULES
from mockdrift._core.values.json import JsonObject

VERSION = 1

_TEXT = {"type": "string", "minLength": 1, "x-problem": "must not be empty"}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_WORDS = {**_TEXTS, "minItems": 1, "x-problem": "must not be empty"}
_STRINGS = {"type": "object", "additionalProperties": {"type": "string"}}
_POSITIVE = {"type": "number", "exclusiveMinimum": 0, "x-problem": "must be more than 0"}
_EFFECT = {"enum": ["read", "write"]}


def _table(*required: str, **keys: JsonObject) -> JsonObject:
    return {
        "type": "object",
        "properties": keys,
        "required": list(required),
        "additionalProperties": False,
    }


def _each(schema: JsonObject) -> JsonObject:
    return {"type": "object", "additionalProperties": schema}


def _service(*required: str, **keys: JsonObject) -> JsonObject:
    return _table(
        *required,
        kind=_TEXT,
        **keys,
        timeout=_POSITIVE,
        concurrency={"type": "integer", "minimum": 1, "x-problem": "must be at least 1"},
        effect=_EFFECT,
        default={"type": "boolean"},
    )


_SERVICES = {
    "http": _service("url", url=_TEXT, headers=_STRINGS, token_command=_WORDS),
    "aws": _service(region=_TEXT, profile=_TEXT, endpoint_url=_TEXT),
    "mcp": _service(command=_WORDS, env=_STRINGS, url=_TEXT, headers=_STRINGS, token_command=_WORDS)
    | {
        "oneOf": [{"required": ["command"]}, {"required": ["url"]}],
        "dependentSchemas": {"token_command": {"required": ["url"]}},
        "x-problem": "needs either 'command' or 'url'",
    },
    "python": _service(dispatch=_TEXT, tools=_WORDS, context=_TEXT)
    | {
        "oneOf": [{"required": ["dispatch"]}, {"required": ["tools"]}],
        "x-problem": "needs either 'dispatch' or 'tools'",
    },
    "command": _service(env=_STRINGS),
}
_SERVICE = {
    "type": "object",
    "required": ["kind"],
    "properties": {"kind": {"enum": list(_SERVICES)}},
    "allOf": [
        {"if": {"required": ["kind"], "properties": {"kind": {"const": kind}}}, "then": keys}
        for kind, keys in _SERVICES.items()
    ],
}
_CLEANUP = _table(
    "tool",
    tool=_TEXT,
    args={"type": "object"},
    find=_table("tool", tool=_TEXT, args={"type": "object"}, items=_TEXT),
)
_TOOL = _table(
    service=_TEXT,
    call={**_WORDS, "type": ["string", "array"]},
    effect=_EFFECT,
    cleanup=_CLEANUP,
    match=_TEXTS,
    unchecked=_TEXT,
    probes={"type": "array", "items": {"type": "object"}},
    ignore=_TEXTS,
    maps=_TEXTS,
    ok_when=_each({"type": "array"}),
    outage_when=_TEXT,
    compare={"enum": ["same-args"]},
    schema=_TEXT,
    redact=_TEXTS,
    keep=_TEXTS,
)
_WAIVER = _table(
    "tool",
    "reason",
    "until",
    tool=_TEXT,
    rule={"enum": list(RULES)},
    path=_TEXT,
    reason=_TEXT,
    until={},
)

CONFIG = _table(
    version={"type": "integer"},
    scenarios=_TEXT,
    contracts=_TEXT,
    fixtures=_TEXT,
    agent=_table("run", run=_TEXT, seam=_TEXT, timeout=_POSITIVE),
    gate=_table(max_age_days=_POSITIVE, env=_TEXT),
    services=_each(_SERVICE),
    env=_each(_table(services=_each({"type": "object"}))),
    tools=_each(_TOOL),
    waivers={"type": "array", "items": _WAIVER},
)
