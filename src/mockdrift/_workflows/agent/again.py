"""`drift record --again`: the real model, on the recorded results of a scenario's tools."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Scenario, Surroundings
from mockdrift._core.values.json import preview
from mockdrift._core.verdict.results import Behaviour, Rerecorded
from mockdrift._store.files import read_text
from mockdrift._store.prompts import Prompts
from mockdrift._store.scenarios import load_runnable
from mockdrift._store.surroundings import save_again
from mockdrift._traffic.cassette import Cassette
from mockdrift._traffic.outages import Unreachable
from mockdrift._workflows.agent.impact import out_of_date
from mockdrift._workflows.agent.keeping import keep_surroundings, learn_secrets, warnings_of
from mockdrift._workflows.agent.recording import RecordingRun, leftovers_of
from mockdrift._workflows.live.cleanup import cleaning_up
from mockdrift._workflows.live.ledger import Ledger, new_run_id
from mockdrift._workflows.live.saving import add_to_fixtures
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.redacting import redact_scenario


def record_again(
    project: Project, flags: Flags, tell: Callable[[Rerecorded], None], *, accept: bool
) -> list[str]:
    """Tell of each scenario as it is done. Return what writes have left behind."""
    config, run_id = project.config, new_run_id(project.now)
    config.require_agent("drift record --again")
    project.recover()
    paths = sorted(project.chosen_scenarios)
    scenarios = [load_runnable(config.root / path, config.root) for path in paths]
    scenarios = scenarios if flags.scenarios else out_of_date(project, scenarios)
    writing = cleaning_up(config, run_id, flags.console) if flags.allow_writes else nullcontext()
    with writing as ledger:
        recorder = _Rerecorder(project, ledger, accept)
        for scenario in scenarios:
            tell(recorder.record(scenario))
    return leftovers_of(ledger, flags)


@dataclass
class _Rerecorder:
    project: Project
    ledger: Ledger | None
    accept: bool
    at_import: Surroundings = field(default_factory=Surroundings)
    """What the first run met as it imported the agent, and the later ones would have."""

    def record(self, scenario: Scenario) -> Rerecorded:
        project, path = self.project, self.project.config.root / scenario.path
        text, _ = read_text(path)
        run = RecordingRun(project.config, self._with_imports(scenario), self.ledger, is_again=True)
        try:
            with run:
                calls, said = run.record()
        except Unreachable as trouble:
            self._learn_from(run, [])
            return Rerecorded(scenario.path, trouble=project.redactor.text(trouble.reason))
        self._learn_from(run, calls)
        if run.scripted and not run.model.asked:
            return Rerecorded(scenario.path)
        if not run.model.asked:
            return Rerecorded(scenario.path, trouble="the agent asked no real model")
        new = [call for call in calls if not any(call is old for old in run.replayed)]
        clean, redactor = redact_scenario(project, scenario._replace(calls=(*scenario.calls, *new)))
        added, unmet = clean.calls[len(scenario.calls) :], run.unmet(said, run.asked)
        outcome = Rerecorded(
            scenario.path,
            [
                *map(redactor.text, (*unmet, *warnings_of(run))),
                *(f"new call: {call}" for call in _described(new, redactor)),
            ],
            (
                _behaviour(scenario),
                Behaviour(_described(calls, redactor), redactor.text(said.final)),
            ),
            has_changed=bool(unmet),
        )
        if unmet and not self.accept:
            return outcome
        expected = scenario.expected
        if unmet:
            names = [call.tool for call in calls]
            expected = expected._replace(tool_sequence=names, max_steps=len(names) + 1)
        held = (*scenario.calls, *added)
        around = keep_surroundings(project, run, redactor, held, with_turns=True)
        saved = scenario._replace(calls=held, expected=expected, surroundings=around)
        save_again(path, text, added, saved)
        noted = [*((call, []) for call in scenario.calls), *((c, run.exchanges_of(c)) for c in new)]
        add_to_fixtures(project, saved, noted, run.traffic.outside.noted)
        self._remove_unused(scenario)
        run.scenario = saved
        left = [redactor.text(line) for line in run.unmet(said, run.asked)]
        return outcome._replace(turns=len(around.turns), still_unmet=left)

    def _with_imports(self, scenario: Scenario) -> Scenario:
        own, first = scenario.surroundings, self.at_import
        requests = [*own.requests, *(each for each in first.requests if each not in own.requests)]
        environment = {**own.environment, **first.environment}
        return scenario._replace(
            surroundings=own._replace(requests=requests, environment=environment)
        )

    def _learn_from(self, run: RecordingRun, calls: Sequence[Call]) -> None:
        """Its secrets first, so that none is handed on to the next scenario with its imports."""
        learn_secrets(self.project, run, calls)
        first, variables = self.at_import, Cassette(run.outside.cassette.noted).variables()
        requests = [*first.requests, *self.project.redactor.value(run.outside.at_import)]
        self.at_import = Surroundings(
            requests=requests, environment={**first.environment, **variables}
        )

    def _remove_unused(self, before: Scenario) -> None:
        store = Prompts(self.project.config.scenarios)
        unused = {turn["prompt"] for turn in before.surroundings.turns}
        for scenario in self.project.scenarios:
            if unused:
                text, _ = read_text(self.project.config.root / scenario.path)
                unused = {name for name in unused if f'"{name}"' not in text}
        store.remove(unused)


def _behaviour(scenario: Scenario) -> Behaviour:
    """As its turns have it, or else as its recordings do."""
    turns = scenario.surroundings.turns
    answer = next((turn["text"] for turn in reversed(turns) if turn.get("text")), "(not recorded)")
    asked = (each for turn in turns for each in turn.get("tool_calls", ()))
    sequence = scenario.expected.tool_sequence
    used = [Call(each["name"], each.get("arguments", {})) for each in asked] or [
        call for call in scenario.calls if sequence is None or call.tool in sequence
    ]
    return Behaviour(_described(used, Redactor()), str(answer))


def _described(calls: Sequence[Call], redactor: Redactor) -> list[str]:
    return [f"{call.tool} {preview(redactor.value(call.args))}" for call in calls]
