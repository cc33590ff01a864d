"""VCR cassettes in YAML. No tag is ever run."""

import re
from typing import BinaryIO

from mockdrift._core.values import MAX_BYTES, MAX_DEPTH, Json
from mockdrift._traces.skipped import DAMAGED, TOO_DEEP, TOO_LARGE, Unusable

_CASSETTE = re.compile(rb"^(\xef\xbb\xbf)?(http_)?interactions:", re.MULTILINE)


def is_cassette(head: bytes) -> bool:
    return bool(_CASSETTE.search(head))


def read_cassette(file: BinaryIO) -> Json:
    import yaml

    if len(source := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Unusable(TOO_LARGE)
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    try:
        # libyaml builds a document by recursion in C, where too deep means a crash.
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise Unusable(TOO_DEEP)
        return yaml.load(source, loader)
    except yaml.constructor.ConstructorError:
        raise Unusable("cassettes with YAML tags, which are never run") from None
    except (yaml.YAMLError, ValueError):
        raise Unusable(DAMAGED) from None
