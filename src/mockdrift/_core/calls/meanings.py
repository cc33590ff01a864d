"""What a failure says about the call that met it, if anything."""

import re
from enum import Enum, auto

from mockdrift._core.calls.call import NOT_FOUND, Call
from mockdrift._core.calls.outcomes import answer_text, status_of, type_of
from mockdrift._core.values.json import Json, parse_nested_json, to_text
from mockdrift._core.values.key_names import normalize_key
from mockdrift._core.values.regex import regex


class Meaning(Enum):
    TOOL_GONE = auto()
    RECORD_MISSING = auto()
    REJECTED = auto()
    OTHER = auto()
    """The tool itself fails."""
    UNEXPLAINED = auto()
    """A code that is not known to be about the call. An account or a proxy may be to blame."""


_GONE = regex(
    r"^http_(?:405|410|501)\b|^jsonrpc_-32601|unknown\W?(?:tool|operation|command|action)"
    r"|\b(?:tool|route|endpoint)\b.{0,60}(?:not found|not exist|retired|removed)"
    r"|no (?:such )?(?:tool|route)\b|cannot (?:get|post) /|^InvalidAction",
    re.IGNORECASE,
)
_MISSING = regex(
    r"(?i)^(?:http_)?404\b|not[ _]?found|no ?such|does ?n.?t ?exist|does ?not ?exist|nonexistent"
)
_PART_OF_THE_TOOL = regex(
    r"(?i)FileNotFound|(?:no ?such ?|\b)(?:column|table|relation|field|attribute|function|schema"
    r"|view|index|database|collection|module|property|method)(?:\b|NotFound|Error)|no such file"
)
_REJECTED = regex(
    r"^http_4(?:00|15|22)\b|^jsonrpc_-32602|^exit_(?:2|64)\b|validation|^InvalidParam"
    r"|^MissingParam|unexpected keyword|missing \d+ required|required property"
    r"|invalid (?:argument|param|input)",
    re.IGNORECASE,
)
_PYDANTIC = regex(r"^ValidationError: \d+ validation errors? for (.*)")
_ARGUMENTS_MODEL = regex(r"(?:Input|Args|Arguments|Params|Parameters|Request|Query)$|^call\[")
_ANSWERS = {400, 404, 405, 406, 409, 410, 411, 412, 413, 414, 415, 416, 422, 423, 428, 501}
"""The statuses with which a server speaks of the request itself."""
_AWS_MESSAGE = regex(r"An error occurred \(([\w.]+)\) when calling")
_ABOUT_THE_REQUEST = regex(
    r"(?i)conflict|conditional|precondition|in_?use|exists|state|malformed|unsupported|range"
    r"|bad_?(?:request|user)|parse|cannot query|unknown (?:argument|field|type)"
    r"|(?:invalid|illegal)_?(?:request|input|argument|query|value|filter)"
)
_NOTHING_FOUND = regex(
    r"""(?ix) \W{0,4} (?:sorry\W+)?
        (?: (?:no|nothing|none|0|zero)\b [^\n.:]{0,60} \b(?:found|match(?:e[sd]|ing)?|results?)\b
          | (?:found|there\ (?:are|were))\ (?:no|nothing|0)\b
          | (?:i\ |we\ )?(?:could|did)\ ?n.t\ find\b )
        [^\n]{0,120} \s*$"""
)


def meaning_of(call: Call) -> Meaning:
    if call.cause:
        # The tool built that request, so only a missing record says more than a failure.
        if call.cause in (NOT_FOUND, "http_404"):
            return Meaning.RECORD_MISSING
        return Meaning.OTHER if status_of(call) in _ANSWERS else Meaning.UNEXPLAINED
    text = answer_text(call)[:2000]
    if _GONE.search(text):
        return Meaning.TOOL_GONE
    if _MISSING.search(text):
        return Meaning.RECORD_MISSING if _is_about_a_record(call, text) else Meaning.OTHER
    if _REJECTED.search(text):
        return Meaning.REJECTED if _is_about_arguments(call, text) else Meaning.OTHER
    return Meaning.UNEXPLAINED if _has_unknown_code(call, text) else Meaning.OTHER


def says_nothing_found(result: Json) -> bool:
    """Whether a result is just one sentence to that effect."""
    result = parse_nested_json(result)
    if isinstance(result, dict | list) and len(result) == 1:
        [result] = result.values() if isinstance(result, dict) else result
    return isinstance(result, str) and bool(_NOTHING_FOUND.match(result[:400]))


def _is_about_a_record(call: Call, text: str) -> bool:
    """A file, a table or a column that the call did not name is the tool's own, and no record."""
    said = f"{call.error.type}: {call.error.message}" if call.error else text
    line = said[:2000].partition("\n")[0]  # Databases go on to quote the statement's parameters.
    if status_of(call) == 404 or not _PART_OF_THE_TOOL.search(line):
        return True
    line = re.sub(r"\[Errno \d+\]", "", line)
    named = (re.escape(to_text(value)) for value in call.args.values())
    return any(re.search(rf"(?<![^\W_]){name}(?![^\W_])", line) for name in named if name)


def _is_about_arguments(call: Call, text: str) -> bool:
    """A tool also uses pydantic to read the answer of its API."""
    if not (found := _PYDANTIC.match(text)):
        return True
    model, fields = found[1].strip(), re.findall(r"(?m)^(\w+)(?:\.\S+)?$", text)
    is_for_the_tool = normalize_key(call.tool) in normalize_key(model)
    return is_for_the_tool or bool(_ARGUMENTS_MODEL.search(model) or call.args.keys() & fields)


def _has_unknown_code(call: Call, text: str) -> bool:
    """No list of a protocol's outages is complete, so it is its answers that are listed."""
    if status := status_of(call):
        return status not in _ANSWERS
    body = call.error.body if call.error and isinstance(call.error.body, dict) else {}
    if type_of(call).startswith("graphql_"):
        is_about_the_document = "data" not in body and '"locations"' in text
        return not (is_about_the_document or _ABOUT_THE_REQUEST.search(text))
    if type_of(call).startswith("jsonrpc_"):
        return True
    aws = _AWS_MESSAGE.search(text)
    is_aws = aws or (isinstance(body.get("Error"), dict) and "Code" in body["Error"])
    return bool(is_aws) and not _ABOUT_THE_REQUEST.search(aws[1] if aws else type_of(call))
