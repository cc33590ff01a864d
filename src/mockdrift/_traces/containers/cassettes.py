"""VCR cassettes in YAML. No tag is ever run."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from mockdrift._core.values.json import MAX_BYTES, MAX_DEPTH, MAX_VALUES, Json
from mockdrift._traces.skipped import DAMAGED, TOO_DEEP, TOO_LARGE, TOO_MANY, Unusable

_CASSETTE = re.compile(rb"^(\xef\xbb\xbf)?(http_)?interactions:", re.MULTILINE)


def is_cassette(head: bytes) -> bool:
    return bool(_CASSETTE.search(head))


def read_cassette(file: BinaryIO) -> Json:
    import yaml

    if len(source := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Unusable(TOO_LARGE)
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    try:
        _check_size(yaml.parse(source, loader))
        return yaml.load(source, loader)
    except yaml.constructor.ConstructorError:
        raise Unusable("cassettes with YAML tags, which are never run") from None
    except (yaml.YAMLError, ValueError):
        raise Unusable(DAMAGED) from None


def _check_size(events: Iterable[Any]) -> None:
    """Before a document is built: libyaml recurses in C, and an alias repeats without limit."""
    import yaml

    values, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # Until it ends, an alias of it is a circle.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH or values > MAX_VALUES:
            raise Unusable(TOO_MANY if values > MAX_VALUES else TOO_DEEP)
