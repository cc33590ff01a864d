"""`Unreachable`, and which statuses, exceptions and sizes stand for one."""

import errno
import json
import socket
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import AnyStr

from mockdrift._core.calls.outcomes import is_outage_status
from mockdrift._core.protocols.streams import is_cut_off
from mockdrift._core.values.json import MAX_BYTES, MAX_VALUES, JsonObject, has_too_many_values

_ABOUT_A_PATH = {
    errno.ENOENT,
    errno.EEXIST,
    errno.EISDIR,
    errno.ENOTDIR,
    errno.ENOTEMPTY,
    errno.ENAMETOOLONG,
    errno.EINVAL,
    errno.EACCES,
    errno.EPERM,
}


class Unreachable(Exception):
    """No answer came, or none that says anything about the tool."""

    def __init__(
        self,
        reason: str,
        *,
        retry: bool = False,
        wait: float | None = None,
        unsent: bool = False,
        timed_out: bool = False,
    ) -> None:
        """`unsent` if it is certain that the tool did nothing."""
        super().__init__(reason)
        self.reason, self.retry, self.wait, self.unsent = reason, retry, wait, unsent
        self.timed_out = timed_out


class UnsetVariable(KeyError):
    """`os.environ` has no such name."""


def cut_off() -> Unreachable:
    return Unreachable("the answer was cut off", retry=True)


def too_large() -> Unreachable:
    return Unreachable(f"the answer is larger than the limit of {MAX_BYTES >> 20} MiB")


def check_size(answer: AnyStr) -> AnyStr:
    if has_too_many_values(answer):
        raise Unreachable(f"the answer has more than the limit of {MAX_VALUES:,} values")
    return answer


def check_limits(answer: JsonObject) -> JsonObject:
    """For an answer that an SDK has decoded. Its strings may hold JSON that is not, yet."""
    if len(check_size(json.dumps(answer, ensure_ascii=False))) > MAX_BYTES:
        raise too_large()
    return answer


def outage_of_status(status: int, headers: Mapping[str, str]) -> Unreachable | None:
    """The outage that an HTTP status stands for, if it is one."""
    if not is_outage_status(status):
        return None
    if status in (401, 403, 407):
        return Unreachable(f"the credentials were refused (HTTP {status})", unsent=True)
    if status < 500 and status not in (408, 425, 429):
        return Unreachable(f"the request was refused (HTTP {status})")
    cause = "throttled" if status == 429 else "the server failed"
    wait = _seconds(headers.get("retry-after") or headers.get("Retry-After", ""))
    return Unreachable(f"{cause} (HTTP {status})", retry=True, wait=wait, unsent=status == 429)


def _seconds(retry_after: str) -> float | None:
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    wait = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
    return max(0.0, wait.total_seconds())


def outage_in(error: BaseException | None) -> Unreachable | None:
    """The outage that an exception, or one that led to it, stands for."""
    for cause in _causes(error):
        if isinstance(cause, Unreachable):
            return cause
        if isinstance(cause, UnsetVariable):
            return Unreachable(f"the environment variable {cause.args[0]} is not set")
        if isinstance(cause, ConnectionError | TimeoutError | socket.gaierror):
            timed_out = isinstance(cause, TimeoutError)
            return Unreachable(f"{type(cause).__name__}: {cause}", retry=True, timed_out=timed_out)
        if isinstance(cause, MemoryError) or _is_local_failure(cause):
            return Unreachable(f"this machine failed it: {type(cause).__name__} {cause}".strip())
        if isinstance(cause, json.JSONDecodeError) and _is_incomplete(cause.doc):
            return Unreachable("the JSON that it read is empty or cut off", retry=True)
        if type(cause).__name__.lower() == "mcperror" and str(cause) == "Connection closed":
            return Unreachable("an MCP server closed the connection", retry=True)
        # urllib's errors are their own response; those of requests and the SDKs carry one.
        response = getattr(cause, "response", cause)
        status = getattr(response, "status_code", None) or getattr(response, "status", None)
        headers = getattr(response, "headers", None) or {}
        if isinstance(status, int) and (outage := outage_of_status(status, headers)):
            return outage
    return None


def _is_incomplete(text: str) -> bool:
    return not text.strip() or is_cut_off(text, "json")


def _is_local_failure(error: BaseException) -> bool:
    """A full disk, no descriptor left, and all else that is not about a path."""
    return isinstance(error, OSError) and error.errno in errno.errorcode.keys() - _ABOUT_A_PATH


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An exception and all that led to it."""
    pending = [error] if error else []
    for cause in pending:
        yield cause
        earlier = (cause.__cause__, cause.__context__, *getattr(cause, "exceptions", ()))
        pending += [e for e in earlier if isinstance(e, BaseException) and e not in pending]


def no_answer(what: str, kind: type[Exception], error: Exception) -> Unreachable | None:
    """The outage that an exception stands for, if it is of the kind that says that nothing came."""
    cause = str(error) or type(error).__name__
    timed_out = "Timeout" in type(error).__name__
    outage = Unreachable(f"no answer to {what}: {cause}", retry=True, timed_out=timed_out)
    return outage if isinstance(error, kind) else None
