"""How a call ended: a success, an error of the tool's own, or an outage that says nothing of it."""

import re
from functools import lru_cache
from http import HTTPStatus

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.json import Json, JsonObject, canonical, parse_nested_json, to_text
from mockdrift._core.values.key_names import is_id_key, normalize_key
from mockdrift._core.values.paths import select
from mockdrift._core.values.regex import regex
from mockdrift._core.values.secrets import scrub, stand_in

SUCCESS = "success"
ERROR_IN_RESULT = "error in a result"
OUTAGE = "outage"
"""Any other outcome is the type of a `Failure`."""

_OUTAGE_TYPE = regex(
    r"""^(?:http_)?(?:40[1378]|42[59]|50[02-9]|5[1-9]\d)$ | ^exit_(?:69|75|77|12[467]|137|-9)$
      | Timeout | TimedOut | Throttl | RateLimit | TooMany(?:Requests|Connections) | SlowDown
      | Connect(?:ion)?(?:\w*Error|Closed) | ServiceUnavailable | Internal(?:Server|Failure|Error)
      | ^(?:Request|Bandwidth)?LimitExceeded | (?:Throughput|Quota)Exceeded | Overloaded
      | ^gaierror$ | MemoryError
      | AccessDenied | Un(?:authori[sz]ed|authenticated) | NotAuthorized
      | Auth(?:entication)?(?:Failure|Error) | ExpiredToken | RequestExpired
      | Credential | UnrecognizedClient | PermissionDenied
      | Invalid(?:ClientTokenId|AccessKeyId|Signature) | SignatureDoesNotMatch""",
    re.VERBOSE,
)
_STATUSES = frozenset(HTTPStatus)
_OUTAGE_TEXT = regex(
    r"""timed[ -]?out | \btime-?out(?:error|exception|\ (?:error|after|while|exceeded|of)|\W*$)
      | (?:read|connect|connection|request|gateway)\ ?time-?out | deadline\ exceeded
      | rate[ _-]?limit | throttl | too\ (?:many\ (?:requests|calls|connections)|often|frequent)
      | (?:quota|call\ frequency|request\ limit).{0,30}(?:exceeded|reached|exhausted|per\ )
      | connection\ ?(?:\w+\ )?(?:refused|reset|error|closed|aborted|failed|issue|attempts)
      | connecterror | (?:could\ ?n.t|cannot|unable\ to|failed\ to)\ (?:connect|reach|resolve\ host)
      | name\ or\ service\ not\ known | name\ resolution | network\ is\ unreachable
      | no\ space\ left | disk\ is\ full | out\ of\ memory | too\ many\ open\ files
      | database\ is\ locked
      | max\ retries\ exceeded | (?:service|temporarily|server)\ (?:is\ )?unavailable
      | bad\ gateway | internal\ server\ error | overloaded | (?:down\ for|under)\ maintenance
      | unauthori[sz]ed | unauthenticated | \bforbidden | access\ ?denied | not\ logged\ in
      | authentication\ (?:failed|required|error) | (?:token|session|key).{0,12}expired
      | (?:invalid|expired|missing|bad|incorrect|locate)[ _]
        (?:api[ _]?key|credentials|(?:access|auth)[ _]token)
      | (?:http|status|code|error)\W{0,4}(?:40[13]|429|50[0234])\b
      | \b(?:40[13]|429|50[0234])\ (?:client|server)\ error""",
    re.VERBOSE | re.IGNORECASE,
)
# Text that is not marked as an error may merely speak of limits; a notice says that one was met.
_TROUBLE = regex(
    r"(?i)exceed|reached|limited|too |timed|refused|unavailable|again|retry|later|expired|invalid"
    r"|maintenance|gateway|error|denied|unauthori|frequency|please|throttled"
)
_NO_ACCESS = regex(
    r"""api[ _]?key\W{1,3}(?:is\ )?(?:not\ valid|invalid|missing|required) | \bauth\ login
      | invalid_(?:auth|token|grant|client) | not_authed | token_(?:expired|revoked)
      | (?-i:[A-Z]+_[A-Z_]+|[Ee]nvironment\ variable).{0,40}(?:not\ set|must\ be\ set|not\ defined)
      | (?:missing|set\ the)\ (?:\w+\ )?environment\ variable | no\ module\ named
      | validation\ errors?\ for\ \w*Settings | unable\ to\ open\ database
      | insufficient[ _](?:quota|credits) | credit\ balance\ is\ too\ low
      | (?:quota|rate[ _-]?limit)[\w ]{0,20}(?:exceeded|exhausted|reached)""",
    re.VERBOSE | re.IGNORECASE,
)
"""Credentials, a quota or a setup that are lacking, whatever status comes with them."""
_DECLINED = regex(r"(?i)card|declin")
"""A 402 is about our own account, unless it is a payment API's answer about a customer's."""
_PROTOCOL_FAULT = regex(r"jsonrpc_-32(?!60[12]|002)\d{3}$")
_ABOUT_A_RECORD = regex(r"(?i)(?<!session )not found|not exist|no such|invalid (?:arg|input)")
"""Older MCP servers send whatever a tool raises as an internal error."""
_SIGN_IN = regex(
    r"""(?is)\s*<(?:!doctype|html).*?(?:type=["']?password|<title>[^<]*(?:sign|log)[ -]?in)"""
)
_ERROR_TEXT = regex(
    r"""\W{0,4}(?: (?:[\w.]+\ ){0,3}[\w.]*(?:error|exception)(?:\ \d+)?[:(]
                 | (?:an?\ (?:\w+\ )?)?error\ (?:occurred|while|when|in\b|[a-z]+ing\b|-)
                 | (?:\w+\ )?failed(?::|\ to\b|\ with\b) | (?:unable\ to|could\ not|cannot)\ \w
                 | traceback\ \(most | fatal:
                 | [^\n.]{0,60}\b(?:not\ found|does\ not\ exist)\b[^\n]{0,60}$ )""",
    re.VERBOSE | re.IGNORECASE,
)
_ERROR_KEYS = {"error", "errors", "errormessage", "errorcode", "exception"}
_NOTICE_KEYS = {"message", "msg", "detail", "note", "notice", "information", "info", "reason"}
_ENVELOPE_KEYS = {
    *_ERROR_KEYS,
    *_NOTICE_KEYS,
    *("code", "status", "statuscode", "type", "errortype", "errordescription", "details", "hint"),
    *("requestid", "traceid", "timestamp", "path", "responsemetadata", "documentationurl"),
    *("extensions", "retryafter", "retryable"),
}
_MESSAGE_KEYS = {*_NOTICE_KEYS, "status", "statuscode", "code"}
_ERROR_STATUS_OR_TEXT = regex(rf"[45]\d\d$|{_ERROR_TEXT.pattern}", _ERROR_TEXT.flags)
_FLAGS = {"isError": True, "is_error": True, "ok": False, "success": False}
_STATUS_KEYS = ("status", "object", "type", "result")


def outcome_of(call: Call, policy: Policy) -> str:
    """`SUCCESS`, `ERROR_IN_RESULT`, `OUTAGE`, or the type of the call's error."""
    if policy.outage_when and policy.outage_when.search(answer_text(call)):
        return OUTAGE
    if call.error or call.cause:
        own = outcome_named(call.error.type) if call.error else ERROR_IN_RESULT
        return OUTAGE if _is_outage(call) else own
    result = parse_nested_json(call.result)
    if isinstance(result, dict) and not policy.ok_when and not any(map(_may_signal_error, result)):
        return SUCCESS
    if _is_error(result, policy):
        text = answer_text(call)[:2000]
        return OUTAGE if _OUTAGE_TEXT.search(text) or _NO_ACCESS.search(text) else ERROR_IN_RESULT
    if isinstance(result, str) and _SIGN_IN.match(result):
        return OUTAGE
    notice = _notice(result)
    return OUTAGE if _TROUBLE.search(notice) and _OUTAGE_TEXT.search(notice) else SUCCESS


@lru_cache(maxsize=2**12)
def outcome_named(error_type: str) -> str:
    """Contracts are keyed by outcome, and a redacted recording must have that of its original."""
    return scrub(error_type, stand_in)


def is_outage_status(status: int) -> bool:
    """Proxies and quotas invent statuses of their own. A tool's errors have the standard ones."""
    return bool(_OUTAGE_TYPE.search(f"http_{status}")) or (
        status >= 400 and status not in _STATUSES
    )


def type_of(call: Call) -> str:
    """The type of a call's error, or of the failure behind it."""
    return call.cause or (call.error.type if call.error else "")


def status_of(call: Call) -> int | None:
    found = re.fullmatch(r"http_(\d{3})", type_of(call))
    return int(found[1]) if found else None


def is_marked_as_failed(result: JsonObject) -> bool:
    """Whether an object has a flag or a status of failure: the call's, or that of a record."""
    return any(result.get(key) is flag for key, flag in _FLAGS.items()) or any(
        result.get(key) in ("error", "ERROR", "fail") for key in _STATUS_KEYS
    )


def judged_value(call: Call) -> Json:
    """The part of a call that paths start from. An error's message is prose, and left out."""
    if call.error:
        body = {} if call.error.body is None else {"body": call.error.body}
        return {"error": body}
    return call.result


def answer_text(call: Call) -> str:
    """All that a call answered, as text to look for words in."""
    if call.error:
        body = "" if call.error.body is None else to_text(call.error.body)
        return f"{call.error.type}: {call.error.message} {body}"
    return to_text(call.result)


@lru_cache(maxsize=2**12)
def _may_signal_error(key: str) -> bool:
    """An object with no such key is neither an error nor a notice, and most results are so."""
    return key in _FLAGS or key in _STATUS_KEYS or normalize_key(key) in _ERROR_KEYS | _MESSAGE_KEYS


def _is_outage(call: Call) -> bool:
    """A status is taken at its word. Other types may be wrappers, so their text counts too."""
    kind, text = type_of(call), answer_text(call)[:2000]
    if _OUTAGE_TYPE.search(kind) or _NO_ACCESS.search(text):
        return True
    if _PROTOCOL_FAULT.match(kind):
        return not _ABOUT_A_RECORD.search(text)
    if status := status_of(call):
        return is_outage_status(status) or (status == 402 and not _DECLINED.search(text))
    return bool(call.error and _OUTAGE_TEXT.search(call.error.message))


def _is_error(result: Json, policy: Policy) -> bool:
    if policy.ok_when:
        # A result that lacks the path has changed shape, which the judge must get to see.
        found = [(v, good) for path, good in policy.ok_when for v in select(result, path)]
        if found:
            return any(value not in good for value, good in found)
    if isinstance(result, str):
        return bool(_ERROR_TEXT.match(result[:400]))
    return isinstance(result, dict) and len(result) <= 10 and _is_error_object(result)


def _is_error_object(result: JsonObject) -> bool:
    """An error and its envelope. A record that has an `error` among its own fields is none."""
    if is_marked_as_failed(result):
        return not _is_record(result)
    filled = {_normalize_key(key) for key, value in result.items() if value}
    if not filled or not filled <= _ENVELOPE_KEYS:
        return False
    said = (str(value) for key, value in result.items() if _normalize_key(key) in _MESSAGE_KEYS)
    return bool(filled & _ERROR_KEYS) or any(map(_ERROR_STATUS_OR_TEXT.match, said))


def _is_record(result: JsonObject) -> bool:
    """Whether what failed is the thing that was asked for, such as a build, and not the call."""
    flags = [flag for key, flag in _FLAGS.items() if result.get(key) is flag]
    if any(flags) or ("id" in result and not flags):
        return not flags
    filled = {key: _normalize_key(key) for key, value in result.items() if value}
    own = [key for key in filled if filled[key] not in _ENVELOPE_KEYS and key not in _STATUS_KEYS]
    if (_ERROR_KEYS | _NOTICE_KEYS).isdisjoint(filled.values()):
        return len(own) > 1 or (not flags and any(map(is_id_key, own)))
    return len(own) > 1 and result.get("status") == "fail"


def _notice(result: Json) -> str:
    """The sentence of a result that is nothing but a sentence from the service."""
    if isinstance(result, dict) and 0 < len(result) <= 3:
        keys = set(map(_normalize_key, result))
        return canonical(result)[:600] if keys & _NOTICE_KEYS and keys <= _ENVELOPE_KEYS else ""
    if isinstance(result, str):
        title = re.search(
            r"(?is)^\s*<(?:!doctype|html).{0,2000}?<title>(.{0,200}?)</title>", result
        )
        return title[1] if title else result if len(result) <= 120 else ""
    return ""


_normalize_key = lru_cache(maxsize=2**12)(normalize_key)
