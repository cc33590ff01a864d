"""Counted shapes as JSON Schema, and as the JSON in which a contract keeps them."""

from collections.abc import Iterator

from mockdrift._core.calls.policy import Policy
from mockdrift._core.evidence.shapes import MIN_MAP_KEYS, Counts, Record, Shape
from mockdrift._core.values.json import Json, JsonObject
from mockdrift._core.values.paths import Each, Path, Step, Tag, is_named, render
from mockdrift._core.values.string_formats import FORMATS


def tidy(shape: Shape, policy: Policy, path: Path = ()) -> Shape:
    """A copy for keeping: no ignored field, no key of a map, and no word of any value."""

    def child(inner: Shape | None, *step: Step) -> Shape | None:
        if inner is None or (policy.ignore and is_named(policy.ignore, (*path, *step))):
            return None
        return tidy(inner, policy, (*path, *step))

    def record(old: Record) -> Record:
        if is_named(policy.maps, path) or is_named(policy.redact, path) or _has_data_keys(old):
            return Record(old.seen, {}, child(old.as_map(), Each.VALUE), keys_are_data=True)
        fields = {key: kept for key in sorted(old.fields) if (kept := child(old.fields[key], key))}
        for key in (key for key in fields if is_named(policy.optional, (*path, key))):
            fields[key].always = 0
        return Record(old.seen, fields, child(old.values, Each.VALUE), old.keys_are_data)

    return Shape(
        shape.seen,
        shape.always,
        Counts(shape.counts),
        child(shape.items, Each.ITEM),
        child(shape.inner),
        {tag: record(variant) for tag, variant in shape.variants.items()},
        shape.tags_are_data,
    )


def schema_of(shape: Shape) -> JsonObject:
    """A schema that every counted value satisfies, and that allows any new field."""
    if not shape.kinds:
        return {}  # Null alone says nothing of what else may come.
    types = sorted(shape.kinds) + ["null"] * bool(shape.counts["null"])
    schema: JsonObject = {"type": types[0] if len(types) == 1 else types}
    names = (feature.partition("string:")[2] for feature in shape.counts)
    formats = [FORMATS[name] for name in names if name in FORMATS]
    if len(formats) == 1 and formats[0].family in ("time", "uuid"):
        schema |= {"description": formats[0].described, "pattern": f"^{formats[0].pattern}$"}
    if len(formats) == 1 and shape.inner:
        schema |= {"contentMediaType": "application/json", "contentSchema": schema_of(shape.inner)}
    if shape.items:
        schema["items"] = schema_of(shape.items)
    if shape.variants:
        schema |= _object_schema(shape)
    return schema


def outline(schema: Json, path: Path = ()) -> Iterator[tuple[str, str]]:
    """Each place in a schema of ours and what it says of it, for telling what changed."""
    types = schema.get("type", "anything")
    said = schema.get("description") or (" or ".join(types) if isinstance(types, list) else types)
    yield render(path), said + (", optional" if "x-seen" in schema else "")
    if "contentSchema" in schema:
        yield from list(outline(schema["contentSchema"], path))[1:]
    for key, step in (("items", Each.ITEM), ("additionalProperties", Each.VALUE)):
        if isinstance(schema.get(key), dict):
            yield from outline(schema[key], (*path, step))
    for key, child in schema.get("properties", {}).items():
        if isinstance(child, dict):
            yield from outline(child, (*path, key))


def shape_to_json(shape: Shape) -> JsonObject:
    document = {
        "seen": shape.seen,
        "always": shape.always,
        "traits": " ".join(f"{feature}={count}" for feature, count in sorted(shape.counts.items())),
        "items": shape.items and shape_to_json(shape.items),
        "inner": shape.inner and shape_to_json(shape.inner),
        "objects": [
            _record_to_json(tag, shape.variants[tag]) for tag in sorted(shape.variants, key=str)
        ],
        "tags_are_data": shape.tags_are_data,
    }
    return {key: value for key, value in document.items() if value}


def shape_from_json(document: JsonObject) -> Shape:
    def optional(holder: JsonObject, key: str) -> Shape | None:
        return shape_from_json(holder[key]) if key in holder else None

    counts = (entry.split("=") for entry in document["traits"].split())
    variants = {
        Tag(*record["tag"]) if "tag" in record else None: Record(
            int(record["seen"]),
            {key: shape_from_json(child) for key, child in record.get("fields", {}).items()},
            optional(record, "values"),
            record.get("keys_are_data", False),
        )
        for record in document.get("objects", ())
    }
    return Shape(
        int(document["seen"]),
        int(document.get("always", 0)),
        Counts({feature: int(count) for feature, count in counts}),
        optional(document, "items"),
        optional(document, "inner"),
        variants,
        document.get("tags_are_data", False),
    )


def _record_to_json(tag: Tag | None, record: Record) -> JsonObject:
    document = {
        "tag": tag and list(tag),
        "seen": record.seen,
        "fields": {key: shape_to_json(record.fields[key]) for key in sorted(record.fields)},
        "values": record.values and shape_to_json(record.values),
        "keys_are_data": record.keys_are_data,
    }
    return {key: value for key, value in document.items() if value}


def _has_data_keys(record: Record) -> bool:
    if len(record.fields) < MIN_MAP_KEYS or any(map(record.requires, record.fields)):
        return False
    return len({frozenset(shape.kinds) for shape in record.fields.values()}) == 1


def _object_schema(shape: Shape) -> JsonObject:
    record = shape.record
    required = sorted(filter(record.requires, record.fields))
    properties = {key: schema_of(record.fields[key]) for key in sorted(record.fields)}
    for key in properties.keys() - required:
        properties[key]["x-seen"] = f"{record.fields[key].seen} of {record.seen}"
    rules = _variant_rules(shape, required)
    schema = {"properties": properties, "required": required, "allOf": rules}
    if record.values and not record.fields:
        schema["additionalProperties"] = schema_of(record.values)
    return {key: value for key, value in schema.items() if value}


def _variant_rules(shape: Shape, common: list[str]) -> list[JsonObject]:
    """What each variant requires beyond the rest, if one key tells them all apart."""
    tags = sorted(tag for tag in shape.variants if tag)
    if len(tags) < len(shape.variants) or len({tag.key for tag in tags}) > 1:
        return []
    own = {
        tag: sorted({*filter(shape.variants[tag].requires, shape.variants[tag].fields)} - {*common})
        for tag in tags
    }
    return [
        {
            "if": {
                "type": "object",
                "properties": {tag.key: {"const": tag.word}},
                "required": [tag.key],
            },
            "then": {"required": keys},
        }
        for tag, keys in own.items()
        if keys
    ]
