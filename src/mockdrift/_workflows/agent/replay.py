"""Running a scenario on its recordings, or on the real tools where they only read."""

from collections.abc import Mapping
from typing import Any

from mockdrift._config.effects import unknown_effect
from mockdrift._config.model import Config
from mockdrift._core.calls.calls import Call, Effect
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.replay import Asked, Playback, unmet
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.secrets import is_stand_in
from mockdrift._core.values.values import canonical
from mockdrift._workflows.agent.stage import Stage


class Replay(Stage):
    def __init__(
        self, config: Config, scenario: Scenario, live: Mapping[str, Effect | None] | None = None
    ) -> None:
        """With `live`, which has the effects that servers declare, reads go to the real tools."""
        super().__init__(config, scenario)
        self._live, self.has_real_tools = live, live is not None
        self.unreached: list[str] = []
        """The reads that could not go live, since a stand-in is never sent to a real tool."""
        match = {name: tool.match for name, tool in config.tools.items() if tool.match is not None}
        self._playback = Playback(scenario, match)

    def answer(self, asked: Asked) -> Call | None:
        __tracebackhide__ = True
        return None if self._goes_live(asked) else self._playback.answer(asked)

    def failures(self, result: Any) -> list[str]:
        """All that is wrong with a run that ended in this result."""
        try:
            ending = self.ending(result)
        except TypeError as error:
            return [*self.faults, str(error)]
        return [*self.faults, *unmet(self.scenario.expected, self.made, ending)]

    def _goes_live(self, asked: Asked) -> bool:
        tool = self.config.tool(asked.tool)
        if self._live is None or tool.unchecked:
            return False
        effect = self.effect_of(asked, self._live)
        if effect is None:
            raise LookupError(f"{asked.tool} was {unknown_effect(tool, self.config.file)}")
        own_calls = (call for call in self.scenario.calls if call.tool == asked.tool)
        is_staged = any(outcome_of(call, tool.policy) == OUTAGE for call in own_calls)
        if effect == "read" and is_stand_in(canonical([asked.args, self.scenario.context])):
            self.unreached.append(asked.tool)
            return False
        return effect == "read" and not is_staged
