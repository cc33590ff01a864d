"""The one way in which a transport fails."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import AnyStr

from mockdrift._core.outcomes import is_outage_status
from mockdrift._core.values import MAX_BYTES, MAX_VALUES, JsonObject, has_too_many_values


class Unreachable(Exception):
    """No answer came, or none that says anything about the tool."""

    def __init__(
        self, reason: str, *, retry: bool = False, wait: float | None = None, unsent: bool = False
    ) -> None:
        """`unsent` if it is certain that the tool did nothing."""
        super().__init__(reason)
        self.reason, self.retry, self.wait, self.unsent = reason, retry, wait, unsent


def too_large() -> Unreachable:
    return Unreachable(f"the answer is larger than the limit of {MAX_BYTES >> 20} MiB")


def decodable(answer: AnyStr) -> AnyStr:
    if has_too_many_values(answer):
        raise Unreachable(f"the answer has more than the limit of {MAX_VALUES:,} values")
    return answer


def within_limits(answer: JsonObject) -> JsonObject:
    """For an answer that an SDK has decoded. Its strings may hold JSON that is not, yet."""
    if len(decodable(json.dumps(answer, ensure_ascii=False))) > MAX_BYTES:
        raise too_large()
    return answer


def outage_of_status(status: int, headers: Mapping[str, str]) -> Unreachable | None:
    """The outage that an HTTP status stands for, if it is one."""
    if not is_outage_status(status):
        return None
    if status in (401, 403, 407):
        return Unreachable(f"the credentials were refused (HTTP {status})", unsent=True)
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
    return max(
        0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    )
