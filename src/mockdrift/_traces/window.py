"""A memory of recent records that stays the same size however long the trace is."""

from collections import OrderedDict
from typing import TypeVar

SIZE = 20_000
"""How many entries apart two records can be and still be joined, or known for repeats."""

K = TypeVar("K")
V = TypeVar("V")


class Window(OrderedDict[K, V]):
    """A mapping that forgets its oldest entry once it is full."""

    def __init__(self) -> None:
        super().__init__()
        self.earliest: list[K] = []
        """The first keys that were put: those that could have met an earlier reader's."""

    def put(self, key: K, value: V) -> V | None:
        """Store an entry, and return the value that it pushed out, if any."""
        if len(self.earliest) < SIZE and key not in self:
            self.earliest.append(key)
        self[key] = value
        return self.popitem(last=False)[1] if len(self) > SIZE else None

    @property
    def is_full(self) -> bool:
        return len(self) >= SIZE
