"""Calling what `[agent] run` names, with a scenario's input, seed and context."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from mockdrift._config.model import Config
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._usercode.annotations import REQUIRED
from mockdrift._usercode.context.building import (
    CONTEXT_ADVICE,
    adopt_context,
    as_declared,
    build_context,
)
from mockdrift._usercode.discovery import load_context_factory, using
from mockdrift._usercode.loop import Loop
from mockdrift._usercode.runners import Runner
from mockdrift._usercode.tool import MissingContext
from mockdrift.errors import ConfigError

RUN = "run(input, seed=)"


def run_function(config: Config, scenario: Scenario, loop: Loop, *, has_real_tools: bool) -> Any:
    __tracebackhide__ = True
    assert config.agent
    with naming_config_file(config), using(config.agent.run, RUN, "agent.run") as run:
        signature = inspect.signature(run)
        keywords = _keywords(signature.parameters, scenario)
        signature.bind("", **keywords)
    if "context" in keywords:
        keywords["context"] = as_declared(run, keywords["context"])
    # An agent that takes the context makes its tools' own from it.
    if has_real_tools and "context" not in signature.parameters:
        _enter_factories(config, scenario, loop)
    return loop.run(run, deepcopy(scenario.input), **keywords)


def run_agent(config: Config, scenario: Scenario, loop: Loop, runner: Runner, agent: Any) -> Any:
    """Its instructions and nodes read the context too, so even a replay enters the factory."""
    __tracebackhide__ = True
    kind, made = runner.context_type(agent), _enter_factories(config, scenario, loop)
    try:
        given = deepcopy(scenario.context)
        context = adopt_context(kind, made[0]) if made else build_context(kind, given)
    except MissingContext as lack:
        advice = f"{CONTEXT_ADVICE} `drift record` takes the object as --context."
        cause = f"the agent needs {lack}"
        raise ConfigError(cause, file=config.file, place="agent.run", next_step=advice) from None
    with naming_config_file(config):
        return loop.run(runner.run, agent, deepcopy(scenario.input), context)


@contextmanager
def naming_config_file(config: Config) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        error.file = None if error.place == "replay.patch" else config.file
        raise


def _enter_factories(config: Config, scenario: Scenario, loop: Loop) -> list[Any]:
    """The contexts that they make. One that only sets context variables makes none."""
    made = []
    for name, service in config.services.items():
        if spec := service.settings.get("context"):
            with naming_config_file(config):
                factory = load_context_factory(spec, f"services.{name}.context")
            made.append(loop.enter(factory, deepcopy(scenario.context or {}), loop))
    return [context for context in made if context is not None]


def _keywords(takes: Mapping[str, inspect.Parameter], scenario: Scenario) -> dict[str, Any]:
    """The seed and the context, as far as the agent takes them."""
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values())
    keywords = {"seed": scenario.seed} if is_open or "seed" in takes else {}
    if "context" in takes and (scenario.context or takes["context"].default is REQUIRED):
        keywords["context"] = deepcopy(scenario.context or {})
    return keywords
