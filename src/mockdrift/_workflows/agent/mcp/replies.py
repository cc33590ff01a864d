"""A saved server's replies to all but a call of a tool."""

from collections.abc import Mapping, Sequence

from mockdrift._core.calls.prompts import Volatile, without_volatile
from mockdrift._core.values.json import JsonObject, canonical
from mockdrift._store.servers import SavedServer
from mockdrift._traffic.cassette import identity_of

EMPTY_RESULT_METHODS = ("ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")


class Replies:
    def __init__(self, reads: Mapping[str, Sequence[str]], volatile: Volatile) -> None:
        """`reads` names the scenario's own, by server."""
        self._own, self._volatile = reads, volatile
        self._played: set[tuple[str, int]] = set()

    def reply(
        self, name: str, saved: SavedServer, method: str, params: JsonObject
    ) -> JsonObject | None:
        match method:
            case "server/discover":  # The client falls back on the handshake, which all know.
                return {"error": {"code": -32601, "message": "Method not found"}}
            case "initialize":
                result = {
                    "protocolVersion": params["protocolVersion"],
                    "serverInfo": {"name": name, "version": "", **saved.info},
                    "capabilities": saved.capabilities,
                    "instructions": saved.instructions or None,
                }
                return {"result": result}
            case "tools/list":
                return None if saved.tools is None else {"result": {"tools": saved.tools}}
        return (
            {"result": {}}
            if method in EMPTY_RESULT_METHODS
            else self._read(name, saved, method, params)
        )

    def _read(
        self, name: str, saved: SavedServer, method: str, params: JsonObject
    ) -> JsonObject | None:
        """The scenario's own answers in turn, and then its last; or else the newest of any."""
        reads = {key: read for key, read in saved.reads.items() if read["method"] == method}
        fitting = [key for key in reads if reads[key]["params"] == params]
        alike = [key for key in reads if self._steady(reads[key]["params"]) == self._steady(params)]
        own = self._own.get(name, ())
        for keys in (fitting, alike):
            if turns := [n for n, key in enumerate(own) if key in keys]:
                turn = next((n for n in turns if (name, n) not in self._played), turns[-1])
                self._played.add((name, turn))
                return reads[own[turn]]
        return reads[(fitting or alike)[-1]] if alike else None

    def _steady(self, params: JsonObject) -> str:
        return without_volatile(canonical(identity_of(params)), self._volatile)
