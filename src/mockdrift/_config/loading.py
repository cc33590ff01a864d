"""Finding and reading the configuration. Whatever can be wrong in it is said here, up front."""

import re
import tomllib
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from mockdrift._config.discovery import find_config
from mockdrift._config.model import Agent, Config, Gate, Service, Tool, default_service, table_of
from mockdrift._config.probes import fill_probe
from mockdrift._config.schema import CONFIG, VERSION
from mockdrift._core.calls.matching import is_path
from mockdrift._core.calls.policy import Policy
from mockdrift._core.protocols.cleanups import Cleanup, Finder, fill_template, names_in, paths_in
from mockdrift._core.values import paths
from mockdrift._core.values.json import Json, JsonObject
from mockdrift._core.values.validation import schema_problem
from mockdrift._core.verdict.waivers import Waiver
from mockdrift._store.files import read_json, read_text, show_path
from mockdrift._store.formats import require_version, suggest, validate
from mockdrift._transports.base import Target
from mockdrift._transports.kinds import KINDS
from mockdrift.errors import ConfigError

_T = TypeVar("_T")
_COMMON = ("timeout", "concurrency", "effect", "default")


def load_config(
    path: Path | None = None, env: str | None = None, *, for_gate: bool = False
) -> Config:
    """The named configuration, else the nearest, else the defaults in the current folder.

    `for_gate` makes `gate.env` the default environment, as only evidence from there counts.
    """
    found = path.absolute() if path else find_config(Path.cwd())
    file = found or Path.cwd() / "drift.toml"
    return _Reader(file).config(_parse(found) if found else {}, env, for_gate)


def _parse(path: Path) -> JsonObject:
    try:
        document = tomllib.loads(read_text(path)[0])
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).removesuffix(")").partition(" (at ")
        raise ConfigError(f"not valid TOML: {cause}", file=show_path(path), place=place) from None
    if path.name == "pyproject.toml":
        document = document.get("tool", {}).get("drift", {})
    require_version(document.get("version", VERSION), VERSION, path, ConfigError)
    return document


class _Reader:
    def __init__(self, file: Path) -> None:
        self._file, self._root = file, file.parent

    def config(self, document: JsonObject, env: str | None, for_gate: bool) -> Config:
        validate(document, CONFIG, self._file, ConfigError)
        gate = Gate(**document.get("gate", {}))
        if for_gate and env is None:
            env = gate.env
        environments = {name: self._overridden(document, name) for name in document.get("env", {})}
        if env is not None and env not in environments:
            hint = suggest(env, list(environments)) or f"Add an [env.{env}] table."
            raise self._error("env", f"no environment is named '{env}'", hint)
        tables = environments[env] if env else document.get("services", {})
        services = {name: _service(name, table) for name, table in tables.items()}
        if len(defaults := [name for name in services if services[name].default]) > 1:
            raise self._error(f"services.{defaults[1]}.default", f"'{defaults[0]}' is the default")
        config = Config(
            self._root,
            show_path(self._file),
            self._root / document.get("scenarios", "tests/scenarios"),
            self._root / document.get("contracts", "contracts"),
            self._root / document.get("fixtures", "fixtures"),
            env,
            services,
            {
                name: self._tool(name, table, services)
                for name, table in document.get("tools", {}).items()
            },
            tuple(
                self._waiver(f"waivers[{n}]", w) for n, w in enumerate(document.get("waivers", ()))
            ),
            self._agent(document["agent"]) if "agent" in document else None,
            gate,
            self._file if self._file.exists() else None,
            document.get("traces", {}),
        )
        self._check_cleanups(config)
        return config

    def _agent(self, table: JsonObject) -> Agent:
        volatile = (self._read("agent.volatile", re.compile, p) for p in table.get("volatile", ()))
        lists: JsonObject = {"allow": tuple(table.get("allow", ())), "volatile": tuple(volatile)}
        return Agent(**table | lists)

    def _check_cleanups(self, config: Config) -> None:
        for name, tool in config.tools.items():
            for used in tool.cleanup.tools if tool.cleanup else ():
                if not config.tool(used).service:
                    hint = f"Add a {table_of(used)} table with its `service` and `call`."
                    cause = f"no service serves '{used}'"
                    raise self._error(f"tools.{name}.cleanup", cause, hint)

    def _overridden(self, document: JsonObject, env: str) -> JsonObject:
        services = dict(document.get("services", {}))
        for name, table in document["env"][env].get("services", {}).items():
            if name not in services:
                place = f"env.{env}.services.{name}"
                raise self._error(place, "no service has this name", suggest(name, list(services)))
            services[name] = _overlay(services[name], table)
        try:
            validate({"services": services}, CONFIG, self._file, ConfigError)
        except ConfigError as error:
            error.place = f"env.{env}.{error.place}"
            raise
        return services

    def _tool(self, name: str, table: JsonObject, services: dict[str, Service]) -> Tool:
        place, named = f"tools.{name}", table.get("service")
        if named and named not in services:
            hint = suggest(named, list(services)) or f"Add a [services.{named}] table."
            raise self._error(f"{place}.service", f"no service is named '{named}'", hint)
        service = services[named] if named else default_service(services)
        target = table.get("call", name)
        if service and not named and "call" not in table and service.kind.call_example:
            service = None
        if service:
            target = self._target(f"{place}.call", service, target, "unchecked" in table)
        probes = tuple(table.get("probes", ()))
        self._read(f"{place}.probes", partial(fill_probe, now=datetime.now(UTC)), list(probes))
        for path in filter(is_path, table.get("match", ())):
            self._read(f"{place}.match", paths.parse, path)
        return Tool(
            name,
            target,
            service,
            table.get("effect"),
            table.get("unchecked"),
            probes,
            self._policy(place, table),
            table.get("match"),
            self._cleanup(f"{place}.cleanup", table["cleanup"]) if "cleanup" in table else None,
            is_presumed=bool(service and not named and not service.default),
        )

    def _target(self, place: str, service: Service, call: Target, is_unchecked: bool) -> Target:
        kind, root = service.kind, self._root
        target = self._read(
            place, lambda _: kind.read_call(call, lambda f: read_text(root / f)[0]), None
        )
        if target is None and not is_unchecked:
            wanted = kind.call_example or '"the_tool"'
            cause = f"a tool of the {kind.name} service '{service.name}' needs a call like {wanted}"
            raise self._error(place, cause)
        return target or call

    def _cleanup(self, place: str, table: JsonObject) -> Cleanup:
        for key in ("args", "pattern"):
            if key in table and "function" in table:
                hint = "A function gets the write's arguments and its result."
                raise self._error(f"{place}.{key}", "goes only with a `tool`", hint)
        args = table.get("args", {})
        for path in paths_in(args):
            self._read(f"{place}.args", paths.parse, path)
        return Cleanup(
            table.get("tool"),
            args,
            self._finder(f"{place}.find", table["find"]) if "find" in table else None,
            self._pattern(place, table["pattern"], args) if "pattern" in table else None,
            table.get("function"),
        )

    def _pattern(self, place: str, text: str, args: JsonObject) -> re.Pattern[str]:
        pattern = self._read(f"{place}.pattern", re.compile, text)
        if not pattern.groupindex:
            hint = r"Name the part to take, as in 'ticket (?P<id>T-\d+)', and write {id} in `args`."
            raise self._error(f"{place}.pattern", "has no named group", hint)
        if unused := sorted(pattern.groupindex.keys() - names_in(args)):
            raise self._error(f"{place}.args", f"do not use {{{unused[0]}}}, which `pattern` takes")
        return pattern

    def _finder(self, place: str, table: JsonObject) -> Finder:
        items = self._read(f"{place}.items", paths.parse, table.get("items", "$[*]"))
        try:
            fill_template(table.get("args", {}), None, {"run_id": ""})
        except LookupError as error:
            cause = f"only {{run_id}} has a value here, and not {error}"
            raise self._error(f"{place}.args", cause) from None
        return Finder(table["tool"], table.get("args", {}), items)

    def _policy(self, place: str, table: JsonObject) -> Policy:
        def patterns(key: str) -> tuple[paths.Path, ...]:
            return tuple(
                self._read(f"{place}.{key}", paths.parse, text) for text in table.get(key, ())
            )

        outage = table.get("outage_when")
        return Policy(
            ignore=patterns("ignore"),
            maps=patterns("maps"),
            optional=patterns("optional"),
            ok_when=tuple(zip(patterns("ok_when"), table.get("ok_when", {}).values(), strict=True)),
            outage_when=outage and self._read(f"{place}.outage_when", re.compile, outage),
            same_args_only="compare" in table,
            schema=self._schema(self._root / table["schema"]) if "schema" in table else None,
            redact=patterns("redact"),
            keep=patterns("keep"),
        )

    def _schema(self, path: Path) -> Json:
        schema = read_json(path)
        if problem := schema_problem(schema):
            raise ConfigError(f"not a usable JSON Schema: {problem}", file=show_path(path))
        return schema

    def _waiver(self, place: str, table: JsonObject) -> Waiver:
        from mockdrift._core.compare.rules import RULES  # pytest needs the judge for nothing else.

        if (rule := table.get("rule")) and rule not in RULES:
            raise self._error(f"{place}.rule", f"cannot be {rule!r}", suggest(rule, list(RULES)))
        until = self._read(f"{place}.until", date.fromisoformat, str(table["until"]))
        path = self._read(f"{place}.path", paths.parse, table.get("path", "$"))
        return Waiver(table["tool"], table["reason"], until, rule, path)

    def _read(self, place: str, read: Callable[[Json], _T], value: Json) -> _T:
        try:
            return read(value)
        except (ValueError, OverflowError, re.error) as error:
            raise self._error(
                place, f"{value!r}: {error}" if isinstance(value, str) else str(error)
            ) from None

    def _error(self, place: str, cause: str, next_step: str | None = None) -> ConfigError:
        return ConfigError(cause, file=show_path(self._file), place=place, next_step=next_step)


def _overlay(base: Json, over: Json) -> Json:
    if not isinstance(base, dict) or not isinstance(over, dict):
        return over
    return base | {key: _overlay(base.get(key), value) for key, value in over.items()}


def _service(name: str, table: JsonObject) -> Service:
    own = {key: value for key, value in table.items() if key not in ("kind", *_COMMON)}
    common = {key: table[key] for key in _COMMON if key in table}
    if "concurrency" in common:
        common["concurrency"] = int(common["concurrency"])  # 2.0 is a whole number too.
    return Service(name, KINDS[table["kind"]], own, **common)
