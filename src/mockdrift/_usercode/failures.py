"""Exceptions as recorded errors, and back again."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mockdrift._core.calls.call import Failure
from mockdrift._core.protocols.routes import HTTP_ERRORS
from mockdrift._core.values.json import parse_nested_json, to_text
from mockdrift._usercode.discovery import subclasses_of
from mockdrift.errors import RecordedError


def failure_of(error: BaseException) -> Failure:
    # Handlers read attributes such as `status`, which a replay must then have.
    own = {
        name: value
        for name, value in vars(error).items()
        if type(value) in (str, int, float, bool) and not name.startswith("_")
    }
    return Failure(type(error).__name__, str(error), own or None)


def exception_of(failure: Failure, raises: Sequence[str]) -> RecordedError:
    """An exception that the `except` clauses around the real tool would catch too."""
    specs = HTTP_ERRORS if failure.type.startswith("http_") else raises
    names = (spec.split(":") for spec in specs)
    loaded = (getattr(sys.modules.get(module), name, None) for module, name in names)
    namesakes = (each for each in subclasses_of(Exception) if each.__name__ == failure.type)
    named = (each for each in namesakes if not issubclass(each, RecordedError))
    bases: list[type] = []
    for base in (*named, *filter(None, loaded)):
        with suppress(TypeError):  # Not all classes can be combined.
            type("Trial", (RecordedError, *bases, base), {})
            bases.append(base)
    body = failure.body if isinstance(failure.body, dict) else {}
    details = {key: body[key] for key in body if not key.startswith("_")} | _details(failure)
    details = {key: value for key, value in details.items() if not hasattr(Exception, key)}
    name = re.sub(r"\W", "_", failure.type, flags=re.ASCII)
    error: RecordedError = type(name, (RecordedError, *bases), details)(*failure)
    return error


def _details(failure: Failure) -> dict[str, Any]:
    """The attributes that handlers read: those of an HTTP error, a command's, or else of AWS."""
    if failure.type.startswith("exit_") and failure.type[5:].isdecimal():
        return {"returncode": int(failure.type[5:]), "stderr": failure.message, "output": ""}
    said = failure.type + (f" {failure.message}" if "http" in failure.type.lower() else "")
    if found := re.search(r"(?<!\d)[45]\d\d(?!\d)", said):
        import httpx

        status = int(found[0])
        request, text = httpx.Request("GET", "http://replay.invalid"), to_text(failure.body or "")
        response = httpx.Response(status, text=text, request=request)
        return {"response": response, "request": request, "status_code": status}
    code = re.search(r"An error occurred \((\w+)\)", failure.message)
    error = {"Code": code[1] if code else failure.type, "Message": failure.message}
    body = parse_nested_json(failure.body)
    return {"response": {"Error": error, **(body if isinstance(body, dict) else {})}}
