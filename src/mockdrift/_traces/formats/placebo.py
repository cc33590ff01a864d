"""The AWS responses that placebo saves, one to a file named after the operation."""

import re
from base64 import b64decode
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from mockdrift._core.calls.call import UNKNOWN_ERROR, Call, Failure, NotCaptured
from mockdrift._core.values.json import Json, JsonObject
from mockdrift._core.values.regex import regex
from mockdrift._traces.formats.fields import TraceFormat, seconds
from mockdrift._traces.skipped import Unusable

_FILE_NAME = regex(r"([\w-]+\.[A-Za-z\d]+)_\d+\.json(\.gz)?$")
_DATE_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class SavedResponse(NamedTuple):
    record: JsonObject

    def call(self, file: str, operations: Mapping[str, str]) -> Call:
        """The call, named after the tool that `operations` binds to it, else as the file is."""
        if not (named := _FILE_NAME.search(file)):
            raise Unusable("placebo responses in files that name no operation")
        tools = [tool for tool, bound in operations.items() if _key(bound) == _key(named[1])]
        if len(tools) > 1:
            raise Unusable("placebo responses to an operation that several tools share")
        tool = tools[0] if tools else named[1]
        data = _restore(self.record["data"])
        at = seconds(data.pop("ResponseMetadata", {}).get("HTTPHeaders", {}).get("date"))
        if self.record["status_code"] < 300:
            return Call(tool, {}, data, at=at, omitted=NotCaptured.ARGS)
        error = data.get("Error", {})
        failure = Failure(str(error.get("Code") or UNKNOWN_ERROR), str(error.get("Message") or ""))
        return Call(tool, {}, error=failure, at=at, omitted=NotCaptured.ARGS)


def _key(operation: str) -> str:
    """Equal for `dynamodb.GetItem` and `dynamodb.get_item`."""
    return re.sub("[_-]", "", operation).lower()


def _restore(value: Json) -> Json:
    match value:
        case {"__class__": "datetime"}:
            fields = {field: value[field] for field in _DATE_FIELDS}
            return datetime(**fields, tzinfo=UTC).isoformat()
        case {"__class__": "StreamingBody", "body": body}:
            return b64decode(body).decode(errors="replace")
        case dict():
            return {key: _restore(item) for key, item in value.items()}
        case list():
            return [_restore(item) for item in value]
    return value


PLACEBO = TraceFormat("placebo", ("status_code data",), SavedResponse)
