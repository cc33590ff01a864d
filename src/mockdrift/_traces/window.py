"""A memory of recent records that stays the same size however long the trace is."""

from collections import OrderedDict
from typing import TypeVar

SIZE = 20_000
"""How many entries apart two records can be and still be joined, or known for repeats."""

K = TypeVar("K")
V = TypeVar("V")


class Window(OrderedDict[K, V]):
    """A mapping that forgets its oldest entry once it is full."""

    def put(self, key: K, value: V) -> V | None:
        """Store an entry, and return the value that it pushed out, if any."""
        self[key] = value
        return self.popitem(last=False)[1] if len(self) > SIZE else None
