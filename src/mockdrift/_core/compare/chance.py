"""How well chance explains a difference between two sets of results.

Every noise score here is a product of three things: how often tools that did not change show such a
difference (a prior), how unlikely the counts are under a random split, and what same-argument
pairs say. Two thresholds turn the product into a severity.
"""

from math import exp, lgamma
from typing import NamedTuple

from mockdrift._core.compare.rules import Severity
from mockdrift._core.values.key_names import is_milestone_key, is_paging_key

BREAKING_BELOW = 0.001
WARNING_BELOW = 0.01
SURE = 0.0001
"""The noise score about a difference that needs no counting, such as types that never overlap."""
KNOWN_TO_VARY = 100.0
"""The prior for what already comes and goes: a large result has hundreds of such things."""


class Frequency(NamedTuple):
    """In how many results, of how many, something was seen."""

    hits: int
    total: int

    def capped(self, results: int) -> "Frequency":
        """Scale counts that are sums over variants or map keys to the results behind them."""
        if self.total <= results:
            return self
        return Frequency(-(-self.hits * results // self.total), results)

    @property
    def ratio(self) -> float:
        return self.hits / self.total

    def __str__(self) -> str:
        return f"{self.hits} of {self.total}"


def chance_of_vanishing(before: Frequency, now: int) -> float:
    """The chance that something is in none of `now` results, after being seen so often before."""
    split = _one_sided(before.hits, before.total, now)
    # All against none also needs the rate itself to fall just so, at one of n + m + 1 values.
    return split / (before.total + now + 1) if before.hits == before.total else split


def chance_of_appearing(before: int, now: Frequency) -> float:
    """The chance that something seen so often now was in none of `before` results."""
    return _one_sided(now.hits, now.total, before)


def prior_of_absence(key: str = "", looseness: float = 0.0, turnover: float = 0.0) -> float:
    """How likely a field is to be optional, or nullable.

    `looseness` is the share of its siblings that are so within one side. `turnover` is the share
    that differ between the sides, which says more: optional fields come and go in groups.
    """
    if is_paging_key(key):
        return KNOWN_TO_VARY
    return (0.2 if is_milestone_key(key) else 0.035) + 0.15 * looseness + 1.5 * turnover


def severity_of(noise_score: float) -> Severity | None:
    if noise_score < BREAKING_BELOW:
        return Severity.BREAKING
    return Severity.WARNING if noise_score < WARNING_BELOW else None


def _one_sided(marked: int, side: int, other: int) -> float:
    """Fisher's exact test at its extreme: all marked results are dealt to one side."""
    total = side + other
    ways = lgamma(side + 1) - lgamma(side - marked + 1)
    return exp(ways - lgamma(total + 1) + lgamma(total - marked + 1))
