"""The connections that an agent makes outside its tools: saved, replayed, refused or warned of."""

import re
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from mockdrift._config.model import Agent
from mockdrift._core.calls.prompts import without_volatile
from mockdrift._core.upstream import requests
from mockdrift._core.upstream.requests import route_of
from mockdrift._core.values.json import JsonObject, canonical
from mockdrift._models.recorded import read_question
from mockdrift._traffic import chain
from mockdrift._traffic.exchange import NoAnswer, Request, Response
from mockdrift._traffic.fixtures import request_to_json, response_from_json
from mockdrift._traffic.guards import Seal
from mockdrift._traffic.hosts import Hosts, ip_of
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.patches import Patches
from mockdrift._workflows.agent.handlers.writes import (
    as_saved,
    is_a_write,
    line_of,
    name_of,
    serves_a_model,
)

_TELEMETRY = re.compile(
    r"POST .*(?:/v1/(?:traces|metrics|logs)|/traces/ingest|/runs/(?:multipart|batch)"
    r"|/api/public/ingestion|/api/\d+/envelope/|posthog\.com/.*)|.*smith\.langchain\.com/info"
)
_AWS_SIGN_IN = ("sts.", "sso.", "sso-oidc.")
ADVICE = 'Make it a tool, or let every run through with allow = ["host:port"] under [agent].'
NOT_SAVED = "not_saved"


class Outside(Seal):
    """Comes last in the chain, after any model that is scripted or recorded."""

    def __init__(
        self,
        agent: Agent,
        saved: Sequence[JsonObject],
        is_in_a_tool: Callable[[], bool],
        *,
        is_sealed: bool,
        has_live_model: bool,
    ) -> None:
        self._agent, self._saved, self._is_in_a_tool = agent, saved, is_in_a_tool
        self.is_sealed, self._has_live_model = is_sealed, has_live_model
        self._played: set[int] = set()
        self._hosts = Hosts(agent.allow)
        self.is_active = True
        self.is_exact = False
        """Whether a write must be the recorded one. Other turns or results make for other ones."""
        self.refused: dict[str, None] = {}
        self.writes: dict[str, None] = {}
        """Those that were really sent."""
        self.changed: dict[int, JsonObject] = {}
        """The writes that got the answer of a saved one that differs, by that one's position."""

    @property
    def reads_bodies(self) -> bool:
        return bool(self._saved) and not self._is_in_a_tool()

    def wants_body(self, headers: Mapping[str, str]) -> bool:
        return False

    def install(self, patches: Patches) -> None:
        patches.on_import("smtplib", _hook_smtplib)
        if self.is_sealed:
            super().install(patches)

    def answer(self, request: Request) -> Response | None:
        if not request.url:
            return None
        if self._is_exempt(request):
            return self._let_through(request)
        if _TELEMETRY.fullmatch(name_of(request)):
            return self.export(request)
        is_write = is_a_write(sent := request_to_json(request))
        if self._saved and (saved := self._find(as_saved(sent), is_write)):
            if NOT_SAVED in saved["response"]:
                raise NoAnswer(timed_out=False) from Unreachable(saved["response"][NOT_SAVED])
            return response_from_json(saved["response"])
        if not self.may_send(sent, is_write):
            is_known = route_of(sent) in (route_of(each["request"]) for each in self._saved)
            self.refused[name_of(request) + ", which is not as recorded" * is_known] = None
            raise Unreachable(f"{name_of(request)} was refused, as it is outside the agent's tools")
        if is_write:
            self.writes[name_of(request)] = None
        return self._let_through(request)

    def may_send(self, sent: JsonObject, is_write: bool) -> bool:
        """Whether a request that has no saved answer goes out."""
        return not self.is_sealed or (self._has_live_model and serves_a_model(sent))

    def export(self, request: Request) -> Response | None:
        """A replay's traces go nowhere, and fail nothing."""
        if not self.is_sealed:
            return None
        return Response(200, {"content-type": "application/json"}, b"{}")

    def refusal(self, host: str, port: object, *, is_lookup: bool) -> str | None:
        if not (self.is_sealed and self.is_active) or self._is_in_a_tool():
            return None
        if self._hosts.may_look_up(host) if is_lookup else self._is_open(host, port):
            return None
        self.refused[what := f"a connection to {host}" + f":{port}" * bool(port)] = None
        return f"{what} was refused, as it is outside the agent's tools"

    @property
    def unsent(self) -> list[str]:
        """The recorded writes that this run did not make."""
        left = (each["request"] for n, each in enumerate(self._saved) if n not in self._played)
        return [line_of(sent) for sent in left if is_a_write(sent)]

    def note_mail(self, host: str, port: int) -> None:
        if self.is_active and not (self.is_sealed or self._is_in_a_tool()):
            self.writes[f"Mail through {host}:{port}"] = None

    def _is_open(self, host: str, port: object) -> bool:
        is_for_aws_keys = self._has_live_model and (ip := ip_of(host)) and ip.is_link_local
        return bool(is_for_aws_keys) or self._hosts.may_connect(host, port)

    def _is_exempt(self, request: Request) -> bool:
        if not self.is_active or self._is_in_a_tool() or self._hosts.allows(request.url):
            return True
        is_for_model = request.operation.startswith(_AWS_SIGN_IN) or read_question(request)
        return self._has_live_model and bool(is_for_model)

    def _let_through(self, request: Request) -> Response | None:
        self._hosts.open_for(request.url)
        return None

    def _find(self, sent: JsonObject, is_write: bool) -> JsonObject | None:
        """The same request but for its times. A write is answered once."""
        is_for_a_token = requests.is_token_exchange({"request": sent, "response": {}})
        is_loose = is_for_a_token or (is_write and not self.is_exact)
        steady = without_volatile(canonical(sent), self._agent.volatile)

        def is_same(saved: JsonObject) -> bool:
            return without_volatile(canonical(saved), self._agent.volatile) == steady

        def fits(number: int, saved: JsonObject) -> bool:
            if is_write and number in self._played:
                return False
            if is_loose:
                return requests.operation_of(sent, set()) == requests.operation_of(saved, set())
            return is_same(saved)

        fitting = [n for n, saved in enumerate(self._saved) if fits(n, saved["request"])]
        if not fitting:
            return None
        distances = {n: requests.distance(sent, self._saved[n]["request"]) for n in fitting}
        closest = [n for n in fitting if distances[n] == min(distances.values())]
        self._played.add(chosen := next((n for n in closest if n not in self._played), closest[-1]))
        if is_write and not is_same(self._saved[chosen]["request"]):
            self.changed[chosen] = sent
        return self._saved[chosen]


def _hook_smtplib(patches: Patches, smtplib: ModuleType) -> None:
    def connect(
        original: Any, client: Any, host: str = "localhost", port: int = 0, *rest: Any, **more: Any
    ) -> Any:
        for handler in chain.handlers():
            if isinstance(handler, Outside):
                handler.note_mail(host, port or client.default_port)
        return original(client, host, port, *rest, **more)

    patches.wrap(smtplib.SMTP, "connect", connect)
