"""Removing what a run's writes made: at its end, or with `drift cleanup` after it was killed."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mockdrift._config.discovery import find_config
from mockdrift._config.loading import load_config
from mockdrift._config.model import Config, Tool
from mockdrift._core.calls.call import Call
from mockdrift._core.calls.meanings import Meaning, meaning_of
from mockdrift._core.calls.outcomes import SUCCESS, answer_text, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.protocols.cleanups import fill_template
from mockdrift._core.values.json import Json, JsonObject, canonical, preview, shorten
from mockdrift._core.values.paths import select
from mockdrift._reports.sentences import cleanup_command
from mockdrift._store.ledgers import Entry, LedgerFile, Running, Undo, unfinished_runs
from mockdrift._traffic.outages import Unreachable
from mockdrift._workflows.live.cleanup_calls import CleanupCaller
from mockdrift._workflows.live.ledger import RUN_ID, Ledger
from mockdrift._workflows.shared.calling import outage_reason, run_to_the_end
from mockdrift._workflows.shared.flags import Console
from mockdrift.errors import InputError, MockdriftError

_NO_SUCH_CALL = re.compile(r"(?i)cannot \w+ /|cannot query|validation")
"""What is "not found" here is the route or the field, and not the record."""


@contextmanager
def cleaning_up(config: Config, run_id: str, console: Console) -> Iterator[Ledger]:
    """A ledger, whose cleanups are run however the block ends."""
    with LedgerFile(config.root, run_id) as file:
        ledger = Ledger(config, run_id, file)
        if any(tool.cleanup for tool in config.tools.values()):
            run_to_the_end(CleanupCaller(ledger).load_functions())
            is_nearest = config.path == find_config(Path.cwd())
            flag = "" if is_nearest else f" --config {shlex.quote(config.file)}"
            console.warn(f"If this run is killed: {cleanup_command(run_id, config.env, flag)}")
        try:
            try:
                yield ledger
            finally:
                if ledger.entries:
                    run_to_the_end(_Sweep(ledger).run())
        except BaseException:  # No report will say it.
            for words in (*ledger.lasting.values(), *ledger.left):
                console.warn(f"Left behind: {words}")
            raise


def clean_up(config: Config, run_id: str | None) -> dict[str, list[str]]:
    """Finish for one run, or for all that could not; return what each has left."""
    unfinished = unfinished_runs(config.root)
    if run_id is not None and run_id not in unfinished:
        return {run_id: _search_only(config, run_id)}
    outcomes = {}
    for run in [run_id] if run_id else reversed(unfinished):
        with suppress(*[] if run_id else [Running]), LedgerFile(config.root, run) as file:
            stored = file.load()
            entries = dict(enumerate(stored.entries))
            ledger = Ledger(load_config(config.path, stored.env), run, file, entries)
            run_to_the_end(_Sweep(ledger).run())
            outcomes[run] = ledger.left
    return outcomes


def _search_only(config: Config, run_id: str) -> list[str]:
    """A CI runner takes its ledger with it. What bears the run's mark can still be found."""
    if not RUN_ID.fullmatch(run_id):
        raise MockdriftError(
            f"'{run_id}' is no run's id", next_step="One is like drift-20270104-9f2c41d0."
        )
    findable = [tool for tool in config.tools.values() if tool.cleanup and tool.cleanup.find]
    if not findable:
        hint = "It has cleaned up, or it ran elsewhere; then only a cleanup's `find` can look."
        raise MockdriftError(f"run {run_id} has left no ledger here", next_step=hint)
    with cleaning_up(config, run_id, Console()) as ledger:
        ledger.entries |= {n: Entry(tool.name, None, True) for n, tool in enumerate(findable)}
    return ledger.left


class _Sweep:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._config = ledger, ledger.config
        self._caller = CleanupCaller(ledger)

    async def run(self) -> None:
        entries = self._ledger.entries
        async with self._caller.stack:
            troubles = {}
            # One that failed may go the second time, once what depended on it has gone.
            for _ in range(2):
                for number, entry in reversed(list(entries.items())):
                    if entry.undo:
                        undo = self._ledger.with_secrets.get(number, entry.undo)
                        troubles[number] = await self._undo(entry, undo)
                        if not troubles[number] and not self._is_findable(entry):
                            del entries[number]
                        elif not troubles[number]:
                            entry.undo = None
                        self._save()
            left = await self._search()
        for number, entry in entries.items():
            if entry.undo or not self._is_findable(entry):
                unsure = f"may have made something, but {entry.why_no_undo}"
                unsure += f"; once you have looked, delete .drift/writes/{self._ledger.run_id}"
                left.append(f"{entry.tool}: {troubles.get(number, unsure)}")
        self._ledger.left = [shorten(self._ledger.redactor.text(words), 400) for words in left]

    def _save(self) -> None:
        with suppress(InputError):  # A full disk is no reason to leave the rest on the server.
            self._ledger.save()

    def _is_findable(self, entry: Entry) -> bool:
        cleanup = self._config.tool(entry.tool).cleanup
        return bool(entry.marked and cleanup and cleanup.find)

    async def _search(self) -> list[str]:
        """Look for all that bears the run's mark, remove it, and look again."""
        left, entries = [], self._ledger.entries
        findable = {n: entry for n, entry in entries.items() if self._is_findable(entry)}
        places = {(e.tool, canonical(e.context)): e for e in reversed(findable.values())}
        for entry in places.values():
            tool = self._config.tool(entry.tool)
            assert tool.cleanup
            try:
                for item in reversed(found := await self._find(tool, entry.context)):
                    with suppress(LookupError):
                        names = item if isinstance(item, dict) else tool.cleanup.groups_in(item)
                        await self._undo(entry, self._ledger.undo(tool, names, item))
                found = found and await self._find(tool, entry.context)
                shown = self._ledger.redactor.value(found)
                own = [f"{tool.name}: {preview(item)} is still there" for item in shown]
            except Unreachable as outage:
                own = [f"{tool.name}: could not look for what it made: {outage.reason}"]
            left += own
            for number, other in findable.items():
                is_same = (other.tool, other.context) == (entry.tool, entry.context)
                if is_same and not own and not other.undo:  # A list may miss what did not go.
                    del entries[number]
            self._save()
        return left

    async def _find(self, tool: Tool, context: JsonObject | None) -> list[Json]:
        assert tool.cleanup
        assert tool.cleanup.find
        find, run_id = tool.cleanup.find, self._ledger.run_id
        args = fill_template(find.args, None, {"run_id": run_id})
        call = await self._caller.call(find.tool, args, context)
        if outcome_of(call, policy := self._config.tool(find.tool).policy) != SUCCESS:
            raise Unreachable(outage_reason(call, policy, self._ledger.redactor))
        items = [item for item in select(call.result, find.items) if run_id in canonical(item)]
        if not items and call.result and run_id in canonical(call.result) and not find.args:
            raise Unreachable(f"{find.tool} shows the run's id, but not among its `items`")
        return items

    async def _undo(self, entry: Entry, undo: Undo) -> str | None:
        """Why a cleanup failed, if it did. What a tool finds gone already counts as removed."""
        write = self._config.tool(entry.tool)
        try:
            if undo.tool:
                call = await self._caller.call(undo.tool, undo.args, entry.context)
                policy = self._config.tool(undo.tool).policy
                is_done = outcome_of(call, policy) == SUCCESS or _is_gone(call)
            else:
                call = await self._caller.call_function(write, undo.args, entry.context)
                policy = Policy()
                is_done = outcome_of(call, policy) == SUCCESS and call.result is not False
            if is_done:
                return None
            cause = outage_reason(call, policy, self._ledger.redactor)
        except Unreachable as outage:
            cause = outage.reason
        if undo.tool:
            return f"{undo.tool} {preview(self._ledger.redactor.value(undo.args))} failed: {cause}"
        redactor = self._ledger.redactor.following(undo.args["result"], write.policy)
        made = preview(redactor.value(undo.args["result"], write.policy))
        return f"its cleanup function failed for {made}: {redactor.text(cause)}"


def _is_gone(call: Call) -> bool:
    is_410 = call.error is not None and call.error.type == "http_410"
    is_missing = meaning_of(call) is Meaning.RECORD_MISSING
    return is_410 or (is_missing and not _NO_SUCH_CALL.search(answer_text(call)))
