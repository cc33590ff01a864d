"""Any JSON text, in any layout, edited to spell a value near its own."""

import json
import random
import re
import sys
from zlib import crc32

import atheris
from mutation import mutated

with atheris.instrument_imports(include=["mockdrift"]):
    from mockdrift._core.values.json import canonical
    from mockdrift._store.json_edit import edit_json

SEED = '{"a": [1, {"b": "é"}], "c": {}}'
SPACES = ("", "", " ", "\n", "\r\n", "\t", "\n  ", "\r")


def run(data: bytes) -> None:
    try:
        text = data.decode()
        new, rng = json.loads(text), random.Random(crc32(data))
        for _ in range(rng.randint(0, 4)):
            new = mutated(new, rng)
        unchanged = canonical(new) == canonical(json.loads(text))
    except (ValueError, RecursionError):
        return
    once = edit_json(text, new)
    assert canonical(json.loads(once)) == canonical(new)
    assert edit_json(once, new) == once
    assert once == text or not unchanged


def mutate(data: bytes, limit: int, seed: int) -> bytes:
    rng = random.Random(seed)
    if rng.random() < 0.4:
        return atheris.Mutate(data, limit)
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        value = json.loads(SEED)
    text = json.dumps(mutated(value, rng), indent=rng.choice([None, 0, 2]))
    return re.sub(r"\n *", lambda _: rng.choice(SPACES), text).encode()[:limit]


if __name__ == "__main__":
    atheris.Setup(sys.argv, run, custom_mutator=mutate)
    atheris.Fuzz()
