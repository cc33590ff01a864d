"""Regular expressions that cost nothing until they are used. A short run uses few of ours."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        method = vars(self)[name] = getattr(re.compile(self.pattern, self.flags), name)
        return method


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile` for a module's constant. Call its methods: `re`'s functions do not take it."""
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
