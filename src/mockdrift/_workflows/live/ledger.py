"""Keeping account of what a run's writes made. Each entry is on disk before its call is made."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from mockdrift._config.model import Config, Tool
from mockdrift._config.variables import redactor_of
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS, outcome_of
from mockdrift._core.protocols.cleanups import fill_template
from mockdrift._core.values.json import Json, JsonObject, canonical, preview
from mockdrift._store.ledgers import Entry, LedgerFile, Undo
from mockdrift._traffic.outages import Unreachable

RUN_ID = re.compile(r"drift-\d{8}-[0-9a-f]{8}")


def new_run_id(now: datetime) -> str:
    """Lower-case letters, digits and hyphens, which nearly every name may hold."""
    return f"drift-{now:%Y%m%d}-{secrets.token_hex(4)}"


@dataclass
class Ledger:
    config: Config
    run_id: str
    file: LedgerFile
    entries: dict[int, Entry] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    """What the cleanup could not remove, in words."""

    def __post_init__(self) -> None:
        self._numbers = count(len(self.entries))

    def begin(self, tool: Tool, args: JsonObject, context: JsonObject | None) -> int | None:
        """Note a call that is about to be made, if it has a cleanup."""
        if not tool.cleanup:
            return None
        number, marked = next(self._numbers), self.run_id in canonical(args)
        self.entries[number] = entry = Entry(tool.name, context, marked)
        with suppress(LookupError):
            entry.undo = self.undo(tool, args, None)
        self.save()
        return number

    def settle(self, number: int | None, answer: Call | Unreachable) -> None:
        """Note what came of it. A write that got no answer may have happened all the same."""
        if number is None:
            return
        entry = self.entries[number]
        tool = self.config.tool(entry.tool)
        if isinstance(answer, Unreachable):
            made_nothing = answer.unsent
        else:
            made_nothing = outcome_of(answer, tool.policy) not in (SUCCESS, OUTAGE)
            try:
                entry.undo = self.undo(tool, answer.args, answer.result)
            except LookupError as lack:
                shown = redactor_of(self.config).value(answer.result, tool.policy)
                entry.why_no_undo = f"its answer {preview(shown)} lacks {lack.args[0]}"
        if made_nothing:
            del self.entries[number]
        self.save()

    def undo(self, tool: Tool, args: JsonObject, result: Json) -> Undo:
        """The call that removes what a write made; raise LookupError if it cannot be told."""
        assert tool.cleanup
        own = fill_template(tool.cleanup.args, result, {**args, "run_id": self.run_id})
        return Undo(tool.cleanup.tool, own)

    def save(self) -> None:
        self.file.save(self.config.env, list(self.entries.values()))
