"""How long a failed call waits before it is made again."""

import asyncio

import pytest

from mockdrift._traffic.outages import Unreachable, outage_of_status
from mockdrift._workflows.shared.calling import retry


@pytest.mark.parametrize(
    ("status", "retry_after", "expected"),
    [
        (503, "", [0.25, 0.5]),
        (429, "7", [7, 7]),
        (429, "Mon, 04 Jan 2021 06:00:00 GMT", [0, 0]),
        (429, "3600", []),
        (403, "", []),
    ],
)
def test_the_waits_follow_retry_after(status, retry_after, expected):
    waits = []

    async def attempt():
        raise outage_of_status(status, {"retry-after": retry_after})

    async def sleep(seconds):
        waits.append(seconds)

    with pytest.raises(Unreachable):
        asyncio.run(retry(attempt, sleep))

    assert waits == expected
