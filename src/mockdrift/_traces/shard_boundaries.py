"""Whether shards that were read apart gave what one reading would have.

A reader remembers: which calls it has seen, which spans wait for their other half, which lengths
mean a cut. Each shard tells what it left behind and what it would have looked up, as hashes.
Where the two meet, the shards are tied, and are read again as one.
"""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

HashSet: TypeAlias = "array[int]"


def stable_hash(key: object) -> int:
    """A number for a key of strings and numbers. Unlike `hash`, it is the same in any process."""
    return int.from_bytes(hashlib.blake2b(ascii(key).encode(), digest_size=8).digest())


def hash_set(numbers: Iterable[int]) -> HashSet:
    return array("Q", set(numbers))


class Boundary(NamedTuple):
    """The two ends of a shard."""

    wanted: HashSet
    """What would have been read otherwise, had an earlier shard left it."""
    left: HashSet
    with_tools: HashSet
    """The traces near either end that have tool spans."""
    histories: HashSet
    """The traces that have calls only in the messages of model spans, so far as the shard knows."""
    waiting: HashSet
    """The traces with a tool span that still waits, and may turn out to repeat any other."""
    cuts: frozenset[int]
    """The lengths at which results were seen to be cut."""
    lengths: frozenset[int]
    """The lengths of the prose that was taken to be whole."""
    is_long: bool
    """The shard is so long that nothing from before it is remembered after it."""


def find_covered(boundaries: Sequence[Boundary]) -> list[frozenset[int]]:
    """For each shard: the histories to drop, since another shard has the trace's tool spans."""
    histories = {trace for boundary in boundaries for trace in boundary.histories}
    known = {trace for each in boundaries for trace in histories.intersection(each.with_tools)}
    return [frozenset(known.intersection(boundary.histories)) for boundary in boundaries]


def find_ties(boundaries: Sequence[Boundary]) -> Iterator[tuple[int, int]]:
    """The first and the last of each run of shards that must be read as one."""
    left: dict[int, int] = {}
    waiting: dict[int, int] = {}
    cuts: dict[int, int] = {}
    for number, (boundary, dropped) in enumerate(
        zip(boundaries, find_covered(boundaries), strict=True)
    ):
        histories = set(boundary.histories) - dropped
        lookups = (
            (left, (*boundary.wanted, *boundary.waiting, *histories)),
            (waiting, boundary.with_tools),
            (cuts, boundary.lengths),
        )
        if earlier := [known[key] for known, keys in lookups for key in known.keys() & keys]:
            yield min(earlier), number
        if boundary.is_long:
            left.clear()
            waiting.clear()
        left |= dict.fromkeys((*boundary.left, *boundary.with_tools, *histories), number)
        waiting |= dict.fromkeys(boundary.waiting, number)
        cuts |= dict.fromkeys(boundary.cuts, number)
