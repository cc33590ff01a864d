"""`drift refresh`: rewrite the stale recordings and their contracts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from mockdrift._config.model import Config
from mockdrift._core.calls.call import Call
from mockdrift._core.repair.rewriting import Repair
from mockdrift._core.verdict.results import Refreshed, Rewrite
from mockdrift._reports.sentences import left_behind
from mockdrift._reports.terminal import pluralize
from mockdrift._store import journal
from mockdrift._store.atomic import locked
from mockdrift._store.contracts import Contracts
from mockdrift._store.fixtures import Fixtures, fixture_to_json
from mockdrift._store.scenarios import apply_rewrites
from mockdrift._workflows.live.planning import ToolCheck
from mockdrift._workflows.live.saving import KEPT_BECAUSE, updated_fixture
from mockdrift._workflows.observing import observe, redact_gap
from mockdrift._workflows.pins.renewing import renew_stale_pins
from mockdrift._workflows.shared.flags import Flags
from mockdrift._workflows.shared.project import Project


def run_refresh(flags: Flags, *, dry_run: bool, accept: bool = False) -> Refreshed:
    config = flags.config()
    wait = partial(flags.console.warn, "Waiting for another refresh to end.")
    with locked(config.root, wait):
        return _refresh(config, flags, dry_run, accept)


def _refresh(config: Config, flags: Flags, dry_run: bool, accept: bool) -> Refreshed:
    notes = []
    if not dry_run and (finished := journal.finish(config.root, config.own_folders)):
        notes.append(f"Wrote the last {pluralize(finished, 'file')} of an interrupted refresh.")
    project = Project(config, flags.tools, flags.scenarios)
    project.recover()
    observed = observe(project, flags, for_refresh=True)
    tools, rewrites, contracts = [], [], {}
    fixtures: dict[Path, journal.Content] = {}
    for name, seen in observed.tools.items():
        with project.case(name) as case:
            repair = Repair(case, seen, flags.fail_on, redact=not flags.no_redact, accept=accept)
            tools.append(repair)
            rewrites += repair.run()
        if contract := repair.contract(from_traces=not flags.live):
            path, text = project.contracts.files.render(name, contract.document)
            contracts[path] = journal.Content(text)
        if repair.is_barred and not repair.left():
            notes.append(f"Kept the saved answers of {name}: {KEPT_BECAUSE[repair.reading]}.")
        check = None if repair.is_barred else observed.checks.get(name)
        if check and (repair.how_repaired or seen.upstream or check.unjudged):
            fixtures |= _renew_fixture(project, check, repair)
    rewrites.sort(key=lambda rewrite: rewrite[:2])
    by_scenario = {path: list(own) for path, own in groupby(rewrites, key=lambda r: r.scenario)}
    placed = {config.root / path: own for path, own in by_scenario.items()}
    files = {path: apply_rewrites(path, own) for path, own in placed.items()}
    pins, repinned, unpinned = renew_stale_pins(
        project, observed.pins, flags.fail_on, accept=accept
    )
    if not dry_run:
        journal.rewrite(config.root, files | contracts | fixtures)
        if repinned:
            Contracts(config.contracts).save_pins(pins)
    left = {(f.tool, f.rule, f.path): f for f in [*(f for t in tools for f in t.left()), *unpinned]}
    gaps = {tool.name: tool.gap for tool in tools if tool.gap} | observed.pins.gaps
    notes += observed.notes
    notes += left_behind(observed.leftovers, observed.run_id, config.env, flags.config_flag)
    return Refreshed(
        rewrites,
        len(contracts),
        len(fixtures),
        sorted(left.values(), key=lambda finding: finding.tool),
        {tool.name: _refusals(project, tool) for tool in tools},
        {name: redact_gap(project, gap) for name, gap in gaps.items()},
        any(not tool.gap or tool.how_repaired for tool in tools)
        or any(
            name in observed.pins.changes for name in project.pins.tools.keys() - observed.tools
        ),
        bool(observed.leftovers),
        observed.skipped,
        [*notes, *_lost_phrases(project, by_scenario)],
        repinned,
    )


def _renew_fixture(
    project: Project, check: ToolCheck, repair: Repair
) -> dict[Path, journal.Content]:
    """Else an offline check would hold the old answers against the new recordings."""
    stale = {recording[:2] for recording, _ in repair.unrepaired()}
    calls = check.fixture and updated_fixture(project, check, repair.policy, stale)
    if calls == check.fixture:
        return {}
    files = Fixtures(project.config.fixtures).files
    path, text = files.render(repair.name, fixture_to_json(repair.name, calls))
    return {path: journal.Content(text)}


def _refusals(project: Project, tool: Repair) -> dict[str, list[str]]:
    return {project.redactor.text(why): paths for why, paths in tool.refusals().items()}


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
