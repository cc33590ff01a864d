"""What the user has told us about judging one tool."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from mockdrift._core.values.json import Json
from mockdrift._core.values.paths import Path, remainders, untag


@dataclass(frozen=True)
class Policy:
    """The judging keys of a `[tools.X]` table."""

    ignore: tuple[Path, ...] = ()
    maps: tuple[Path, ...] = ()
    optional: tuple[Path, ...] = ()
    ok_when: tuple[tuple[Path, list[Json]], ...] = ()
    outage_when: re.Pattern[str] | None = None
    same_args_only: bool = False
    schema: Json = None
    redact: tuple[Path, ...] = ()
    keep: tuple[Path, ...] = ()
    on_another_system: bool = False
    """Under `--env`, where an id may name another record."""

    def after(self, moves: Iterable[tuple[Path, Path]]) -> "Policy":
        """The policy with `redact` following each place that has moved to another."""
        followed = [
            (*untag(new), *rest)
            for old, new in moves
            for pattern in self.redact
            for rest in remainders(pattern, old)
        ]
        return replace(self, redact=(*self.redact, *followed))
