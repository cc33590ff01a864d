"""One place in a tool's results, seen from both sides: what the detectors look at."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mockdrift._core import priors
from mockdrift._core.compare.chance import Frequency, chance_gone, prior_of_absence, severity_of
from mockdrift._core.compare.changes import BREAKING, Change, Rule, Severity
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.paths import Path, Step, last_key
from mockdrift._core.values.record_match import Pair


class Contrast(NamedTuple):
    """How often something was seen on each side. As text, it is a finding's evidence."""

    before: Frequency
    now: Frequency
    what: str = ""
    pair_factor: float = 1.0
    """The factor of the best pair that shows it."""

    @property
    def chance(self) -> float:
        return chance_gone(self.before, self.now.total)

    def __str__(self) -> str:
        counts = f"{self.what} in {self.before} recordings, in {self.now} now".lstrip()
        is_close = self.pair_factor < priors.CLOSE_PAIR
        return f"{counts}; the same record shows it" if is_close else counts


class Comparison(NamedTuple):
    path: Path
    old: Shape
    new: Shape
    results: tuple[int, int]
    """How many results stand behind each side, at most."""
    pairs: tuple[Pair, ...] = ()
    known: tuple[Shape, ...] = ()
    """Other evidence on what varies here: earlier traces, and other levels of a tree."""
    noise_factor: float = 1.0
    """Above 1 where the two sides may not be the same kind of thing."""
    pooled: bool = False
    """Variants are mixed here, so only what holds for all of them counts."""
    null_prior: float = prior_of_absence()
    """How likely this place is to be nullable, going by its siblings."""
    answers: int = sys.maxsize
    """How many of the fresh results are left if a call's repeated answer counts once."""
    is_generated: bool = False
    """It is in a model's reply, whose text may hold anything."""
    lacks_nulls: bool = False
    """A key that a fresh object lacks may have been null."""

    def down(self, step: Step | None, old: Shape, new: Shape, **changes: Any) -> "Comparison":
        """A place inside this one."""
        most = changes.pop("results", self.results)
        results = min(most[0], old.seen), min(most[1], new.seen)
        path = self.path if step is None else (*self.path, step)
        return self._replace(path=path, old=old, new=new, results=results, **changes)

    def contrast(
        self, old: tuple[int, int], new: tuple[int, int], what: str = "", pairs: Iterable[Pair] = ()
    ) -> Contrast:
        """Of these hits and totals, and of the pairs that show the difference."""
        before, now = (
            Frequency(*old).capped(self.results[0]),
            Frequency(*new).capped(self.results[1]),
        )
        factor = min((pair.factor(last_key(self.path)) for pair in pairs), default=1.0)
        return Contrast(before, now, what, factor)

    def gone(self, hits: int, what: str = "", pairs: Iterable[Pair] = ()) -> Contrast:
        """Of what so many recordings hold, and no fresh result."""
        return self.contrast(
            (min(hits, self.old.seen), self.old.seen), (0, self.new.seen), what, pairs
        )

    def is_close(self, pair: Pair) -> bool:
        """Whether it is one record seen twice, going by all but this place."""
        return pair.factor(last_key(self.path)) < priors.CLOSE_PAIR

    def chance_lost(self, seen: Contrast) -> float:
        """The chance that what was seen so often is in no fresh result."""
        items = len(self.pairs) >= priors.MANY_ITEMS and len({p.call for p in self.pairs}) == 1
        chance = chance_gone(seen.before, min(seen.now.total, self.answers))
        return chance * priors.WHOLE_LIST if items else chance

    def change(
        self,
        rule: Rule,
        noise: float,
        seen: Contrast | str,
        worst: Severity = BREAKING,
        **rest: Any,
    ) -> Iterator[Change]:
        """The change, unless chance explains it well enough."""
        if isinstance(seen, Contrast):
            noise, rest["remains"] = noise * seen.pair_factor, seen.now.ratio
        # A mixture that chance explains is kept as a hint: the order of the calls may not.
        hint = Severity.INFO if rest.get("remains") else None
        if severity := severity_of(noise * self.noise_factor) or hint:
            severity = max(severity, worst, rule.severity, key=lambda s: s.rank)
            yield Change(rule, rest.pop("path", self.path), severity, evidence=str(seen), **rest)


def first_of(
    place: Comparison, *detectors: Callable[[Comparison], Iterator[Change]]
) -> list[Change]:
    """What the first detector finds that finds anything."""
    return next(filter(None, (list(detector(place)) for detector in detectors)), [])
