"""What a tool puts around its answer for its framework, and that framework's traces leave out."""

from mockdrift._core.values.json import Json, JsonObject, dump_like, parse_nested_json


def is_wrapped(value: Json) -> bool:
    """Whether a value is a LangGraph `Command` or a successful Strands `ToolResult`."""
    match value:
        case {"content": _, "Command": dict()}:
            return True
        case {"status": "success", "content": [_, *_] as blocks}:
            return all(isinstance(b, dict) and b.keys() in ({"text"}, {"json"}) for b in blocks)
    return False


def answer_in(wrapper: JsonObject) -> Json:
    """Several blocks are the items of a list."""
    if "Command" in wrapper:
        return wrapper["content"]
    items = [parse_nested_json(item) for block in wrapper["content"] for item in block.values()]
    return items if items[1:] else items[0]


def wrap_like(answer: Json, like: JsonObject) -> JsonObject:
    """A bare answer in the recording's wrapper. What the answer does not tell stays as recorded."""
    if "Command" in like:
        return {**like, "content": answer}
    blocks = like["content"]
    items = answer if blocks[1:] and isinstance(answer, list) else [answer]
    models = (blocks[min(position, len(blocks) - 1)] for position in range(len(items)))
    return {**like, "content": list(map(_block, items, models))}


def _block(item: Json, like: JsonObject) -> JsonObject:
    if "json" in like:
        return {"json": item}
    return {"text": item if isinstance(item, str) else dump_like(item, like["text"])}
