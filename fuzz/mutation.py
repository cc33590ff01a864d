"""Changes to JSON that leave it JSON. Changing bytes seldom gets past the decoder."""

import json
import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

ODD = (
    *(None, True, False, 0, -1, 1.0, 0.5, 2**70, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "tool", "{", "[]", "{}", '"', "\ud800", "é\n", "1e999", "01/13/2027", "9" * 5000),
    *([], [[]], [None], [{}], {}, {"": {}}, {"type": []}, {"result": None}, {"content": []}),
)


def mutated(value: Any, rng: random.Random) -> Any:
    """The value with one part dropped, doubled or replaced, even within JSON text."""
    root = [value]
    slots = list(_slots(root))
    holder, key = rng.choice(slots)
    donor, donated = rng.choice(slots)
    if isinstance(holder[key], str) and rng.random() < 0.7:
        with suppress(ValueError):
            holder[key] = json.dumps(mutated(json.loads(holder[key]), rng))
            return root[0]
    if holder is not root and rng.random() < 0.25:
        del holder[key]
    else:
        choices = (rng.choice(ODD), donor[donated], [holder[key]] * 2)
        holder[key] = json.loads(json.dumps(rng.choices(choices, (4, 2, 1))[0]))
    return root[0]


def _slots(holder: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(holder, dict | list):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            yield from _slots(holder[key])
