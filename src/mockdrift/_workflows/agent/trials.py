"""The process in which the agent is tried on a scenario."""

from collections.abc import Iterator
from pathlib import Path

from mockdrift._config.loading import load_config
from mockdrift._core.values.json import JsonObject
from mockdrift._store.scenarios import load_runnable, scenario_of
from mockdrift._traffic.guards import OutageWatch
from mockdrift._traffic.hooks import intercept
from mockdrift._traffic.running import running_call
from mockdrift._transports.workers import problem_of, serve
from mockdrift._usercode.discovery import describe_error
from mockdrift._workflows.agent.replay import ReplayRun
from mockdrift.errors import ConfigError, MockdriftError


def _answers(trials: Iterator[JsonObject]) -> Iterator[JsonObject]:
    intercept(OutageWatch())
    for trial in trials:
        try:
            with running_call() as run:
                reply = _try(trial)
        except MockdriftError as error:
            yield problem_of(error)
        else:
            # A model that could not be reached says nothing of the results.
            outage = run.outage() if reply["failures"] and not reply["played"] else None
            yield {"outage": outage.reason} if outage else reply


def _try(trial: JsonObject) -> JsonObject:
    config = load_config(Path(trial["config"]), trial["env"])
    scenario = load_runnable(config.root / trial["scenario"], config.root)
    with ReplayRun(config, scenario._replace(calls=scenario_of(trial, "").calls)) as replay:
        try:
            failures = replay.failures(replay.run())
        except ConfigError:  # The scripted model's errors are MockdriftErrors too, and the agent's.
            raise
        except (Exception, SystemExit) as error:
            failures = [*replay.all_faults(), f"it raised {describe_error(error)}"]
    played = len(scenario.surroundings.turns) - len(replay.model.left)
    is_old = (
        bool(replay.model.differences) or replay.turns_predate_results or replay.has_unused_turns
    )
    return {"failures": failures, "played": played, "out_of_date": is_old}


if __name__ == "__main__":
    serve(_answers)
