"""A project as the workflows see it: configuration, scenarios, contracts and filters."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from mockdrift._config.model import Config, Tool
from mockdrift._config.variables import SHORTEST_SECRET, redactor_of
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.redaction import Redactor, values_held
from mockdrift._core.calls.scenarios import recordings_by_tool
from mockdrift._core.contracts.pins import name_of_server
from mockdrift._core.values.json import digest
from mockdrift._core.values.paths import render
from mockdrift._core.verdict.evaluate import ToolCase
from mockdrift._core.verdict.report import Source
from mockdrift._store import journal
from mockdrift._store.atomic import remove_scratch_files
from mockdrift._store.contracts import Contracts
from mockdrift._store.formats import suggest
from mockdrift._store.scenarios import load_scenarios
from mockdrift.errors import MockdriftError


class Project:
    def __init__(
        self, config: Config, tools: Sequence[str] = (), scenarios: Sequence[str] = ()
    ) -> None:
        """`tools` and `scenarios` are filters: names, paths or globs."""
        self.config, self.now = config, datetime.now(UTC)
        self.contracts = Contracts(config.contracts)
        self.pins = self.contracts.pins()
        self.scenarios = load_scenarios(config.scenarios, config.root)
        self.recordings = recordings_by_tool(self.scenarios)
        paths = [scenario.path for scenario in self.scenarios]
        self.chosen_scenarios = _filter("scenario", paths, scenarios, self._names_scenario)
        names = _filter("tool", self.tools, tools, matches)
        self.chosen = {
            tool: own
            for tool, recordings in self.recordings.items()
            if tool in names
            and (own := [r for r in recordings if r.scenario in self.chosen_scenarios])
        }
        """The recordings that pass the filters, by tool."""
        pinned = (t for t in self.pins.tools if t in (self.chosen if scenarios else names))
        self.chosen_pins = [tool for tool in pinned if not config.tool(tool).unchecked]
        self.is_filtered = bool(tools or scenarios)

    @property
    def tools(self) -> list[str]:
        """The recorded ones, then those that are only pinned."""
        return list({**self.recordings, **self.pins.tools})

    def tool(self, name: str, config: Config | None = None) -> Tool:
        """Its settings, by default in this environment."""
        config, pin = config or self.config, self.pins.tools.get(name)
        is_only_pinned = pin and name not in self.recordings
        return config.pinned_tool(name, pin) if pin and is_only_pinned else config.tool(name)

    @property
    def to_check(self) -> list[str]:
        return [tool for tool in self.chosen if not self.config.tool(tool).unchecked]

    def calls(self, tool: str) -> list[Call]:
        return [recording.call for recording in self.recordings.get(tool, ())]

    @contextmanager
    def case(self, tool: str) -> Iterator[ToolCase]:
        """What fails within is blamed on the tool's contract, if that is no valid schema."""
        recordings, chosen = self.recordings.get(tool, []), self.chosen.get(tool, [])
        policy = replace(self.config.tool(tool).policy, on_another_system=bool(self.config.env))
        stored = self.contracts.load(tool)
        contract = stored if stored and stored.is_learnt else None
        definition = stored.definition if stored else None
        waivers = [waiver for waiver in self.config.waivers if self.now.date() <= waiver.until]
        with self.contracts.using(tool):
            yield ToolCase(
                tool, recordings, chosen, policy, contract, waivers, self.redactor, definition
            )

    @property
    def uses(self) -> dict[str, list[str]]:
        """The tools of each scenario."""
        return {s.path: list(dict.fromkeys(call.tool for call in s.calls)) for s in self.scenarios}

    def hash_of(self, tool: str) -> str:
        """A digest of the recordings and the contract that a tool is judged on."""
        recordings = self.chosen.get(tool, self.recordings.get(tool, ()))
        contract = self.contracts.load(tool)
        judged_on = contract.document if contract else self.servers.get(tool)
        return digest([[r.call.to_json() for r in recordings], judged_on])

    @property
    def servers(self) -> dict[str, str]:
        """The instructions of each pinned server, by the name that reports give it."""
        return {name_of_server(name): text for name, text in self.pins.instructions.items()}

    @cached_property
    def redactor(self) -> Redactor:
        held = [call.to_json() for scenario in self.scenarios for call in scenario.calls]
        return replace(redactor_of(self.config), known=values_held(held))

    def recover(self) -> None:
        """Remove what killed runs left, and refuse the files of a refresh that was interrupted."""
        config, state = self.config, self.config.root / ".drift"
        files = [config.root / scenario.path for scenario in self.scenarios]
        folders = {(path.resolve() if path.is_symlink() else path).parent for path in files}
        remove_scratch_files({*folders, *config.own_folders, state, *state.glob("*/")})
        journal.require_finished(config.root, config.own_folders)

    def keep_secret(self, value: str) -> None:
        if len(value) >= SHORTEST_SECRET:
            self.redactor = replace(self.redactor, secrets=self.redactor.secrets | {value})

    def _names_scenario(self, pattern: str, path: str) -> bool:
        """A pattern may start from here, from the root or from the scenarios folder."""
        starts = (Path.cwd(), self.config.root, self.config.scenarios)
        patterns = {os.path.relpath(start / pattern, self.config.root) for start in starts}
        names = (path, path.removesuffix(".json"), *map(str, Path(path).parents))
        return any(matches(glob, name) for glob in patterns for name in names)


def matches(pattern: str, name: str) -> bool:
    """A name with brackets in it matches itself too."""
    return name == pattern or fnmatchcase(name, pattern)


def _filter(
    what: str, names: list[str], patterns: Sequence[str], fits: Callable[[str, str], bool]
) -> set[str]:
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        if not (found := {name for name in names if fits(pattern, name)}):
            hint = suggest(pattern, names) if len(names) < 30 else None
            raise MockdriftError(f"--{what} {pattern} matches no recorded {what}", next_step=hint)
        chosen |= found
    return chosen


def settings_hash(tool: Tool, source: Source) -> str:
    """A digest of the settings that a check of a tool rests on, with variables unread.

    It is stored in reports: a new setting must leave it alone for those who do not use it.
    """
    policy = tool.policy
    settings = {
        "ignore": sorted(map(render, policy.ignore)),
        "maps": sorted(map(render, policy.maps)),
        "optional": sorted(map(render, policy.optional)),
        "ok_when": {render(path): good for path, good in policy.ok_when},
        "outage_when": policy.outage_when and policy.outage_when.pattern,
        "compare": policy.same_args_only,
        "schema": policy.schema,
    }
    if tool.service and source is Source.LIVE:
        service = {"kind": tool.service.kind.name, **tool.service.settings}
        settings |= {"service": service, "call": tool.target, "probes": tool.probes}
    used = {key: value for key, value in settings.items() if value}
    return digest(json.dumps(used, sort_keys=True, default=str))
