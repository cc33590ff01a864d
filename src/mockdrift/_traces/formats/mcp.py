"""Logs of the JSON-RPC messages between an MCP client and its server."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.values.json import Json, JsonObject, parse_nested_json
from mockdrift._traces.formats.fields import TraceFormat
from mockdrift._traces.formats.outcomes import Outcome, read_blocks, text_of
from mockdrift._traces.skipped import Position, Skipped
from mockdrift._traces.window import Window

_OPENINGS = ("initialize", "server/discover")
_LOOK_AHEAD = 1000


class Rpc(NamedTuple):
    message: JsonObject
    at: float | None = None


def rpc_messages(body: Json) -> list[Json]:
    """The messages in an HTTP response, which is one of them or a stream of events."""
    events = body if isinstance(body, list) else [body]
    return [event.get("data", event) for event in events if isinstance(event, dict)]


class McpLog:
    """Pairs the requests and replies of one file. Each connection is a run."""

    def __init__(self, skipped: Skipped) -> None:
        self._skipped = skipped
        self._numbers = count(1)
        self._run: str | None = None
        self._open: Window[Json, tuple[Call, Position]] = Window()
        # A list is sent as one block per item, so a list of one looks like its item. Calls wait
        # here in case another reply shows that their tool returns lists.
        self._recent: deque[tuple[Call, bool]] = deque()
        self._list_tools: Window[str, None] = Window()

    def add(self, rpc: Rpc, place: Position) -> Iterator[Call]:
        match rpc.message:
            case {"method": method} if method in _OPENINGS:
                self._close_connection()
                self._run = f"{place}#{next(self._numbers)}"
            case {"method": "tools/call", "id": request_id, "params": {"name": str(tool)}}:
                args = rpc.message["params"].get("arguments") or {}
                call = Call(tool, args, run=self._run, at=rpc.at)
                self._open.put(request_id, (call, place))
            case {"method": "tools/call"}:
                raise ValueError("a call with no id or no name")
            case {"id": request_id} if request_id in self._open and _is_tool_reply(rpc.message):
                self._answer(self._open.pop(request_id)[0], rpc.message)
        if len(self._recent) > _LOOK_AHEAD:
            yield self._settled(*self._recent.popleft())

    def finish(self) -> Iterator[Call]:
        self._close_connection()
        for call, is_one_block in self._recent:
            yield self._settled(call, is_one_block)

    def _answer(self, call: Call, reply: JsonObject) -> None:
        result, omitted, error = _outcome(reply)
        blocks = len(reply["result"]["content"]) if NotCaptured.RESULT_TYPE in omitted else 0
        if blocks > 1 and all(isinstance(item, dict) for item in result):
            self._list_tools.put(call.tool, None)
        answered = call._replace(result=result, error=error, omitted=omitted)
        self._recent.append((answered, blocks == 1))

    def _settled(self, call: Call, is_one_block: bool) -> Call:
        if is_one_block and call.tool in self._list_tools:
            item = parse_nested_json(call.result)
            return call._replace(result=[item]) if isinstance(item, dict) else call
        return call._replace(omitted=call.omitted | NotCaptured.NESTING) if is_one_block else call

    def _close_connection(self) -> None:
        for _, place in self._open.values():
            self._skipped.add("calls that were never answered", place)
        self._open.clear()


def _is_tool_reply(message: JsonObject) -> bool:
    """A server numbers its own requests, so the client's replies can have the ids of calls."""
    match message:
        case {"error": dict()} | {"result": {"content": list()} | {"structuredContent": _}}:
            return "role" not in (message.get("result") or {})
    return False


def _outcome(reply: JsonObject) -> Outcome:
    if error := reply.get("error"):
        kind = f"jsonrpc_{error['code']}"
        return Outcome(error=Failure(kind, text_of(error), error.get("data")))
    answer = reply["result"]
    content, structured = answer.get("content"), answer.get("structuredContent")
    if answer.get("isError"):
        return Outcome(error=Failure("tool_error", text_of(content), structured))
    match structured:
        case None:
            return read_blocks(content)
        # Python servers wrap what is no object, but leave the text unwrapped.
        case {"result": result, **rest} if (
            not rest and parse_nested_json(text_of(content)) != structured
        ):
            return Outcome(result, NotCaptured.NESTING)
    return Outcome(structured)


MCP_LOGS = TraceFormat("MCP logs", ("jsonrpc",), Rpc, stands_alone=False)
