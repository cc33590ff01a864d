"""`drift refresh`: rewrite the stale recordings and their contracts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from mockdrift._core.calls.call import Call
from mockdrift._core.verdict.results import Refreshed, Rewrite
from mockdrift._store import journal
from mockdrift._store.files import display_path
from mockdrift._store.scenarios import apply_rewrites
from mockdrift._workflows.check import redact_gap
from mockdrift._workflows.repair import RefreshOptions, Repair
from mockdrift._workflows.shared.evaluate import Observation
from mockdrift._workflows.shared.project import Project


def refresh(
    project: Project, observations: Mapping[str, Observation], how: RefreshOptions
) -> Refreshed:
    tools = [Repair(project, name, seen, how) for name, seen in observations.items()]
    rewrites = sorted((rewrite for tool in tools for rewrite in tool.run()), key=lambda r: r[:2])
    contracts = {
        project.contracts.files.path(tool.name): journal.Content(text)
        for tool in tools
        if (text := tool.contract())
    }
    root = project.config.root
    by_scenario = {path: list(own) for path, own in groupby(rewrites, key=lambda r: r.scenario)}
    files = {root / path: apply_rewrites(root / path, own) for path, own in by_scenario.items()}
    if not how.dry_run:
        journal.rewrite(root, files | contracts)
    return Refreshed(
        rewrites,
        list(map(display_path, contracts)),
        [finding for tool in tools for finding in tool.left()],
        {tool.name: redact_gap(project, tool.gap) for tool in tools if tool.gap},
        sum(not tool.gap or bool(tool.how_repaired) for tool in tools),
        [*_guesses(tools), *_lost_phrases(project, by_scenario)],
    )


def _guesses(tools: list[Repair]) -> Iterator[str]:
    for tool in tools:
        for guess in sorted(tool.guesses):
            yield f"{tool.name}: that {guess} is a guess from its type and place. Review it."


def _lost_phrases(project: Project, rewrites: Mapping[str, list[Rewrite]]) -> Iterator[str]:
    for scenario in (s for s in project.scenarios if s.path in rewrites):
        new = {rewrite.position: rewrite.new for rewrite in rewrites[scenario.path]}
        before = _text(scenario.calls)
        after = _text([new.get(position, call) for position, call in enumerate(scenario.calls)])
        for phrase in scenario.expected.must_mention:
            if phrase.casefold() in before and phrase.casefold() not in after:
                yield f'{scenario.path}: must_mention "{phrase}" is no longer in its recordings.'


def _text(calls: Sequence[Call]) -> str:
    answers = [call.error.to_json() if call.error else call.result for call in calls]
    return json.dumps(answers, ensure_ascii=False).casefold()
