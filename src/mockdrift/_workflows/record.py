"""`drift record INPUT`: run the agent once with its real tools, and keep the run as a scenario."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mockdrift._config.effects import unknown_effect
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.playback import PendingCall
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import shorten
from mockdrift._core.values.paths import Each, select
from mockdrift._store.files import display_path
from mockdrift._store.scenarios import save_scenario
from mockdrift._traffic.outages import Unreachable
from mockdrift._usercode.discovery import describe_exception
from mockdrift._workflows.agent.agent_run import AgentRun
from mockdrift._workflows.live.ledger import Ledger
from mockdrift._workflows.live.listing import declared_effects
from mockdrift._workflows.record_traces import expected_of, redact_scenario
from mockdrift._workflows.shared.project import Project
from mockdrift.errors import MockdriftError

_PHRASES = 3


def path_for(project: Project, name: str) -> Path:
    folder = project.config.scenarios
    path = Path(os.path.normpath(folder / f"{name.removesuffix('.json')}.json"))
    if not path.is_relative_to(os.path.normpath(folder)) or re.search(r"(^|/)\.", name):
        raise MockdriftError(f"--name {name} is not a visible file within {display_path(folder)}")
    if path.exists():
        raise MockdriftError(
            "exists already", file=display_path(path), next_step="Choose another --name."
        )
    return path


def record(
    project: Project, draft: Scenario, ledger: Ledger | None, *, redact: bool
) -> tuple[Scenario, str]:
    """Fill in and save a scenario, and return it with the agent's answer.

    Raise Unreachable if the run is not fit to keep.
    Tools that are not known to read are called only with a ledger.
    """
    with _Recorder(project, draft, ledger) as recorder:
        try:
            result, crash = recorder.run(), None
        except MockdriftError:
            raise
        except (Exception, SystemExit) as error:
            result, crash = "", f"the agent raised {describe_exception(error)}"
        try:
            said = recorder.final_answer(result)
        except TypeError as error:
            raise MockdriftError(str(error), file=project.config.file, place="agent.run") from None
    if recorder.refusal:
        raise recorder.refusal
    if trouble := next(iter(recorder.faults), crash):
        raise Unreachable(trouble)
    calls = recorder.in_order(said.tools or [])
    scenario, final = draft._replace(calls=tuple(calls)), said.final
    if redact:
        scenario, redactor = redact_scenario(project, scenario)
        final = redactor.text(final)
    expected = expected_of(project, scenario.calls)._replace(must_mention=_facts(scenario, final))
    scenario = scenario._replace(expected=expected)
    save_scenario(project.config.root / scenario.path, scenario)
    return scenario, shorten(final, 200)


class _Recorder(AgentRun):
    def __init__(self, project: Project, draft: Scenario, ledger: Ledger | None) -> None:
        self._ledger = ledger
        self._declared = {} if ledger else declared_effects(project.config)
        super().__init__(project.config, draft, has_real_tools=True)
        self._pending: list[PendingCall] = []
        self._calls: dict[int, Call] = {}
        self._entries: dict[int, int | None] = {}
        self.refusal: MockdriftError | None = None

    def answer(self, pending: PendingCall) -> None:
        tool, effect = self.config.tool(pending.tool), self.effect_of(pending, self._declared)
        if self._ledger:
            self._entries[id(pending)] = self._ledger.begin(
                tool, pending.args, self.scenario.context
            )
        elif effect != "read":
            why = "not called, as it writes" if effect else unknown_effect(tool, self.config.file)
            self.refusal = self.refusal or MockdriftError(
                f"nothing was saved: {tool.name} was {why}",
                next_step="To let it run in any case, give --allow-writes.",
            )
            raise self.refusal
        self._pending.append(pending)

    def note(self, pending: PendingCall, call: Call, outage: Unreachable | None) -> None:
        self._calls[id(pending)] = call
        if self._ledger:
            self._ledger.settle(self._entries[id(pending)], outage or call)
        super().note(pending, call, outage)

    def in_order(self, said: Sequence[str]) -> list[Call]:
        """The calls that were answered. Parallel ones take the order that the agent gives."""
        calls = [
            self._calls[id(pending)] for pending in self._pending if id(pending) in self._calls
        ]
        if sorted(said) != sorted(call.tool for call in calls):
            return calls
        queues = {tool: iter([call for call in calls if call.tool == tool]) for tool in said}
        return [next(queues[tool]) for tool in said]


def _facts(scenario: Scenario, final: str) -> list[str]:
    """Values that the agent can only have had from its tools, and that its answer holds."""
    given = f"{scenario.input} {scenario.context}".casefold()
    values = (
        str(value)
        for call in scenario.calls
        for value in select([call.result], (Each.DESCENDANT, Each.VALUE))
        if type(value) in (str, int, float)
    )
    facts = (
        value
        for value in dict.fromkeys(values)
        if 2 < len(value) <= 40 and value.casefold() not in given
        if re.search(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", final)
    )
    return list(facts)[:_PHRASES]
