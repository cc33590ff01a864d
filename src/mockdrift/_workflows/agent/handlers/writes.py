"""Telling a request that writes from one that reads."""

import re
from urllib.parse import urlsplit

from mockdrift._core.protocols import graphql
from mockdrift._core.upstream import requests
from mockdrift._core.values.json import Json, JsonObject, map_keys_and_leaves
from mockdrift._traffic.cassette import identity_of
from mockdrift._traffic.exchange import Handler, Request
from mockdrift._traffic.fixtures import request_to_json
from mockdrift._traffic.outages import Unreachable
from mockdrift._traffic.running import RunningCall, own_call
from mockdrift._transports.kinds import KINDS

_BLOB = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]*[A-Za-z])(?=[\w+/=-]*\d)[\w+/=-]{20,}", re.ASCII)


class OnlyReads(Handler):
    """Refuses the writes of the calls that it is told of."""

    def __init__(self) -> None:
        self.tools: dict[RunningCall | None, str] = {}
        self.refused: dict[str, str] = {}

    def answer(self, request: Request) -> None:
        tool = self.tools.get(own_call())
        if tool and request.url and is_a_write(request_to_json(request)):
            self.refused[tool] = name_of(request)
            raise Unreachable(f"{name_of(request)} was refused, as it may write")


def as_saved(sent: JsonObject) -> JsonObject:
    """A request as a scenario holds it: with no credential and, in a write, no long opaque value.

    Nonces and signatures differ each time, and base64 may hold a mail that no redaction sees.
    """

    def mask(scalar: Json) -> Json:
        return _BLOB.sub("…", scalar) if isinstance(scalar, str) else scalar

    identity = identity_of(sent)
    parts = identity.keys() & {"body", "params", "query"} if is_a_write(sent) else ()
    return identity | {part: map_keys_and_leaves(identity[part], mask) for part in parts}


def name_of(request: Request) -> str:
    url = urlsplit(request.url)
    return request.operation or f"{request.method} {url.netloc.rpartition('@')[2]}{url.path}"


def line_of(sent: JsonObject) -> str:
    """Such as `POST /mail/send` or `sns.Publish`."""
    return str(sent.get("http") or sent.get("aws"))


def is_a_write(sent: JsonObject) -> bool:
    if line_of(sent).startswith(("GET ", "HEAD ", "OPTIONS ")) or serves_a_model(sent):
        return False
    if "aws" in sent:
        from botocore import xform_name

        service, _, operation = sent["aws"].partition(".")
        return KINDS["aws"].effect_of(f"{service}.{xform_name(operation)}", []) != "read"
    document = sent["body"].get("query") if isinstance(sent.get("body"), dict) else None
    is_graphql = isinstance(document, str) and graphql.is_document(document)
    return not (is_graphql and graphql.effect_of_document(str(document)) == "read")


def serves_a_model(sent: JsonObject) -> bool:
    """An embedding, or the signing in that a model's client may need."""
    signs_in = requests.is_token_exchange({"request": sent, "response": {}})
    return signs_in or requests.is_for_a_model(sent)
