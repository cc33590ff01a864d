"""One place in a tool's results, seen from both sides: what the detectors look at."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mockdrift._core import priors
from mockdrift._core.compare.chance import Frequency, prior_of_absence, severity_of
from mockdrift._core.compare.changes import Change, Rule, Severity
from mockdrift._core.evidence.shapes import Shape
from mockdrift._core.values.paths import Path, Step, last_key
from mockdrift._core.values.record_match import Pair


class Comparison(NamedTuple):
    path: Path
    old: Shape
    new: Shape
    results: tuple[int, int]
    """How many results stand behind each side, at most."""
    pairs: tuple[Pair, ...] = ()
    known: tuple[Shape, ...] = ()
    """Other evidence on what varies here: earlier traces, and other levels of a tree."""
    unlike: float = 1.0
    """Above 1 where the two sides may not be the same kind of thing."""
    pooled: bool = False
    """Variants are mixed here, so only what holds for all of them counts."""
    null_prior: float = prior_of_absence()
    """How likely this place is to be nullable, going by its siblings."""

    def down(self, step: Step | None, old: Shape, new: Shape, **changes: Any) -> "Comparison":
        """A place inside this one."""
        most = changes.pop("results", self.results)
        results = min(most[0], old.seen), min(most[1], new.seen)
        path = self.path if step is None else (*self.path, step)
        return self._replace(path=path, old=old, new=new, results=results, **changes)

    def before(self, hits: int, total: int) -> Frequency:
        return Frequency(hits, total).capped(self.results[0])

    def now(self, hits: int, total: int) -> Frequency:
        return Frequency(hits, total).capped(self.results[1])

    def pair_factor(self, witnesses: Iterable[Pair]) -> float:
        """The factor by which the best of these pairs lessens a noise score about this place."""
        return min((pair.noise_score(last_key(self.path)) for pair in witnesses), default=1.0)

    def change(
        self, rule: Rule, noise: float, worst: Severity = Severity.BREAKING, **details: Any
    ) -> Iterator[Change]:
        """The change, unless chance explains it well enough."""
        # A mixture that chance explains is kept as a hint: the order of the calls may not.
        hint = Severity.INFO if details.get("remains") else None
        if severity := severity_of(noise * self.unlike) or hint:
            severity = max(severity, worst, rule.severity, key=lambda s: s.rank)
            yield Change(rule, details.pop("path", self.path), severity, **details)


def explain(before: Frequency, now: Frequency, pairs: float = 1.0, what: str = "") -> str:
    """Evidence in plain words."""
    counts = f"{what} in {before} recordings, in {now} now".lstrip()
    return f"{counts}; the same record shows it" if is_close(pairs) else counts


def is_close(noise: float) -> bool:
    """Whether a pair's noise score is that of one record seen twice."""
    return noise < priors.CLOSE_PAIR
