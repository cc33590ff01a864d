"""The body of an answer as handlers get it: decompressed, and no larger than the limit."""

import sys
import zlib
from collections.abc import Mapping
from typing import Any

from mockdrift._core.values.json import MAX_BYTES
from mockdrift._traffic.exchange import Exchange, Response
from mockdrift._traffic.outages import Unreachable, too_large


class Body(bytearray):
    """Refuses to grow past the limit."""

    def add(self, chunk: bytes) -> None:
        if len(self) + len(chunk) > MAX_BYTES:
            raise too_large()
        self.extend(chunk)


def note_response(exchange: Exchange, status: int, headers: Mapping[str, str], raw: bytes) -> None:
    """A body that does not decompress is an outage, which the tool's library finds by itself."""
    try:
        for coding in reversed(headers.get("content-encoding", "").lower().split(",")):
            raw = _decompress(raw, coding.strip())
    except Unreachable:
        raise
    except Exception as error:  # Each codec has its own.
        exchange.outage = Unreachable(f"the answer is cut off or garbled ({error})", retry=True)
    else:
        exchange.response = Response(status, headers, raw)


def _decompress(raw: bytes, coding: str) -> bytes:
    if not raw or not (codec := _codec(coding, raw)):
        return raw
    # In small steps, to notice the limit in time: a dozen bytes of Brotli may hold 16 MiB.
    body, position, size = Body(), 0, 32 if coding == "br" else 1024
    while position < len(raw):
        if getattr(codec, "eof", False):
            if not raw.startswith(raw[:2], position):  # Padding, and not one more member.
                break
            codec = _codec(coding, raw)
        step = raw[position : position + size]
        body.add((getattr(codec, "process", None) or codec.decompress)(step))
        position += len(step) - len(getattr(codec, "unused_data", b""))
    if not (codec.is_finished() if coding == "br" else codec.eof):
        raise EOFError(f"its {coding} stops short")
    return bytes(body)


def _codec(coding: str, raw: bytes) -> Any:
    """A client that reads Brotli or Zstandard has imported a library for it."""
    loaded = sys.modules.get
    if coding in ("gzip", "x-gzip"):
        return zlib.decompressobj(16 + zlib.MAX_WBITS)
    if coding == "deflate":
        has_header = raw[0] & 0x0F == zlib.DEFLATED and int.from_bytes(raw[:2]) % 31 == 0
        return zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    if coding == "br" and (brotli := loaded("brotli") or loaded("brotlicffi")):
        return brotli.Decompressor()
    if coding == "zstd" and (zstd := loaded("compression.zstd") or loaded("backports.zstd")):
        return zstd.ZstdDecompressor()
    if coding == "zstd" and (zstandard := loaded("zstandard")):
        return zstandard.ZstdDecompressor().decompressobj()
    return None
