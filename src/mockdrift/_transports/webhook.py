"""Posting to a Slack-style webhook. Its URL is a credential, and no message holds it."""

import httpx

from mockdrift._traffic.outages import Unreachable, outage_of_status


async def post(url: str, body: str) -> None:
    headers, content = {"Content-Type": "application/json"}, body.encode(errors="replace")
    try:
        async with (
            httpx.AsyncClient(timeout=None) as client,
            client.stream("POST", url, content=content, headers=headers) as response,
        ):
            status = response.status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unreachable(type(error).__name__, retry=True) from None
    if not response.is_success:
        raise outage_of_status(status, response.headers) or Unreachable(f"HTTP {status}")
