"""`drift record`: a scenario out of a run of the agent."""

import os
import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.playback import AgentAnswer
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._core.values.json import JsonObject, shorten
from mockdrift._core.values.paths import Each, render, select
from mockdrift._store.files import fault_in, show_path
from mockdrift._store.scenarios import save_scenario
from mockdrift._traffic.outages import Unreachable
from mockdrift._workflows.shared.expecting import expected_of
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project
from mockdrift._workflows.shared.redacting import redact_scenario
from mockdrift.errors import MockdriftError

if TYPE_CHECKING:
    from mockdrift._workflows.agent.recording import RecordingRun

_PHRASES = 3


class RecordedRun(NamedTuple):
    scenario: Scenario | None
    answer: str
    leftovers: list[str]


def record_agent(
    project: Project, flags: Flags, name: str, draft: Scenario, *, with_turns: bool
) -> RecordedRun:
    """Run the agent, and fill in and save a scenario if the run is fit to keep."""
    from mockdrift._workflows.agent.keeping import warnings_of
    from mockdrift._workflows.agent.recording import RecordingRun, leftovers_of
    from mockdrift._workflows.live.cleanup import cleaning_up
    from mockdrift._workflows.live.ledger import new_run_id

    config, run_id, saved, answer = project.config, new_run_id(project.now), None, ""
    config.require_agent("drift record")
    draft = draft._replace(path=os.path.relpath(_path_for(project, name), config.root))
    writing = cleaning_up(config, run_id, flags.console) if flags.allow_writes else nullcontext()
    with writing as ledger:
        run = RecordingRun(config, draft, ledger)
        try:
            with run:
                calls, said = run.record()
            saved, answer = _save(project, flags, run, calls, said, with_turns)
        except Unreachable as trouble:
            flags.console.warn(f"Nothing was saved: {project.redactor.text(trouble.reason)}")
        for warning in warnings_of(run):
            flags.console.warn(project.redactor.text(warning))
    return RecordedRun(saved, answer, leftovers_of(ledger, flags))


def _save(
    project: Project,
    flags: Flags,
    run: "RecordingRun",
    calls: list[Call],
    said: AgentAnswer,
    with_turns: bool,
) -> tuple[Scenario, str]:
    from mockdrift._workflows.agent.keeping import keep_surroundings, learn_secrets
    from mockdrift._workflows.live.saving import add_to_fixtures

    learn_secrets(project, run, calls)
    scenario, redactor = run.scenario._replace(calls=tuple(calls)), _secrets_only(project)
    if not flags.no_redact:
        scenario, redactor = redact_scenario(project, scenario)
    answer = redactor.text(said.final)
    expected = expected_of(project, scenario.calls)._replace(must_mention=_facts(scenario, answer))
    expected = expected._replace(output=_decisions(said))
    around = keep_surroundings(project, run, redactor, scenario.calls, with_turns=with_turns)
    saved = scenario._replace(expected=expected, surroundings=around)
    save_scenario(project.config.root / saved.path, saved)
    made = [(call, run.exchanges_of(call)) for call in calls]
    add_to_fixtures(project, saved, made, run.traffic.outside.noted)
    return saved, shorten(answer, 200)


class _Everything(frozenset[str]):
    def __contains__(self, _: object) -> bool:
        return True


def _secrets_only(project: Project) -> Redactor:
    """Hides only the configured secrets."""
    return Redactor(project.redactor.secrets, known=_Everything())


def _path_for(project: Project, name: str) -> Path:
    folder = project.config.scenarios
    path = Path(os.path.normpath(folder / f"{name.removesuffix('.json')}.json"))
    if not path.is_relative_to(os.path.normpath(folder)) or re.search(r"(^|/)\.", name):
        raise MockdriftError(f"--name {name} is not a visible file within {show_path(folder)}")
    if path.exists():
        raise fault_in(path, "exists already", "Choose another --name.")
    return path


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


def _decisions(said: AgentAnswer) -> JsonObject:
    """The guardrail that stopped the run, or else the flags of a structured answer."""
    if said.guardrail:
        return {"$.guardrail": said.guardrail}
    fields = said.output if isinstance(said.output, dict) else {}
    return {render((key,)): value for key, value in fields.items() if isinstance(value, bool)}
