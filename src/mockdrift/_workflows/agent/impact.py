"""Trying the agent on scenarios: on fresh results for `check --impact`, and on recorded turns."""

from collections.abc import Iterator, Mapping
from contextlib import aclosing

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.compare.changes import Severity
from mockdrift._core.repair.rewriting import Repair
from mockdrift._core.values.json import JsonObject, shorten
from mockdrift._core.verdict.evaluate import Observation
from mockdrift._core.verdict.report import Impact, Report, Status
from mockdrift._store.prompts import Prompts
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.workers import Worker
from mockdrift._workflows.shared.calling import run_to_the_end, within
from mockdrift._workflows.shared.project import Project

_LONGEST_REASON = 200
_TURNS_CANNOT_TELL = (
    "its own code copes, but recorded turns cannot tell what the model makes of the new result; "
    "refresh, then run `drift record --again`"
)


def find_impacts(
    project: Project, observations: Mapping[str, Observation], report: Report
) -> dict[str, Impact]:
    stale = [s for s in project.scenarios if report.scenarios[s.path] is Status.STALE]
    tools = {t.name: observations[t.name] for t in report.tools if t.status is Status.STALE}
    versions = [dict(_updates(project, tools, report.fail_on, take)) for take in (True, False)]
    found = {}

    async def run_all() -> None:
        async with aclosing(_Trials(project)) as trials:
            for scenario in stale:
                fresh, moved = (_update(scenario, version) for version in versions)
                found[scenario.path] = await trials.impact(scenario, fresh, moved)

    run_to_the_end(run_all())
    return found


def out_of_date(project: Project, scenarios: list[Scenario]) -> list[Scenario]:
    """Those whose turns must be recorded again, as a replay in another process shows."""
    found = []

    async def run_all() -> None:
        async with aclosing(_Trials(project)) as trials:
            found.extend([each for each in scenarios if await trials.is_out_of_date(each)])

    run_to_the_end(run_all())
    return found


def _updates(
    project: Project, observations: Mapping[str, Observation], fail_on: Severity, take: bool
) -> Iterator[tuple[tuple[str, int], Call | None]]:
    """What stands for each stale recording, or None where nothing shows it."""
    for tool, seen in observations.items():
        with project.case(tool) as case:
            repair = Repair(case, seen, fail_on, redact=True, accept=True, take=take)
            yield from (((r.scenario, r.position), r.new) for r in repair.run())
            yield from (((r.scenario, r.position), fresh) for r, fresh in repair.unrepaired())


def _update(
    scenario: Scenario, updates: Mapping[tuple[str, int], Call | None]
) -> list[Call] | None:
    calls = [updates.get((scenario.path, n), call) for n, call in enumerate(scenario.calls)]
    sides = zip(calls, scenario.calls, strict=True)
    known = [new._replace(extras=old.extras) for new, old in sides if new is not None]
    return known if len(known) == len(calls) else None


class _Trials:
    """Runs of the agent, in a process that can be killed and whose output is not ours."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._last: JsonObject = {}
        self._worker = Worker("mockdrift._workflows.agent.trials", project.config.root)

    async def impact(
        self, scenario: Scenario, fresh: list[Call] | None, moved: list[Call] | None
    ) -> Impact:
        if fresh is None:
            return Impact(None, "there is no fresh result for one of its stale calls")
        try:
            if (failure := await self._failure(scenario, fresh)) is None:
                return self._passes()
            if before := await self._failure(scenario, list(scenario.calls)):
                return Impact(None, f"it fails on the recordings too: {before}")
            # The data may have changed as well, and only the new shape is under test.
            if moved and moved != fresh and not await self._failure(scenario, moved):
                return self._passes("with the recorded values in the new shape")
        except Unreachable as trouble:
            return Impact(None, self._summarize(trouble.reason))
        return Impact("fails", failure)

    def _passes(self, how: str | None = None) -> Impact:
        """Turns that are played back answer the same whatever the results are."""
        return Impact(None, _TURNS_CANNOT_TELL) if self._last["played"] else Impact("passes", how)

    async def is_out_of_date(self, scenario: Scenario) -> bool:
        """Whether its turns are missing, or of another prompt or other results."""
        turns, prompts = scenario.surroundings.turns, Prompts(self._project.config.scenarios)
        if not (turns and all(prompts.has(turn["prompt"]) for turn in turns)):
            return True
        try:
            await self._failure(scenario, list(scenario.calls))
        except Unreachable:
            return True
        return bool(self._last["out_of_date"])

    async def aclose(self) -> None:
        await self._worker.close()

    async def _failure(self, scenario: Scenario, calls: list[Call]) -> str | None:
        config = self._project.config
        assert config.agent
        if not self._worker.is_running:
            await self._worker.start({})
        trial = {
            "config": str(config.path),
            "env": config.env,
            "scenario": scenario.path,
            "tool_calls": [call.to_json() for call in calls],
        }
        reply = await within(config.agent.timeout, self._worker.ask(trial), "it did not finish")
        self._last = reply
        if "outage" in reply:
            raise Unreachable(reply["outage"])
        return self._summarize(reply["failures"][0]) if reply["failures"] else None

    def _summarize(self, text: str) -> str:
        return shorten(self._project.redactor.text(text.partition("\n")[0]), _LONGEST_REASON)
