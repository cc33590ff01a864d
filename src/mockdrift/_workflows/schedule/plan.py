"""What the jobs do for one project, whichever system runs them."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mockdrift._config.discovery import find_config
from mockdrift._config.model import Config
from mockdrift._config.variables import variables_in
from mockdrift._store.contracts import Contracts
from mockdrift._store.releases import Releases
from mockdrift._store.scenarios import scenario_files
from mockdrift._transports.kinds.aws import KEY_VARIABLES
from mockdrift._workflows.schedule import installing
from mockdrift._workflows.shared import repository
from mockdrift.errors import MockdriftError

_WEEK = 7
_ON_EVERY_RUNNER = {"CI", "HOME", "LANG", "PATH", "PWD", "SHELL", "TMPDIR", "USER"}


@dataclass(frozen=True)
class Choices:
    """What the configuration cannot say. `install` and `wrap` are shell, and used as they are."""

    install: str | None = None
    wrap: str | None = None
    secrets: tuple[str, ...] = ()
    aws_role: str | None = None
    traces: tuple[str, ...] = ()
    allow_writes: bool = False


@dataclass(frozen=True)
class Commands:
    """Shell commands that run in the project's folder. Jobs add the flags for their outputs."""

    contracts: str
    offline: str | None
    pytest: str | None
    check: str
    refresh: str
    gate: str


@dataclass(frozen=True)
class Plan:
    top: Path
    """The root of the repository. The other paths start there."""
    folder: Path
    scenarios: Path
    contracts: Path
    fixtures: Path | None
    """Set if the weekly job renews them, so that a refresh passes the offline check."""
    branch: str
    python: str
    install: installing.Install
    commands: Commands
    live_secrets: list[str]
    agent_secrets: list[str]
    live_role: str | None
    """The AWS role that the weekly job assumes by OIDC."""
    agent_role: str | None
    """The same, for the jobs that run scenarios, if the agent needs AWS."""
    advice: list[str]

    @property
    def name(self) -> str:
        """What files, jobs and branches start with. Projects in one repository differ in it."""
        return "-".join(["drift", *re.findall(r"[A-Za-z0-9_]+", str(self.folder))])

    @property
    def releases(self) -> Path:
        return Releases(self.contracts).path

    @property
    def refreshed(self) -> list[Path]:
        """The folders that a proposal may change."""
        return [path for path in (self.scenarios, self.contracts, self.fixtures) if path]


def plan(config: Config, choices: Choices) -> Plan:
    root = config.root.resolve()
    top = repository.top_of(root)
    upward = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    install = (
        installing.Install([choices.install])
        if choices.install
        else installing.detect_install(upward, with_pytest=config.agent is not None)
    )
    renews_fixtures = _has_fixtures(config) and not choices.traces
    role = choices.aws_role and _literal(choices.aws_role)
    agent_needs = list(choices.secrets) if config.agent else []
    agent_role = role if set(agent_needs) & set(KEY_VARIABLES) else None
    return Plan(
        top=top,
        folder=_inside(top, root),
        scenarios=_inside(top, config.scenarios),
        contracts=_inside(top, config.contracts),
        fixtures=_inside(top, config.fixtures) if renews_fixtures else None,
        branch=_literal(repository.default_branch(top)),
        python=installing.python_version(upward),
        install=install,
        commands=_commands(config, choices),
        live_secrets=_secrets([*_needed(config, choices), *choices.secrets], role),
        agent_secrets=_secrets(agent_needs, agent_role),
        live_role=role,
        agent_role=agent_role,
        advice=list(_advice(config, choices)),
    )


def _needed(config: Config, choices: Choices) -> list[str]:
    """The variables that the weekly job must be given."""
    if choices.traces:
        return KEY_VARIABLES * any(path.startswith("s3://") for path in choices.traces)
    services = config.services.values()
    own = (variables_in(each.settings) + each.kind.variables(each.settings) for each in services)
    return [name for names in own for name in names if name not in _ON_EVERY_RUNNER]


def _commands(config: Config, choices: Choices) -> Commands:
    file = config.path
    named = [_literal(file.name)] if file and file != find_config(config.root) else []

    def drift(*words: str) -> str:
        return shlex.join(["drift", *map(_literal, words), *_each("--config", named)])

    def observing(command: str, traces_flag: str) -> str:
        paths = _each(traces_flag, [_trace(path, config) for path in choices.traces])
        source = [*paths, "--since", f"{_WEEK}d"] if paths else ["--live"]
        source += ["--allow-writes"] * choices.allow_writes
        source += ["--env", config.env] if config.env else []
        return " ".join(filter(None, [choices.wrap, drift(command, *source)]))

    return Commands(
        contracts=drift("check", *["--live"] * _has_only_pins(config)),
        offline=drift("check", "--offline") if _has_fixtures(config) else None,
        pytest=shlex.join(["pytest", *_each("--drift-config", named)]) if config.agent else None,
        check=observing("check", "--traces"),
        refresh=observing("refresh", "--from-traces"),
        gate=drift("gate"),
    )


def _each(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _advice(config: Config, choices: Choices) -> Iterator[str]:
    if not any(config.contracts.glob("*.schema.json")):
        yield "The pull request job needs contracts. Run `drift infer`, and commit them."
    if _has_only_pins(config):
        yield "With no scenarios, the pull request job checks the pins live. It gets no secret."
    elif not _has_fixtures(config):
        yield (
            "The pull request job has no offline check. For one, run "
            "`drift check --live --save-offline`, and then this command again."
        )
    if not config.agent:
        yield "No job runs the scenarios. For that, configure [agent] and run this command again."
    if not config.services and not choices.traces:
        yield "The weekly job has no service to call. Configure one, or give --traces PATH."
    if choices.traces and Contracts(config.contracts).pins().tools:
        yield "Traces say nothing of pins. For the gate to pass, also run `drift check --live`."
    if (config.root / "package.json").exists() and config.servers and not choices.install:
        yield "The jobs install no Node packages. For an MCP server's, add `npm ci` by --install."
    if config.gate.max_age_days <= _WEEK:
        yield "gate.max_age_days leaves no slack for a weekly run. Run that job more often."


def _has_only_pins(config: Config) -> bool:
    return bool(Contracts(config.contracts).pins().tools) and not scenario_files(config.scenarios)


def _has_fixtures(config: Config) -> bool:
    return any(config.fixtures.glob("*.fixture.json"))


def _trace(path: str, config: Config) -> str:
    """A trace path that was typed here, as it reads from the project's folder."""
    return path if "://" in path or Path(path).is_absolute() else os.path.relpath(path, config.root)


def _inside(top: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(top):
        cause = "is outside the repository, so no job would have it"
        raise MockdriftError(cause, file=path, next_step="Move it inside.")
    return Path(_literal(str(path.resolve().relative_to(top))))


def _literal(text: str) -> str:
    """Text that quoting makes safe. CI systems expand `$` forms before any shell sees a quote."""
    if "$" in text or not text.isprintable():
        raise MockdriftError(
            f"{text!r} cannot be written into a job",
            next_step="Use a name without '$' or control characters.",
        )
    return text


def _secrets(names: list[str], role: str | None) -> list[str]:
    """What must be stored to give a job these variables. A role needs a region, and no keys."""
    for name in names:
        if not (name.isascii() and name.isidentifier()):
            # It is not quoted: `--secret NAME=value` is an easy mistake.
            raise MockdriftError(
                "a secret's name may hold only letters, digits and '_', and no digit first",
                next_step="Give the variable's name, without its value.",
            )
    return sorted({*names, "AWS_DEFAULT_REGION"} - {*KEY_VARIABLES} if role else {*names})
