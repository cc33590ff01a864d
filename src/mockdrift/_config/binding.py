"""From settings to transports. Each library is imported when its kind is first used."""

from collections.abc import Callable
from functools import partial

from mockdrift._config.model import Config, Service, Tool
from mockdrift._config.variables import expand_variables, is_url
from mockdrift._core.values.json import JsonObject
from mockdrift._store.formats import suggest
from mockdrift._traffic.cassette import OFFLINE_URL
from mockdrift._transports.base import Transport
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
    match service.kind:
        case "http":
            from mockdrift._transports.kinds.http.transport import Http

            return Http(settings.get("url", OFFLINE_URL), settings.get("headers", {}), tokens)
        case "aws":
            return _aws(service, None if offline else settings)
        case "mcp":
            return _mcp(config, settings, tokens)
        case "python":
            from mockdrift._transports.kinds.python.transport import Python

            return Python(service.settings, config.root)
        case _:
            from mockdrift._transports.kinds.command.transport import Command

            return Command(config.root, settings.get("env", {}))


def require_operation(config: Config, tool: Tool) -> None:
    """Refuse an AWS call that botocore does not know. Its models are too slow to load up front."""
    if not tool.service or tool.service.kind != "aws":
        return
    from mockdrift._transports.kinds.aws.models import operation_model

    try:
        operation_model(str(tool.target))
    except LookupError as error:
        name, names = error.args
        raise ConfigError(
            f"botocore does not know '{name}'",
            file=config.file,
            place=f"tools.{tool.name}.call",
            next_step=suggest(name, names),
        ) from None


def _aws(service: Service, settings: JsonObject | None) -> Transport:
    from mockdrift._transports.kinds.aws.transport import Aws

    if settings is None:
        session = {
            "aws_access_key_id": "offline",
            "aws_secret_access_key": "offline",
            "region_name": "us-east-1",
        }
        return Aws(session, None, service.timeout, service.concurrency)
    session = {
        "region_name": settings.get("region", ""),
        "profile_name": settings.get("profile", ""),
    }
    given = {key: value for key, value in session.items() if value}
    return Aws(given, settings.get("endpoint_url") or None, service.timeout, service.concurrency)


def _mcp(config: Config, settings: JsonObject, tokens: Tokens | None) -> Transport:
    from mockdrift._transports.kinds.mcp.transport import Mcp

    if not settings:
        return Mcp(None)
    from mockdrift._transports.kinds.mcp.connection import Connection
    from mockdrift._transports.kinds.mcp.servers import HttpServer, StdioServer

    if "url" in settings:
        server = HttpServer(settings["url"], settings.get("headers", {}), tokens)
        return Mcp(partial(Connection, server))
    return Mcp(
        partial(Connection, StdioServer(settings["command"], settings.get("env", {}), config.root))
    )
