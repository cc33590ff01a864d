"""Whether shares that were read apart gave what one reading would have.

A reader remembers: which calls it has seen, which spans wait for their other half, which lengths
mean a cut. Each share tells what it left behind and what it would have looked up, as digests.
Where the two meet, the shares are tied, and are read again as one.
"""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

Tokens: TypeAlias = "array[int]"


def token(key: object) -> int:
    """A number for a key of strings and numbers. Unlike `hash`, it is the same in any process."""
    return int.from_bytes(hashlib.blake2b(ascii(key).encode(), digest_size=8).digest())


def tokens(numbers: Iterable[int]) -> Tokens:
    return array("Q", set(numbers))


class Seam(NamedTuple):
    """The two ends of a share."""

    wanted: Tokens
    """What would have been read otherwise, had an earlier share left it."""
    left: Tokens
    with_tools: Tokens
    """The traces near either end that have tool spans."""
    histories: Tokens
    """The traces that have calls only in the messages of model spans, so far as the share knows."""
    waiting: Tokens
    """The traces with a tool span that still waits, and may turn out to repeat any other."""
    cuts: frozenset[int]
    """The lengths at which results were seen to be cut."""
    lengths: frozenset[int]
    """The lengths of the prose that was taken to be whole."""
    is_long: bool
    """The share is so long that nothing from before it is remembered after it."""


def covered(seams: Sequence[Seam]) -> list[frozenset[int]]:
    """For each share: the histories to drop, since another share has the trace's tool spans."""
    histories = {trace for seam in seams for trace in seam.histories}
    known = {trace for seam in seams for trace in histories.intersection(seam.with_tools)}
    return [frozenset(known.intersection(seam.histories)) for seam in seams]


def ties(seams: Sequence[Seam]) -> Iterator[tuple[int, int]]:
    """The first and the last of each run of shares that must be read as one."""
    left: dict[int, int] = {}
    waiting: dict[int, int] = {}
    cuts: dict[int, int] = {}
    for number, (seam, dropped) in enumerate(zip(seams, covered(seams), strict=True)):
        histories = set(seam.histories) - dropped
        lookups = (
            (left, (*seam.wanted, *seam.waiting, *histories)),
            (waiting, seam.with_tools),
            (cuts, seam.lengths),
        )
        if earlier := [known[key] for known, keys in lookups for key in known.keys() & keys]:
            yield min(earlier), number
        if seam.is_long:
            left.clear()
            waiting.clear()
        left |= dict.fromkeys((*seam.left, *seam.with_tools, *histories), number)
        waiting |= dict.fromkeys(seam.waiting, number)
        cuts |= dict.fromkeys(seam.cuts, number)
