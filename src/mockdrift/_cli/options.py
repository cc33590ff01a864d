"""Options that several commands share."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import click

from mockdrift._core.compare.changes import Severity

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


config = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The configuration file. Default: the nearest drift.toml or [tool.drift].",
)
env = click.option("--env", metavar="NAME", help="Apply the overrides in [env.NAME].")
tools = click.option(
    "--tool", "tools", metavar="NAME", multiple=True, help="Only this tool, or glob."
)
scenarios = click.option(
    "--scenario",
    "scenarios",
    metavar="PATH",
    multiple=True,
    help="Only this scenario, folder or glob.",
)
from_traces = click.option(
    "--from-traces",
    "paths",
    metavar="PATH",
    multiple=True,
    help="A trace file, folder, glob, s3:// URL, or -.",
)
traces = click.option(
    "--traces",
    "paths",
    metavar="PATH",
    multiple=True,
    help="Judge traced calls: a file, folder, glob, s3:// URL, or -.",
)
since = click.option(
    "--since", metavar="WHEN", callback=_since, help="Only traced calls since then: 7d, 2027-01-31."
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
