"""Naming and pairing the requests that a tool makes, in the form that fixtures have."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TypeAlias

from mockdrift._core.calls.outcomes import is_outage_status
from mockdrift._core.values.json import Json, JsonObject, canonical
from mockdrift._core.values.key_names import is_id_key
from mockdrift._core.values.paths import Each, select
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import is_secret_key

Exchange: TypeAlias = Mapping[str, Json]
"""A `request` and its `response`."""

_ID = regex(r"(?!(?:v\d[a-z\d.]*|\d\.\d|oauth2)$).*[\d@].*")
_OPERATION_KEYS = ("operationName", "method", "action", "Action", "function", "engine")
_GRAPHQL = regex(r"\s*(?:query|mutation|fragment)?\b[^{]*\{|\s*\{")
_TOKEN_KEYS = ("access_token", "accessToken", "id_token", "refresh_token", "Credentials")
_SESSION_KEYS = ("id", "jwt", "key", "session", "session_id", "sessionId", "sid")
_NAME_KEYS = ("slug", "name", "full_name", "login", "username", "handle", "key", "symbol", "code")
_TOKEN_ROUTE = regex(
    r"(?i)^POST .*(?:token|auth.*/tokens|/(?:login|sign_?in|session|authenticate))/?$"
    r"|^GET .*/token$|^sts\.(?:Assume|Get\w+Token)"
)
_MODEL_ROUTE = regex(
    r"(?i)(?:/completions|/embeddings|generateContent|:embedContent)$|^bedrock-runtime\."
)
_PROMPT_KEYS = {"messages", "input", "prompt"}


def is_judged(exchange: Exchange) -> bool:
    """Not a redirect, an attempt that met an outage, the fetching of a token or a model's turn."""
    request, status = exchange["request"], exchange["response"].get("status", 200)
    is_answer = _line(request) and not (300 <= status < 400 or is_outage_status(status))
    return bool(is_answer) and not (is_for_a_model(request) or is_token_exchange(exchange))


def is_for_a_model(request: JsonObject) -> bool:
    sent = _parameters(request)
    return bool(_MODEL_ROUTE.search(_line(request)) or ("model" in sent and _PROMPT_KEYS & {*sent}))


def is_token_exchange(exchange: Exchange) -> bool:
    request, body = exchange["request"], body_of(exchange["response"])
    has_token = isinstance(body, dict) and any(map(body.get, _TOKEN_KEYS))
    return (
        has_token
        or "grant_type" in _parameters(request)
        or bool(_TOKEN_ROUTE.search(_line(request)))
    )


def tokens_in(exchange: Exchange) -> Iterator[str]:
    body = body_of(exchange["response"]) if is_token_exchange(exchange) else {}
    named = body.items() if isinstance(body, dict) else [("token", body)]
    for key, value in named:
        if (
            isinstance(value, str)
            and " " not in value
            and (is_secret_key(key) or key in _SESSION_KEYS)
        ):
            yield value.strip()


def body_of(response: JsonObject) -> Json:
    return response.get(form_of(response), "")


def form_of(response: JsonObject) -> str:
    return next((form for form in ("parsed", "json") if form in response), "text")


def route_of(request: JsonObject, ids: Set[str] = frozenset()) -> str:
    """Such as `GET /orders/{id}`. `ids` has those that may not look like one."""
    first, *steps = _line(request).split("/")
    return "/".join([first, *("{id}" if s in ids or _ID.fullmatch(s) else s for s in steps)])


def operation_of(request: JsonObject, ids: Set[str]) -> str:
    """Equal for requests whose answers should have one shape."""
    sent = _parameters(request)
    document = sent.get("query") if _GRAPHQL.match(str(sent.get("query"))) else None
    document = document and re.sub(r"\([^)]*\)", "", str(document))
    return canonical([route_of(request, ids), document, *map(sent.get, _OPERATION_KEYS)])


def ids_in(exchanges: Iterable[Exchange]) -> set[str]:
    """The ids and names that an answer gives, and a later request may use."""
    bodies = [body_of(exchange["response"]) for exchange in exchanges]
    records = (v for v in select(bodies, (Each.DESCENDANT, Each.VALUE)) if isinstance(v, dict))
    return {
        step
        for record in records
        for key, value in record.items()
        if isinstance(value, str) and (key in _NAME_KEYS or is_id_key(key))
        for step in filter(None, value.split("/"))
    }


def distance(ours: JsonObject, theirs: JsonObject) -> int:
    """In how many parts two requests differ."""
    return len(set(_parts(ours)) ^ set(_parts(theirs)))


def pair_requests(
    saved: Sequence[tuple[str, JsonObject]], fresh: Sequence[tuple[str, JsonObject]]
) -> dict[int, int]:
    """For each saved operation and request, the closest fresh one. Equal ones pair in turn."""
    pairs: dict[int, int] = {}
    left = dict(enumerate(fresh))
    for is_exact in (True, False):
        for position, (operation, request) in enumerate(saved):
            if position in pairs:
                continue
            if is_exact:
                found = next((n for n, other in left.items() if other[1] == request), None)
            else:
                options = (n for n, other in left.items() if other[0] == operation)
                found = min(options, key=lambda n: distance(request, left[n][1]), default=None)
            if found is not None:
                pairs[position] = found
                del left[found]
    return pairs


def _line(request: JsonObject) -> str:
    return str(request.get("http") or request.get("aws") or "")


def _parameters(request: JsonObject) -> JsonObject:
    given = (request.get(part) for part in ("query", "body", "params"))
    return {key: value for part in given if isinstance(part, dict) for key, value in part.items()}


def _parts(request: JsonObject) -> Iterator[str]:
    yield from _line(request).split("/")
    yield from map(canonical, _parameters(request).items())
    if not isinstance(request.get("body", {}), dict):
        yield canonical(request["body"])
