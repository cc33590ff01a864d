"""Options that several commands share."""

import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import click

from mockdrift._cli.console import Terminal
from mockdrift._core.compare.changes import Severity
from mockdrift._workflows.shared.flags import Flags

Command = TypeVar("Command", bound=Callable[..., Any])
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def _since(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,9})([mhdw])", text):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(
            "give an age such as 7d or 12h, or a date such as 2027-01-31"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def examples(*commands: str) -> str:
    """A command's epilog. The tests run each line."""
    return "\b\nExamples:\n" + "\n".join(f"  drift {command}" for command in commands)


def repeatable(flag: str, name: str, metavar: str, words: str) -> Callable[[Command], Command]:
    return click.option(flag, name, metavar=metavar, multiple=True, help=f"{words} Repeatable.")


config = click.option(
    "--config",
    "config_path",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The configuration file. Default: the nearest drift.toml or [tool.drift].",
)
env = click.option("--env", metavar="NAME", help="Apply the overrides in [env.NAME].")
tools = repeatable("--tool", "tools", "NAME", "Only this tool, or glob.")
scenarios = repeatable("--scenario", "scenarios", "PATH", "Only this scenario, folder or glob.")
_TRACES = "Read traced calls from this file, folder, glob, s3:// URL, or - for standard input."
from_traces = repeatable("--from-traces", "traces", "PATH", _TRACES)
traces = repeatable("--traces", "traces", "PATH", _TRACES)
jobs = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 512),
    help="Read traces in N processes. Default: one per processor, if the traces are large.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Read traces on the Dask cluster with this scheduler."
)
since = click.option(
    "--since",
    metavar="WHEN",
    callback=_since,
    help="Leave out traced calls before this age or ISO time: 12h, 7d, 2027-01-31 (in UTC).",
)
allow_writes = click.option(
    "--allow-writes", is_flag=True, help="Also call the tools that write, one at a time."
)
no_redact = click.option(
    "--no-redact", is_flag=True, help="Write secrets and personal details as they are."
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice(["breaking", "warning"]),
    default="breaking",
    show_default=True,
    callback=lambda _, __, name: Severity(name),
    help="The least severity that makes a recording stale.",
)


def only_with(needed: object, needed_flag: str, given: Mapping[str, object]) -> None:
    """Refuse flags that would silently do nothing."""
    for flag, value in given.items():
        if value and not needed:
            raise click.UsageError(f"{flag} goes with {needed_flag}.")


def flags_of(given: Mapping[str, Any], traces_flag: str = "--traces") -> Flags:
    """The shared options among those given, unless they contradict each other."""
    flags = Flags(**given, console=Terminal())
    only_with(flags.traces, "a trace PATH", {"--jobs": flags.jobs, "--scheduler": flags.scheduler})
    only_with(flags.traces, traces_flag, {"--since": flags.since})
    if flags.jobs and flags.scheduler:
        raise click.UsageError("Choose one of --jobs and --scheduler.")
    return flags
