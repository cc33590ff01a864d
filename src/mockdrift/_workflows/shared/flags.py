"""What the user asked of a command, and the way to tell them how it is going."""

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from mockdrift._config.loading import load_config
from mockdrift._config.model import Config
from mockdrift._core.compare.changes import Severity


class Progress(Protocol):
    def __call__(self, more: int, total: int | None = None, /) -> None:
        """Hear how much more is done, and the total once it is known."""


class Console:
    """Where warnings and progress go. This base class drops them."""

    def warn(self, text: str) -> None:
        """Say at once what no report may get to say."""

    def progress(self, *, in_traces: bool) -> AbstractContextManager[Progress | None]:
        """Of the bytes of traces that are read, or else of the calls that are made."""
        return nullcontext()


@dataclass(frozen=True)
class Flags:
    """The options that commands share. Their help says what each means."""

    config_path: Path | None = None
    env: str | None = None
    tools: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    fail_on: Severity = Severity.BREAKING
    no_redact: bool = False
    live: bool = False
    offline: bool = False
    save_offline: bool = False
    allow_writes: bool = False
    traces: Sequence[str] = ()
    coverage: bool = False
    """Also count what the traces show and no scenario holds."""
    since: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    console: Console = field(default_factory=Console)

    @property
    def trace_words(self) -> list[str]:
        """The arguments that make `refresh` or `record` read the same traces."""
        since = (
            ["--since", f"{datetime.fromtimestamp(self.since, UTC):%FT%T}"] if self.since else []
        )
        return [word for path in self.traces for word in ("--from-traces", path)] + since

    @property
    def config_flag(self) -> str:
        """What a suggested command must end with to use the same configuration."""
        return f" --config {shlex.quote(str(self.config_path))}" if self.config_path else ""

    def command(self, *words: str) -> str:
        """A command to suggest, which uses the same configuration."""
        return shlex.join(["drift", *words]) + self.config_flag

    def config(self, *, for_gate: bool = False) -> Config:
        return load_config(self.config_path, self.env, for_gate=for_gate)
