"""What is kept of a run of the agent besides its calls: turns, prompts, requests and fixtures."""

from collections.abc import Sequence
from itertools import chain

from mockdrift._config.effects import effect_advice
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Surroundings
from mockdrift._core.calls.turns import digest_of_results
from mockdrift._store.prompts import Prompts
from mockdrift._traffic.cassette import Cassette
from mockdrift._workflows.agent.handlers.model_turns import turns_of
from mockdrift._workflows.agent.handlers.writes import line_of
from mockdrift._workflows.agent.mcp.offers import save_offers, warnings_about
from mockdrift._workflows.agent.mcp.secrets import hide_urls, placeholder_urls, secrets_given
from mockdrift._workflows.agent.recording import RecordingRun
from mockdrift._workflows.live.saving import hide_answers, keep_tokens
from mockdrift._workflows.shared.project import Project


def learn_secrets(project: Project, run: RecordingRun, calls: Sequence[Call]) -> None:
    noted = [*run.outside.cassette.noted, *chain(*map(run.exchanges_of, calls))]
    keep_tokens(project, noted)
    hide_urls(run.servers, [*noted, *run.traffic.outside.noted])
    for secret in secrets_given(run.servers):
        project.keep_secret(secret)
    for call in calls:
        hide_answers(project, run.exchanges_of(call), project.config.tool(call.tool).policy)


def keep_surroundings(
    project: Project,
    run: RecordingRun,
    redactor: Redactor,
    calls: Sequence[Call],
    *,
    with_turns: bool,
) -> Surroundings:
    """Save what scenarios share, and give the rest. `calls` are all that the scenario will hold."""
    agent, before = project.config.agent, run.scenario.surroundings
    assert agent
    turns, prompts = turns_of(run.model.asked * with_turns, redactor, agent.volatile)
    Prompts(project.config.scenarios).save(prompts, agent.volatile)
    noted, requests = run.outside.cassette.noted, list(before.requests)
    for position, write in run.outside.changed.items():
        requests[position] = requests[position] | {"request": redactor.value(write)}
    requests += redactor.value([exchange for exchange in noted if "env" not in exchange["request"]])
    environment = {
        **placeholder_urls(run.servers),
        **before.environment,
        **Cassette(noted).variables(),
    }
    servers = save_offers(run.servers, redactor)
    results = digest_of_results(calls) if turns else ""
    return Surroundings(turns, results, requests, dict(sorted(environment.items())), servers)


def warnings_of(run: RecordingRun) -> list[str]:
    sent = [f"{write} was sent from outside the agent's tools." for write in run.outside.writes]
    sent += [
        f"A replay will refuse the connection to {where}. Make it a tool, or `allow` it."
        for where in run.outside.unsaved
    ]
    sent += [
        f"{line_of(write)} differs from the recorded write, and was not sent."
        for write in run.outside.changed.values()
    ]
    sent += warnings_about(run.servers)
    tools = map(run.config.tool, sorted(run.unconfirmed))
    advice = "{} was run, as it is named like a read. For `check --live`: {}."
    return sent + [advice.format(t.name, effect_advice(t, run.config.file)) for t in tools]
