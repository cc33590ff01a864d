"""MCP tool results: reading the answer out of an envelope, and putting it into one."""

from mockdrift._core.calls.call import Failure
from mockdrift._core.values.json import (
    Json,
    JsonObject,
    dump_like,
    kind_of,
    parse_nested_json,
    try_parse,
)

_STRUCTURED = ("structuredContent", "structured_content")
_IS_ERROR = ("isError", "is_error")
_ENVELOPE_KEYS = {"content", *_STRUCTURED, *_IS_ERROR, "_meta", "meta", "resultType", "result_type"}
_WIRE_NAMES = {"mime_type": "mimeType", "last_modified": "lastModified", "meta": "_meta"}


def is_envelope(value: Json) -> bool:
    """Whether a value is a whole MCP tool result."""
    return (
        isinstance(value, dict)
        and isinstance(value.get("content"), list)
        and value.keys() <= _ENVELOPE_KEYS
        and all(isinstance(block, dict) and "type" in block for block in value["content"])
    )


def is_structured(value: Json) -> bool:
    return is_envelope(value) and _structured(value) is not None


def failure_in(envelope: JsonObject) -> Failure:
    return Failure("tool_error", "\n".join(texts_of(envelope)), envelope)


def has_failed(envelope: JsonObject) -> bool:
    return any(map(envelope.get, _IS_ERROR))


def texts_of(envelope: JsonObject) -> list[str]:
    texts = (block.get("text") for block in envelope["content"])
    return [text for text in texts if isinstance(text, str)]


def content_of(envelope: JsonObject, like: Json) -> Json:
    """Structured content, else the text; of the ways to read them, the one most like `like`."""
    structured, texts = _structured(envelope), texts_of(envelope)
    readings = [] if structured is None else [structured]
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        readings.append(structured["result"])
    has_others = len(texts) < len(envelope["content"])
    # A link or an image beside the text counts only for recordings that kept the blocks.
    if has_others and (not texts or like is None or _are_blocks(like)):
        readings.append(envelope["content"])
    else:
        items, text = list(map(try_parse, texts)), "\n".join(texts)
        if len(items) == 1:
            readings.append(items[0])
        if len(items) != 1 or may_be_an_item(items[0], like):
            readings.append(items)
        readings.append(text)

    def fit(reading: Json) -> tuple[bool, int]:
        both = isinstance(reading, dict) and isinstance(like, dict)
        return kind_of(reading) == kind_of(like), len(reading.keys() & like.keys()) if both else 0

    return max(readings, key=fit)


def may_be_an_item(value: Json, like: Json) -> bool:
    """Whether a lone block is a list of one, and not a page or a sentence in the list's place."""
    if not like or not isinstance(like, list) or isinstance(value, list):
        return False
    model = like[0]
    if isinstance(value, dict) and isinstance(model, dict):
        return bool(value.keys() & model.keys())
    return kind_of(value) == kind_of(model)


def make_envelope(value: Json, like: JsonObject) -> JsonObject:
    """An envelope for a bare result. What the result does not tell stays as recorded."""
    value, texts, structured = parse_nested_json(value), texts_of(like), _structured(like)
    text_is_json = any(parse_nested_json(text) is not text for text in texts)
    boxed = isinstance(structured, dict) and structured.keys() == {"result"}
    if boxed and isinstance(value, dict) and value.keys() == {"result"}:
        value = value["result"]
    elif boxed and may_be_an_item(value, structured["result"]):
        value = [value]
    if isinstance(value, str):
        fresh = [value]
        structured = {"result": value} if boxed else None if text_is_json else structured
    else:
        split = isinstance(value, list) and not (
            len(texts) == 1 and isinstance(parse_nested_json(texts[0]), list)
        )
        parts = value if split else [value]
        fresh = [p if isinstance(p, str) else dump_like(p, next(iter(texts), "")) for p in parts]
        fresh = texts if structured is not None and not (text_is_json or boxed) else fresh
        structured = {"result": value} if boxed else value
    blocks = [{"type": "text", "text": text} for text in fresh]
    return {"content": blocks, "structuredContent": structured}


def conform_envelope(envelope: JsonObject, like: JsonObject) -> JsonObject:
    """The envelope with the recording's own keys, since SDKs differ in names and in nulls."""
    nulls = {key: None for block in like["content"] for key in block if block[key] is None}
    conformed = {**like, "content": [{**block, **nulls, **block} for block in envelope["content"]]}
    for key in like.keys() & _STRUCTURED:
        if like[key] is not None and _structured(envelope) is None:
            del conformed[key]
        elif like[key] is not None:
            conformed[key] = _structured(envelope)
    failed = has_failed(envelope)
    flag = next((key for key in _IS_ERROR if key in like), _IS_ERROR[0])
    return {**conformed, flag: failed} if failed or like.get(flag) else conformed


def on_the_wire(envelope: JsonObject) -> JsonObject | None:
    """An envelope as the protocol spells it; None if its blocks are not the protocol's."""
    blocks = list(map(_with_wire_names, envelope["content"]))
    if not all(map(_is_block, blocks)):
        return None
    meta = envelope.get("_meta", envelope.get("meta"))
    optional = {"structuredContent": _structured(envelope), "_meta": meta}
    given = {key: value for key, value in optional.items() if value is not None}
    return {"content": blocks, **given, "isError": has_failed(envelope)}


def _with_wire_names(part: JsonObject) -> JsonObject:
    """A dump of an SDK's model has Python's names, and nulls that other SDKs refuse."""
    fields = {_WIRE_NAMES.get(key, key): value for key, value in part.items() if value is not None}
    inner = (key for key in ("resource", "annotations") if isinstance(fields.get(key), dict))
    return fields | {key: _with_wire_names(fields[key]) for key in inner}


def _is_block(block: JsonObject) -> bool:
    match block:
        case (
            {"type": "text", "text": str()}
            | {"type": "image" | "audio", "data": str(), "mimeType": str()}
            | {"type": "resource_link", "uri": str(), "name": str()}
            | {"type": "resource", "resource": {"uri": str()}}
        ):
            return True
    return False


def _are_blocks(value: Json) -> bool:
    match value:
        case [{"type": "text" | "image" | "audio" | "resource" | "resource_link"}, *_]:
            return True
    return False


def _structured(envelope: JsonObject) -> Json:
    return next((envelope[key] for key in _STRUCTURED if key in envelope), None)
