"""Noting the requests that an agent makes outside its tools, for a replay."""

import sys
import traceback
from collections.abc import Callable, Mapping, Sequence

from mockdrift._config.model import Agent
from mockdrift._core.values.json import JsonObject
from mockdrift._traffic import chain
from mockdrift._traffic.cassette import Cassette, SavedExchange
from mockdrift._traffic.exchange import Exchange, Request
from mockdrift._traffic.fixtures import (
    Recorder,
    is_a_document,
    request_to_json,
    response_to_json,
)
from mockdrift._traffic.guards import Seal
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches
from mockdrift._workflows.agent.handlers.outside import NOT_SAVED, Outside
from mockdrift._workflows.agent.handlers.writes import as_saved, name_of

_LARGEST = 2**18


class OutsideRecorder(Outside):
    """Lets reads through, and writes if they are allowed or the agent is not sealed."""

    def __init__(
        self,
        agent: Agent,
        saved: Sequence[JsonObject],
        is_in_a_tool: Callable[[], bool],
        *,
        allow_writes: bool,
    ) -> None:
        is_sealed = agent.sealed and not allow_writes
        super().__init__(agent, saved, is_in_a_tool, is_sealed=is_sealed, has_live_model=True)
        self._sent: list[Request] = []
        self.cassette = Cassette(keeps=True)
        self.outages: dict[str, Unreachable | None] = {}
        """What a server last answered. A host that is out of reach may be one to do without."""
        self.unsaved: dict[str, None] = {}
        """The connections that were no requests, and that a replay will refuse."""
        self.at_import: list[SavedExchange] = []
        """Those that only the first run of a process makes."""

    @property
    def reads_bodies(self) -> bool:
        return not self._is_in_a_tool()

    def wants_body(self, headers: Mapping[str, str]) -> bool:
        exchange = chain.under_way.get()
        return bool(exchange and self._is_noted(exchange.request) and is_a_document(headers))

    def may_send(self, sent: JsonObject, is_write: bool) -> bool:
        exchange = chain.under_way.get()
        assert exchange
        self._sent.append(exchange.request)
        return not (is_write and self.is_sealed)

    def install(self, patches: Patches) -> None:
        super().install(patches)
        Seal.install(self, patches)

    def refusal(self, host: str, port: object, *, is_lookup: bool) -> str | None:
        if not (self.is_sealed or is_lookup or self._is_in_a_tool() or self._is_open(host, port)):
            self.unsaved[f"{host}:{port}" if port else host] = None
        return super().refusal(host, port, is_lookup=is_lookup)

    def export(self, request: Request) -> None:
        self._let_through(request)

    def watch(self, exchange: Exchange) -> None:
        if not self._is_noted(exchange.request):
            return
        answer: JsonObject = {NOT_SAVED: "it failed when it was recorded"}
        if (response := exchange.response) and not exchange.outage:
            is_fit = is_a_document(response.headers) and len(response.body) <= _LARGEST
            unfit = {NOT_SAVED: "its answer was a stream or too large; name the host in `allow`"}
            answer = response_to_json(response) if is_fit else unfit
        self.outages[name_of(exchange.request)] = exchange.outage if response else None
        sent = request_to_json(exchange.request)
        self.cassette.noted.append(noted := SavedExchange(request=as_saved(sent), response=answer))
        self.cassette.note_secrets_in(sent)
        frames = traceback.walk_stack(sys._getframe())
        if any(frame.f_code.co_name == "_find_and_load" for frame, _ in frames):
            self.at_import.append(noted)

    def watch_variable(self, name: str, value: str | None, is_own: bool) -> None:
        if not self._is_in_a_tool():
            Recorder(self.cassette).watch_variable(name, value, is_own)

    def _is_noted(self, request: Request) -> bool:
        return any(request is sent for sent in self._sent)
