"""The raw exchanges beneath one call: noted during a live check, and played back offline."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from mockdrift._core.redaction import Redactor
from mockdrift._core.secrets import is_secret_key
from mockdrift._core.values import Json, JsonObject, canonical, preview
from mockdrift._transports.unreachable import Unreachable


@dataclass
class Tape:
    saved: Sequence[JsonObject] | None = None
    """The exchanges to answer from, the likeliest first. None in a live check."""
    keeps: bool = False
    """Whether to note live exchanges."""
    noted: list[JsonObject] = field(default_factory=list)
    _played: set[int] = field(default_factory=set)

    @property
    def offline(self) -> bool:
        return self.saved is not None

    def note(self, request: JsonObject, response: JsonObject) -> None:
        if self.keeps:
            self.noted.append({"request": _identity(request), "response": response})

    def play(self, request: JsonObject) -> JsonObject:
        """The saved answer. Equal requests get their answers in turn, and then the last again."""
        identity, saved = _identity(request), self.saved or ()
        text = canonical(identity)
        fitting = [n for n, exchange in enumerate(saved) if canonical(exchange["request"]) == text]
        if not fitting:
            raise Unreachable(
                f"no fixture answers {preview(identity)}; run `drift check --live --save-offline`"
            )
        chosen = next((n for n in fitting if n not in self._played), fitting[-1])
        self._played.add(chosen)
        response: JsonObject = saved[chosen]["response"]
        return response

    async def through(
        self, request: JsonObject, perform: Callable[[], Awaitable[JsonObject]]
    ) -> JsonObject:
        if self.offline:
            return self.play(request)
        response = await perform()
        self.note(request, response)
        return response


def _identity(request: JsonObject) -> JsonObject:
    """A request less its credentials, which differ between a live run and an offline one."""
    identity: JsonObject = Redactor().value(_without_secrets(request))
    return identity


def _without_secrets(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: _without_secrets(child) for key, child in value.items() if not is_secret_key(key)}
