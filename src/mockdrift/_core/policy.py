"""What the user has told us about judging one tool."""

import re
from dataclasses import dataclass

from mockdrift._core.paths import Path
from mockdrift._core.values import Json


@dataclass(frozen=True)
class Policy:
    """The judging keys of a `[tools.X]` table."""

    ignore: tuple[Path, ...] = ()
    maps: tuple[Path, ...] = ()
    ok_when: tuple[tuple[Path, list[Json]], ...] = ()
    outage_when: re.Pattern[str] | None = None
    same_args_only: bool = False
    schema: Json = None
    redact: tuple[Path, ...] = ()
    keep: tuple[Path, ...] = ()
