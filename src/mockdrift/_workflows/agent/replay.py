"""Running a scenario on its recordings, or on the real tools where they only read."""

from collections.abc import Mapping
from typing import Any

from mockdrift._config.effects import unknown_effect
from mockdrift._config.model import Config
from mockdrift._core.calls.call import Call, Effect
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.playback import PendingCall, Playback, find_unmet
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import canonical
from mockdrift._core.values.secrets import is_stand_in
from mockdrift._workflows.agent.agent_run import AgentRun


class ReplayRun(AgentRun):
    def __init__(
        self, config: Config, scenario: Scenario, live: Mapping[str, Effect | None] | None = None
    ) -> None:
        """With `live`, which has the effects that servers declare, reads go to the real tools."""
        super().__init__(config, scenario, has_real_tools=live is not None)
        self._live = live
        self.unreached: list[str] = []
        """The reads that could not go live, since a stand-in is never sent to a real tool."""
        match = {name: tool.match for name, tool in config.tools.items() if tool.match is not None}
        self._playback = Playback(scenario, match)

    def answer(self, pending: PendingCall) -> Call | None:
        __tracebackhide__ = True
        return None if self._goes_live(pending) else self._playback.answer(pending)

    def failures(self, result: Any) -> list[str]:
        """All that is wrong with a run that ended in this result."""
        try:
            said = self.final_answer(result)
        except TypeError as error:
            return [*self.faults, str(error)]
        return [*self.faults, *find_unmet(self.scenario.expected, self.made, said)]

    def _goes_live(self, pending: PendingCall) -> bool:
        tool = self.config.tool(pending.tool)
        if self._live is None or tool.unchecked:
            return False
        effect = self.effect_of(pending, self._live)
        if effect is None:
            raise LookupError(f"{pending.tool} was {unknown_effect(tool, self.config.file)}")
        own_calls = (call for call in self.scenario.calls if call.tool == pending.tool)
        is_staged = any(outcome_of(call, tool.policy) == OUTAGE for call in own_calls)
        if effect == "read" and is_stand_in(canonical([pending.args, self.scenario.context])):
            self.unreached.append(pending.tool)
            return False
        return effect == "read" and not is_staged
