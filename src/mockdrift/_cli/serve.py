"""`drift serve`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit
from mockdrift._reports.terminal import pluralize


@click.command(epilog=options.examples("serve --scenario tests/scenarios/shipped.json"))
@options.scenarios
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    help="Serve MCP at /mcp, and the HTTP tools, on 127.0.0.1. 0 picks a free port.",
)
@click.option("--service", metavar="NAME", help="Only the tools of this service.")
@options.config
def serve(port: int | None, service: str | None, **given: Any) -> Exit:
    """Answer an agent in any language from the recordings.

    An MCP server on standard input and output, unless a port is given. Exits 1 if a call was not
    recorded.
    """
    from mockdrift._workflows.serve.mock import RecordedMock

    flags = options.flags_of(given)
    mock = RecordedMock(flags, service)
    with _until_stopped():
        tools = pluralize(len(mock.definitions), "tool")
        flags.console.warn(f"Serving {tools} from {pluralize(len(mock.scenarios), 'scenario')}.")
        if port is None:
            from mockdrift._transports.serving.stdio import serve_stdio

            serve_stdio(mock)
        else:
            from mockdrift._transports.serving.loopback import serve_loopback

            serve_loopback(mock, port, ready=click.echo)
    if mock.misses:
        flags.console.warn(f"{pluralize(mock.misses, 'call')} had no recorded answer.")
    return Exit.DRIFT if mock.misses else Exit.CLEAN


@contextmanager
def _until_stopped() -> Iterator[None]:
    """A signal is the usual end, and neither it nor a later one may replace the exit code."""

    def on_signals(handler: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        on_signals(signal.SIG_IGN)
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        on_signals(stop)
        yield
        on_signals(signal.SIG_IGN)
