"""The raw exchanges beneath one call: noted during a live check, and played back offline."""

import os
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.upstream.requests import distance, ids_in, operation_of
from mockdrift._core.values.json import Json, JsonObject, canonical, map_keys_and_leaves, preview
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import (
    is_secret_key,
    is_secret_variable,
    secret_variables,
    stand_in,
    webhook_paths,
)
from mockdrift._traffic.outages import Unreachable

OFFLINE_URL = "http://offline.invalid"
_SETTING = regex(r"(?:API_VERSION|DEPLOYMENT(?:_NAME)?|MODEL(?:_NAME|_ID)?)$")
"""Those without which a model's client cannot be made."""
_KEY_PARAMETER = regex(
    r"(?i:key|app_?id|app_?key|auth|sig|\S*signature|\S*assertion|code_verifier)"
    r"=(?!offline-)[\w+/=.~-]{16,}"
)


class SavedExchange(TypedDict):
    request: JsonObject
    response: JsonObject


@dataclass
class Cassette:
    saved: Sequence[SavedExchange] | None = None
    """The exchanges to answer from, the likeliest first. None in a live check."""
    keeps: bool = False
    """Whether to note live exchanges."""
    noted: list[SavedExchange] = field(default_factory=list)
    inconclusive_reason: str | None = None
    """Why a failure of this call, where a success was recorded, would say nothing of the tool."""
    status: int | None = None
    """Of the last request that a tool's own code made."""
    played: set[int] = field(default_factory=set)

    @property
    def offline(self) -> bool:
        return self.saved is not None

    def note(self, request: JsonObject, response: JsonObject) -> None:
        if self.keeps:
            self.noted.append({"request": identity_of(request), "response": response})
            self.note_secrets_in(request)

    def note_secrets_in(self, request: JsonObject) -> None:
        for name, secret in secret_variables(os.environ).items():
            if secret in canonical(request):
                self.note_variable(name, secret)

    def note_variable(self, name: str, value: str) -> None:
        """Keep something harmless for a credential or an address, so that offline needs neither."""
        address = re.fullmatch(r"https?://[^/?#]+([^?#]*).*", value)
        is_secret = is_secret_variable(name)
        if address or is_secret or _SETTING.search(name):
            text = _placeholder(name) if is_secret else value
            text = OFFLINE_URL + with_placeholders(address[1]) if address else text
            entry = SavedExchange(request={"env": name}, response={"text": text})
            if self.keeps and entry not in self.noted:
                self.noted.append(entry)

    def variables(self) -> dict[str, str]:
        noted = (entry for entry in self.saved or () if "env" in entry["request"])
        return {entry["request"]["env"]: entry["response"].get("text", "") for entry in noted}

    def play(self, request: JsonObject) -> JsonObject:
        """The saved answer. Equal requests get their answers in turn, and then the last again."""
        identity, saved = identity_of(request), self.saved or ()
        text = canonical(identity)
        requests = map(_redacted, with_placeholders([each["request"] for each in saved]))
        fitting = [n for n, request in enumerate(requests) if canonical(request) == text]
        if not fitting:
            raise Unreachable(
                f"no fixture answers {preview(identity)}; run `drift check --live --save-offline`"
            )
        chosen = next((n for n in fitting if n not in self.played), fitting[-1])
        self.played.add(chosen)
        return saved[chosen]["response"]

    async def through(
        self, request: JsonObject, perform: Callable[[], Awaitable[JsonObject]]
    ) -> JsonObject:
        if self.offline:
            return self.play(request)
        response = await perform()
        self.note(request, response)
        return response


@dataclass
class LooseCassette(Cassette):
    """Answers a request that differs from a saved one in an id, a time or a token."""

    shared: Sequence[SavedExchange] = ()
    """Those of other calls."""
    asked: list[JsonObject] = field(default_factory=list)

    def play(self, request: JsonObject) -> JsonObject:
        self.asked.append(identity := identity_of(request))
        for saved, played in ((self.saved or (), self.played), (self.shared, set())):
            ids = ids_in(saved)
            operation = operation_of(identity, ids)
            ranks = [
                (distance(identity, each["request"]), n in played, -n if n in played else n, n)
                for n, each in enumerate(saved)
                if operation_of(each["request"], ids) == operation
            ]
            if ranks:
                played.add(chosen := min(ranks)[-1])
                return saved[chosen]["response"]
        asked = identity.get("http") or identity.get("aws")
        raise Unreachable(f"it asks for {asked}, to which no answer is saved")


def identity_of(request: JsonObject) -> JsonObject:
    """A request less its credentials, which differ between a live run and an offline one."""
    return _redacted(with_placeholders(_without_secrets(request)))


def with_placeholders(value: Json) -> Json:
    """A copy in which each secret of the environment is the placeholder that it is offline."""
    secrets = secret_variables(os.environ) | webhook_paths(os.environ)

    def convert(scalar: Json) -> Json:
        text = str(scalar)  # A secret of digits may be sent as a number.
        for name, secret in secrets.items():
            text = text.replace(secret, _placeholder(name))
        return scalar if text == str(scalar) else text

    return map_keys_and_leaves(value, convert)


def _redacted(request: JsonObject) -> JsonObject:
    """Some parameters are credentials only in a request."""
    clean: JsonObject = Redactor().value(request)
    hidden = {
        part: {
            name: stand_in(str(value)) if _KEY_PARAMETER.fullmatch(f"{name}={value}") else value
            for name, value in clean[part].items()
        }
        for part in ("query", "body")
        if isinstance(clean.get(part), dict)
    }
    return clean | hidden


def _placeholder(name: str) -> str:
    return f"offline-{name}"


def _without_secrets(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: _without_secrets(child) for key, child in value.items() if not is_secret_key(key)}
