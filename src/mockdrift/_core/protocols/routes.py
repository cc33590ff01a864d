"""HTTP routes such as `GET /orders/{order_id}`, and how HTTP answers become calls."""

from typing import NamedTuple

from mockdrift._core.calls.call import Failure
from mockdrift._core.values.json import Json
from mockdrift._core.values.regex import regex

PLACEHOLDER = regex(r"\{([A-Za-z_][\w-]*)\}")
PARAMETER = regex(r"\{\+?([A-Za-z_][\w-]*)\}")
"""A placeholder in a route. As in RFC 6570, `{+name}` may span several segments."""
_ROUTE = regex(r"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE) +(/\S*)")


class Route(NamedTuple):
    """A method and a path, relative to a service's URL. The path may end in a query."""

    method: str
    path: str

    @classmethod
    def parse(cls, text: str) -> "Route | None":
        match = _ROUTE.fullmatch(text.strip())
        return cls(*match.groups()) if match else None

    @property
    def is_read(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")

    @property
    def has_body(self) -> bool:
        """Whether arguments that the path does not name go in the body, or else in the query."""
        return self.method in ("POST", "PUT", "PATCH")


def http_failure(status: int, body: Json) -> Failure:
    """The error that a status of 400 or more stands for."""
    fields = body if isinstance(body, dict) else {"message": body}
    texts = (fields.get(key) for key in ("message", "detail", "error", "title"))
    message = next((text for text in texts if text and isinstance(text, str)), f"HTTP {status}")
    return Failure(f"http_{status}", message[:500], None if body == "" else body)


HTTP_ERRORS = ("httpx:HTTPStatusError", "httpx2:HTTPStatusError", "requests:HTTPError")
"""What the clients raise for such a status."""
