"""Running a scenario on its recordings, or on the real tools where they only read."""

import shlex
from collections.abc import Mapping
from typing import Any

from mockdrift._config.effects import Hint, unknown_effect
from mockdrift._config.model import Agent, Config
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import OUTAGE, judged_value, outcome_of
from mockdrift._core.calls.playback import PendingCall
from mockdrift._core.calls.scenarios import Scenario, Surroundings
from mockdrift._core.calls.turns import asked_for, digest_of_results
from mockdrift._core.values.json import canonical
from mockdrift._core.values.secrets import is_stand_in
from mockdrift._models.aws import prepare_bedrock
from mockdrift._models.http import quiet_sdks
from mockdrift._store.prompts import Prompts
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches
from mockdrift._workflows.agent.handlers.model_turns import TurnPlayer, TurnRecorder
from mockdrift._workflows.agent.handlers.outside import ADVICE, Outside
from mockdrift._workflows.agent.surrounded import SurroundedRun

_LOCAL_DATA = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}
"""Else litellm downloads them."""


class ReplayRun(SurroundedRun):
    def __init__(
        self,
        config: Config,
        scenario: Scenario,
        live: Mapping[str, Hint] | None = None,
        *,
        has_live_model: bool = False,
    ) -> None:
        """With `live`, which has the effects that servers declare, reads go to the real tools."""
        recorded = Surroundings() if has_live_model else scenario.surroundings
        self._turns, agent = recorded.turns, config.agent or Agent("")
        self._has_other_results = recorded.results != digest_of_results(scenario.calls)
        store = Prompts(config.scenarios)
        prompts = {name: store.load(name) for name in {turn["prompt"] for turn in self._turns}}
        super().__init__(config, scenario, has_real_tools=live is not None)
        others = scenario.calls if self._has_other_results else ()
        self._other_results = list(map(judged_value, others))
        self.model = TurnPlayer(
            self._turns, prompts, agent.volatile, self.is_in_a_tool, self._other_results
        )
        self.outside = Outside(
            agent,
            scenario.surroundings.requests,
            self.is_in_a_tool,
            is_sealed=agent.sealed or bool(self._turns),
            has_live_model=not self._turns,
        )
        self.outside.is_exact = bool(self._turns) and not self._has_other_results and live is None
        self._real_model = TurnRecorder(self.is_in_a_tool)
        self._prepare_clients(recorded)
        model = self.model if self._turns else self._real_model
        self.enter_context(intercept(model, self.outside, last=True))
        self.hints |= live or {}
        self.unreached: list[str] = []
        """The reads that could not go live, since a stand-in is never sent to a real tool."""

    def answer(self, pending: PendingCall) -> Call | None:
        __tracebackhide__ = True
        return None if self._goes_live(pending) else self.playback.answer(pending)

    def note(self, pending: PendingCall, call: Call, outage: Unreachable | None) -> None:
        self._other_results.append(judged_value(call))
        super().note(pending, call, outage)

    def failures(self, result: Any) -> list[str]:
        """All that is wrong with a run that ended in this result."""
        try:
            said = self.final_answer(result)
        except TypeError as error:
            return [*self.all_faults(), str(error)]
        turns = self._turns or [asked.turn for asked in self._real_model.asked]
        return [*self.all_faults(), *self.unmet(said, asked_for(turns))]

    def all_faults(self) -> list[str]:
        """At the model, outside the tools and at them, each with what to do."""
        faults = list(self.model.differences)
        if faults:
            again = f"drift record --again {shlex.quote(self.scenario.path)}"
            faults = ["The recorded turns are of another prompt.", *faults, f"Next: {again}"]
        refused = [f"refused outside the tools: {what}" for what in self.outside.refused]
        return [*faults, *refused, *[ADVICE] * bool(refused), *self.faults]

    def forget_faults(self) -> None:
        """Once they have failed the test."""
        for faults in (self.faults, self.model.differences, self.outside.refused):
            faults.clear()

    @property
    def turns_predate_results(self) -> bool:
        return self._has_other_results and len(self.model.left) < len(self._turns)

    @property
    def has_unused_turns(self) -> bool:
        unasked = (self._turns[number] for number in self.model.left)
        return not self.scripted and any(not turn.get("unanswered") for turn in unasked)

    def _prepare_clients(self, recorded: Surroundings) -> None:
        self.callback((patches := Patches()).undo)
        local = _LOCAL_DATA if self.outside.is_sealed else {}
        for name, value in {**local, **recorded.environment}.items():
            patches.default(name, value)
        if recorded.turns:
            quiet_sdks(patches)
            patches.on_import("botocore.session", prepare_bedrock)

    def _goes_live(self, pending: PendingCall) -> bool:
        tool = self.tool_of(pending)
        if not self.has_real_tools or tool.unchecked:
            return False
        effect = self.effect_of(pending)
        if effect is None:
            raise LookupError(f"{pending.tool} was {unknown_effect(tool, self.config.file)}")
        own_calls = (call for call in self.scenario.calls if call.tool == pending.tool)
        records_an_outage = any(outcome_of(call, tool.policy) == OUTAGE for call in own_calls)
        if effect == "read" and is_stand_in(canonical([pending.args, self.scenario.context])):
            self.unreached.append(pending.tool)
            return False
        return effect == "read" and not records_an_outage
