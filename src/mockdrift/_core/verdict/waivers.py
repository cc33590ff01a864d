"""Leave to live with a finding for a while."""

from datetime import date
from typing import NamedTuple

from mockdrift._core.values.paths import Path, is_covered


class Waiver(NamedTuple):
    tool: str
    reason: str
    until: date
    rule: str | None = None
    path: Path = ()

    def covers(self, tool: str, rule: str, path: Path) -> bool:
        return self.tool == tool and self.rule in (None, rule) and is_covered([self.path], path)
