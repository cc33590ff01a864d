"""Keeping account of what a run's writes made. Each entry is on disk before its call is made."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count

from mockdrift._config.model import Config, Tool
from mockdrift._config.variables import redactor_of
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import OUTAGE, SUCCESS, outcome_of
from mockdrift._core.calls.redaction import values_held
from mockdrift._core.protocols.cleanups import fill_template
from mockdrift._core.values.json import Json, JsonObject, canonical, preview
from mockdrift._store.ledgers import Entry, LedgerFile, Undo
from mockdrift._traffic.outages import Unreachable

RUN_ID = re.compile(r"drift-\d{8}-[0-9a-f]{8}")
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+\.[a-z]{2,}|\+[\d ().-]+")


def new_run_id(now: datetime) -> str:
    """Lower-case letters, digits and hyphens, which nearly every name may hold."""
    return f"drift-{now:%Y%m%d}-{secrets.token_hex(4)}"


def made_nothing(tool: Tool, answer: Call | Unreachable) -> bool:
    """Whether a write was never sent, or was answered with an error of the tool's own."""
    if isinstance(answer, Unreachable):
        return answer.unsent
    return outcome_of(answer, tool.policy) not in (SUCCESS, OUTAGE)


@dataclass
class Ledger:
    config: Config
    run_id: str
    file: LedgerFile
    entries: dict[int, Entry] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    """What the cleanup could not remove, in words."""
    lasting: dict[int, str] = field(default_factory=dict)
    """The agent's writes that have no cleanup, in words. No later run could remove them."""
    with_secrets: dict[int, Undo] = field(default_factory=dict)
    """What a function is to get for an entry, whole. The entry's own copy is fit for a file."""

    def __post_init__(self) -> None:
        self._numbers = count(len(self.entries))
        self.redactor = redactor_of(self.config)
        """For what is said of the writes. It learns from each answer."""

    def keep_secret(self, value: str) -> None:
        self.redactor = replace(self.redactor, secrets=self.redactor.secrets | {value})

    def hide_private_values(self, result: Json, tool: Tool) -> None:
        """What stands at a `redact` path may turn up again in a cleanup's arguments."""
        self.redactor = self.redactor.following(result, tool.policy)

    def begin(self, tool: Tool, args: JsonObject, context: JsonObject | None) -> int | None:
        """Note a call that is about to be made, if it has a cleanup."""
        if not tool.cleanup:
            return None
        number, marked = next(self._numbers), self.run_id in canonical(args)
        self.entries[number] = entry = Entry(tool.name, context, marked)
        if not tool.cleanup.function:
            with suppress(LookupError):
                entry.undo = self.undo(tool, args | tool.cleanup.groups_in(None), None)
        self.save()
        return number

    def settle(self, number: int | None, answer: Call | Unreachable) -> None:
        """Note what came of it. A write that got no answer may have happened all the same."""
        if number is None:
            return
        entry = self.entries[number]
        tool = self.config.tool(entry.tool)
        assert tool.cleanup
        is_void = made_nothing(tool, answer)
        if isinstance(answer, Call):
            self.hide_private_values(answer.result, tool)
            shown = preview(self.redactor.value(answer.result, tool.policy))
            try:
                groups = tool.cleanup.groups_in(answer.result)
                if groups and is_void:  # It may name what was there before, or what it made.
                    entry.why_no_undo, is_void = f"its answer {shown} reads as an error", False
                elif not tool.cleanup.function:
                    entry.undo = self.undo(tool, answer.args | groups, answer.result)
                elif outcome_of(answer, tool.policy) == SUCCESS:
                    undo = self.with_secrets[number] = self.undo(tool, answer.args, answer.result)
                    entry.undo = Undo(None, self._without_secrets(tool, undo.args))
            except LookupError as lack:
                entry.why_no_undo = f"its answer {shown} lacks {lack.args[0]}"
        if is_void:
            del self.entries[number]
        self.save()

    def undo(self, tool: Tool, args: JsonObject, result: Json) -> Undo:
        """The call that removes what a write made; raise LookupError if it cannot be told."""
        assert tool.cleanup
        if tool.cleanup.function:
            return Undo(None, {"args": args, "result": result})
        own = fill_template(tool.cleanup.args, result, {**args, "run_id": self.run_id})
        return Undo(tool.cleanup.tool, own)

    def _without_secrets(self, tool: Tool, write: JsonObject) -> JsonObject:
        """Addresses stay, unless they are under `redact`: they may be what names the record."""
        redactor = redactor_of(self.config).following(write["result"], tool.policy)
        addresses = set(filter(_ADDRESS.fullmatch, values_held([write]))) - redactor.hidden
        redactor = replace(redactor, known=redactor.known | addresses)
        result = redactor.value(write["result"], tool.policy)
        return {"args": redactor.value(write["args"]), "result": result}

    def save(self) -> None:
        self.file.save(self.config.env, list(self.entries.values()))
