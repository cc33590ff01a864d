"""A scenario: one input to the agent, and the calls that were recorded for it."""

from collections.abc import Iterable
from typing import NamedTuple

from mockdrift._core.calls import Call


class Scenario(NamedTuple):
    path: str
    """As reports name it: relative to the project's root."""
    calls: tuple[Call, ...]
    must_mention: tuple[str, ...] = ()


class Recording(NamedTuple):
    """A recorded call, and where it stands."""

    scenario: str
    position: int
    call: Call


def recordings_by_tool(scenarios: Iterable[Scenario]) -> dict[str, list[Recording]]:
    by_tool: dict[str, list[Recording]] = {}
    for scenario in scenarios:
        for position, call in enumerate(scenario.calls):
            by_tool.setdefault(call.tool, []).append(Recording(scenario.path, position, call))
    return dict(sorted(by_tool.items()))
