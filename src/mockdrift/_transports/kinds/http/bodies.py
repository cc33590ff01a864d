"""Reading an HTTP answer, and refusing one that is not all there."""

import httpx

from mockdrift._core.protocols.streams import decode_body, ends_early, is_cut_off, is_stream
from mockdrift._core.values.json import MAX_BYTES, Json, parse_nested_json
from mockdrift._traffic.outages import Unreachable, check_size, cut_off, too_large


async def read(response: httpx.Response) -> bytes:
    content = bytearray()
    try:
        # httpx inflates a whole chunk at once, which each further layer makes 1000 times as large.
        if "," in response.headers.get("content-encoding", ""):
            raise Unreachable("the answer is compressed more than once")
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_BYTES:
                raise too_large()
    finally:
        await response.aclose()
    # httpx does not ask zlib whether the stream came to its end.
    inflater = getattr(getattr(response, "_decoder", None), "decompressor", None)
    if response.num_bytes_downloaded and not getattr(inflater, "eof", True):
        raise cut_off()
    return check_size(bytes(content))


def body_of(response: httpx.Response, content: bytes, kind: str, like: Json) -> Json:
    """The decoded body; raise Unreachable if it is missing or cut off. `like` is the recording."""
    status, headers = response.status_code, response.headers
    if not content:
        if 200 < status < 400 and like not in (None, ""):
            raise Unreachable(f"the answer has no content (HTTP {status})")
    elif 300 <= status < 400:
        raise Unreachable(f"the answer is a redirect that leads nowhere (HTTP {status})")
    text = content.decode(response.encoding or "utf-8", "replace")
    body = decode_body(text, kind)
    if is_stream(kind):
        # With neither header, a connection that breaks looks like one that ends.
        is_framed = "content-length" in headers or "transfer-encoding" in headers
        if is_cut_off(text, kind) or (not is_framed and ends_early(body, like)):
            raise cut_off()
    elif content and isinstance(body, str):
        was_json = isinstance(parse_nested_json(like), dict | list)
        if is_cut_off(text, "json" if was_json else kind):
            raise cut_off()
    return body
