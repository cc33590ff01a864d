"""Writing the configuration."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mockdrift._config.discovery import find_config
from mockdrift._config.effects import effect_of_name
from mockdrift._config.loading import load_config
from mockdrift._config.model import Config, Service, table_of
from mockdrift._core.calls.call import Effect
from mockdrift._core.calls.scenarios import Recording, recordings_by_tool
from mockdrift._core.values.json import Json
from mockdrift._store.files import read_text, write
from mockdrift._store.scenarios import load_scenarios, scenario_files
from mockdrift._transports.kinds import KINDS
from mockdrift._workflows.init.agents import FoundAgent
from mockdrift._workflows.init.guessing import guess_dispatch, guess_run, guess_scenarios
from mockdrift._workflows.init.services import Listed, find_services
from mockdrift.errors import ConfigError, MockdriftError

_HEAD = """\
# Where mockdrift finds the real tools. Paths are relative to this file.
# ${{VAR}} and ${{VAR:-default}} are read from the environment.
version = 1
scenarios = {scenarios}

# To replay scenarios in pytest, and to record them.
{agent}

# A service is where tools run. Keep those that you need.

{service}

# [services.api]
# kind = "http"
# url = "${{API_URL}}"
# headers = {{ Authorization = "Bearer ${{API_TOKEN}}" }}

# [services.aws]
# kind = "aws"
# region = "eu-west-1"

# [services.server]
# kind = "mcp"
# command = ["my-mcp-server"]

# [services.cli]
# kind = "command"

# Only tools that are known to read are ever called. An HTTP method, an AWS operation or an MCP
# server's hint can say so; for any other tool, confirm the guess by uncommenting its `effect`.
"""


class Draft(NamedTuple):
    text: str
    effects: dict[str, str]
    """Each tool's, in words."""
    agent: FoundAgent | None
    servers: list[Listed]
    has_scenarios: bool


def run_init(here: Path, words: Sequence[str], headers: Sequence[str]) -> tuple[str | None, Draft]:
    """Write the draft, and return it after the name of any configuration that is in its way."""
    found = find_config(here)
    existing = found.name if found and found.parent == here else None
    if existing and not words:
        raise ConfigError(
            "already holds a configuration", file=existing, next_step="Edit that one."
        )
    config = Config(here, "drift.toml", here, here, here)
    with suppress(MockdriftError):  # It may be unfinished for want of these very tables.
        config = load_config(found) if existing else config
    services, agent = find_services(config, words, headers)
    if existing and re.search(r"(?m)^\[(tool\.drift\.)?agent\]", read_text(here / existing)[0]):
        agent = None
    draft = _additions(services, agent) if existing else _whole(here, services, agent)
    if not existing:
        write(here / "drift.toml", draft.text)
    return existing, draft


def _additions(services: list[Listed], agent: FoundAgent | None) -> Draft:
    heads = [*([_agent_table(agent)] if agent else []), *(_service_table(s) for s, *_ in services)]
    tables, effects = _tool_tables(services, None)
    text = "\n".join([*(f"{head}\n" for head in heads), *tables])
    return Draft(text, effects, agent, _servers(services), has_scenarios=False)


def _whole(folder: Path, services: list[Listed], agent: FoundAgent | None) -> Draft:
    scenarios, dispatch = guess_scenarios(folder), None if services else guess_dispatch(folder)
    seam = dispatch or "my_agent.tools:call_tool"
    shown = services or [Listed(Service("app", KINDS["python"], {"dispatch": seam}), [])]
    # An agent whose tools are all those of one server has that one as its default.
    default = shown[-1 if len(shown) == 2 and not shown[0].tools else 0].service
    tables, effects = _tool_tables(services, default)
    for name, recordings in recordings_by_tool(load_scenarios(folder / scenarios, folder)).items():
        if name not in effects:
            line, effects[name] = _effect(name, None)
            binding = [] if dispatch else _binding(name, recordings)
            tables.append("\n".join([table_of(name), *binding, line, ""]))
    own = "\n\n".join(_service_table(replace(s, default=s is default)) for s, *_ in shown)
    guess = ["[agent]", f"run = {_toml(guess_run(folder))}"]
    guess += [f"seam = {_toml(seam)}"] * (not services)
    head = _HEAD.format(
        scenarios=_toml(scenarios),
        agent=_agent_table(agent) if agent else _comment_out("\n".join(guess)),
        service=own if services or dispatch else _comment_out(own),
    )
    has_scenarios = bool(scenario_files(folder / scenarios))
    return Draft("\n".join([head, *tables]), effects, agent, _servers(services), has_scenarios)


def _servers(services: list[Listed]) -> list[Listed]:
    return [each for each in services if each.service.kind.lists_tools]


def _tool_tables(
    services: list[Listed], default: Service | None
) -> tuple[list[str], dict[str, str]]:
    """With each tool's effect in words."""
    tables, effects = [], {}
    for service, tools, _ in services:
        for name, target, declared in tools:
            line, effects[name] = _effect(name, declared)
            binding = [f"service = {_toml(service.name)}"] * (service is not default)
            binding += [f"call = {_toml(target)}"] * (target != name)
            tables.append("\n".join([table_of(name), *binding, line, ""]))
    return tables, effects


def _agent_table(agent: FoundAgent) -> str:
    seam = [f"seam = {_toml(agent.seam)}"] * bool(agent.seam)
    seal = "sealed = true  # refuses connections other than the model's and the tools'"
    return "\n".join(["[agent]", f"run = {_toml(agent.run)}", *seam, seal])


def _service_table(service: Service) -> str:
    lines = [f"[services.{service.name}]", f"kind = {_toml(service.kind.name)}"]
    lines += [f"{key} = {_toml(value)}" for key, value in service.settings.items()]
    default = ["default = true  # serves every tool that names no service"] * service.default
    return "\n".join(lines + default)


def _binding(name: str, recordings: list[Recording]) -> list[str]:
    writes = effect_of_name(name) != "read"  # A GET would be called unasked.
    shared = [arg for arg in recordings[0].call.args if all(arg in r.call.args for r in recordings)]
    route = "/".join(["", name, *(f"{{{arg}}}" for arg in shared[:1] if not writes)])
    return ['# service = "api"', f"# call = {_toml(('POST ' if writes else 'GET ') + route)}"]


def _effect(name: str, declared: Effect | None) -> tuple[str, str]:
    """A tool's line in the file, and the same in words."""
    if declared:
        return f"# It {declared}s, by its own account.", f"{declared}s, by its own account"
    if (guess := effect_of_name(name)) == "write":
        return 'effect = "write"  # named like a write, so it is not called', "named like a write"
    if guess == "read":
        return '# effect = "read"  # named like a read', "named like a read: confirm its effect"
    unsure = "its name does not say"
    return f'# effect = "write"  # {unsure} that it only reads', f"{unsure}: confirm its effect"


def _comment_out(text: str) -> str:
    return re.sub("(?m)^", "# ", text)


def _toml(value: Json) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(item)}' for key, item in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)
