"""The chain of handlers, as the hooks see it. It serves the whole process."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from mockdrift._traffic.exchange import Exchange, Handler, Request, Response
from mockdrift._traffic.outages import Unreachable, outage_of_status
from mockdrift._traffic.running import calls_here

active: list[Handler] = []
"""The newest first. One may be there several times."""
under_way: ContextVar[Exchange | None] = ContextVar("mockdrift_exchange", default=None)


def handlers() -> list[Handler]:
    return list(dict.fromkeys(active.copy()))


def reads_bodies() -> bool:
    return any(handler.reads_bodies for handler in handlers())


def wants_body(headers: Mapping[str, str]) -> bool:
    return any(handler.wants_body(headers) for handler in handlers())


def may_answer() -> bool:
    return any(type(handler).answer is not Handler.answer for handler in handlers())


def answer(exchange: Exchange) -> Response | None:
    """The first answer that a handler gives. With none, the request is to be sent."""
    exchange.is_sent = False
    response = next(filter(None, (each.answer(exchange.request) for each in handlers())), None)
    exchange.is_sent = response is None
    return response


async def until_due(response: Response) -> None:
    import asyncio

    while response.is_due and not response.is_due():
        await asyncio.sleep(0.001)


def notify(exchange: Exchange) -> None:
    for handler in handlers():
        handler.watch(exchange)


def break_off(exchange: Exchange, outage: Unreachable | None) -> None:
    """Take back an answer whose body failed while the tool was reading it."""
    if outage:
        notify(Exchange(exchange.request, exchange.calls, outage=outage))


@contextmanager
def exchanging(
    request: Request, outage_of: Callable[[Exception], Unreachable | None]
) -> Iterator[Exchange]:
    """Surrounds the sending. Handlers hear of it once, and not of the connections within it."""
    exchange, outer = Exchange(request, calls_here()), under_way.get()
    is_whole = request.url or request.operation
    is_own = not outer or (is_whole and request.name != outer.request.name)
    token = under_way.set(exchange)
    try:
        yield exchange
        if response := exchange.response:
            exchange.outage = outage_of_status(response.status, response.headers)
    except Unreachable as refusal:
        exchange.outage = refusal
        raise
    except Exception as error:
        exchange.outage = outage_of(error) if exchange.is_sent else None
        raise
    finally:
        under_way.reset(token)
        if is_own and (exchange.is_sent or exchange.outage):
            notify(exchange)


@contextmanager
def sending(
    request: Request, outage_of: Callable[[Exception], Unreachable | None]
) -> Iterator[Exchange]:
    """Surrounds a step that comes before the answer is read. Handlers hear only of its failure."""
    with exchanging(request, outage_of) as exchange:
        yield exchange
        exchange.is_sent = False
