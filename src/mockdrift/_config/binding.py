"""From settings to transports."""

from collections.abc import Callable

from mockdrift._config.model import Config, Service, Tool
from mockdrift._config.variables import expand_variables, is_url
from mockdrift._store.formats import suggest
from mockdrift._transports.base import Binding, Transport
from mockdrift._transports.tokens import Tokens
from mockdrift.errors import ConfigError


def connect(
    config: Config,
    service: Service,
    tools: list[Tool],
    *,
    offline: bool = False,
    tell: Callable[[str], None] = lambda _: None,
) -> Transport:
    """A transport for some of a service's tools. `tell` hears of each token that it fetches.

    Offline, no variable is read.
    """
    place = f"services.{service.name}"
    settings = {} if offline else expand_variables(service.settings, place, config.file)
    if "url" in settings and not is_url(settings["url"]):
        raise ConfigError(
            "must be an http:// or https:// URL", file=config.file, place=f"{place}.url"
        )
    for tool in tools:
        require_operation(config, tool)
    command = settings.get("token_command")
    tokens = Tokens(command, config.root, tell) if command else None
    given, live = service.settings, None if offline else settings
    return service.kind.connect(
        Binding(config.root, given, live, service.timeout, service.concurrency, tokens)
    )


def require_operation(config: Config, tool: Tool) -> None:
    """Refuse a call that its service's library does not know, which is too slow to ask up front."""
    try:
        if tool.service:
            tool.service.kind.require_target(tool.target)
    except LookupError as error:
        place, (cause, *names) = f"tools.{tool.name}.call", error.args
        raise ConfigError(cause, file=config.file, place=place, next_step=suggest(*names)) from None
