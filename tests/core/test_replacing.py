"""Which fresh answer may take a recording's place, and which recordings a refresh may touch."""

import json
from datetime import date

import pytest

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.paths import parse
from mockdrift._core.verdict.findings import Waiver
from mockdrift._core.verdict.report import Gap, Status
from tests.support.judging import calls, order, orders
from tests.support.repairing import refresh

PAGE = {"data": order(), "meta": {"page": 1, "source": "shop"}}
SHIPPED = "Order 100 has shipped"
REFUSED = Failure("http_400", "No", {"code": 4, "hint": None})

FAILURES = {
    "a true of its own": ({"id": 100, "paid": True}, {"id": 100, "gesperrt": True}),
    "a false of its own": ({"id": 100, "paid": False}, {"id": 100, "erfolg": False}),
    "a zero of its own": ({"id": 100, "lines": 0}, {"id": 100, "erfolg": 0}),
    "a one of its own": ({"id": 100, "lines": 1}, {"id": 100, "fehler": 1}),
    "a code beside zeros": (order(), {"id": 100, "total": 0, "lines": 0, "kod": 4031}),
    "an echo and a reason": (
        {"id": 100, "city": "Oslo", "total": 10.25},
        {"id": 100, "city": "Oslo", "fehler": "Aus"},
    ),
    "an echo without the list": (
        {"query": "kettle", "source": "shop", "skus": ["K-1"]},
        {"query": "kettle", "source": "shop"},
    ),
    "a blank": ({"id": 100, "name": "Ada"}, {"id": "100", "name": " "}),
    "only the envelope's own part": (PAGE, PAGE["meta"]),
    "a web page for an error": (REFUSED, "<html><title>Shop</title></html>"),
    "an empty result for an error": (REFUSED, {}),
}


@pytest.mark.parametrize(("recorded", "fresh"), FAILURES.values(), ids=FAILURES)
def test_what_may_be_a_failure_is_recorded_only_when_asked_for(recorded, fresh):
    both = calls([recorded]), calls([fresh])

    assert refresh(*both).outcome == ([recorded], ["a"], ["a"])
    assert refresh(*both, accept=True).outcome == ([fresh], [], [])


SHAPE_ONLY = {
    "other words": (
        {"id": 100, "answer": SHIPPED},
        {"id": "100", "answer": "Kontingent ist leider erschöpft"},
        {"id": "100", "answer": SHIPPED},
    ),
    "half of the words": (
        {"id": 100, "answer": SHIPPED},
        {"id": "100", "answer": "Order 100 nicht verfügbar"},
        {"id": "100", "answer": SHIPPED},
    ),
    "other words under a like name": (
        {"id": 100, "answer": SHIPPED},
        {"id": 100, "answer_text": "Kontingent ist leider erschöpft"},
        {"id": 100, "answer_text": SHIPPED},
    ),
    "another page": (
        {"id": 100, "body": "<html><p>Kettle care</p></html>"},
        {"id": "100", "body": "<html><h1>Wartung</h1></html>"},
        {"id": "100", "body": "<html><p>Kettle care</p></html>"},
    ),
    "its only word": ({"isOpen": "yes"}, {"is_open": "Fehler"}, {"is_open": "yes"}),
    "zeros": ({"count": 3, "net_sum": 12}, {"count": 0, "netSum": 0}, {"count": 3, "netSum": 12}),
}


@pytest.mark.parametrize("accept", [False, True])
@pytest.mark.parametrize(("recorded", "fresh", "moved"), SHAPE_ONLY.values(), ids=SHAPE_ONLY)
def test_a_result_that_says_something_else_lends_only_its_shape(recorded, fresh, moved, accept):
    assert refresh(calls([recorded]), calls([fresh]), accept=accept).outcome == ([moved], [], [])


RELEASES = {
    "a state moved on": ({"id": 100, "step": "open"}, {"id": "100", "step": "paid"}),
    "one text of several values": (order(note=SHIPPED), order(id="100", note="It is late, sorry")),
    "nearly the same words": (
        {"id": 100, "answer": SHIPPED},
        {"id": "100", "answer": "Order 100 has arrived"},
    ),
    "a field less and new numbers": (
        {"id": 100, "total": 10.25, "lines": 2, "tax": 1.5},
        {"id": 100, "total": 11.5, "lines": 3},
    ),
    "other dates as keys": (
        {"rates": {"2027-01-04": 1.5, "2027-01-05": 2.5}},
        {"rates": {"2027-02-04": "1.7", "2027-02-05": "2.7"}},
    ),
    "out of its envelope": (PAGE, order(lines=3)),
    "empty before too": ({"hits": []}, {"hits": {}}),
    "an error that succeeds": (REFUSED, order()),
    "another error": (REFUSED, Failure("http_422", "No")),
    "an unknown error in a new shape": (
        Failure("http_418", "No", {"wait": 4}),
        Failure("http_418", "No", {"wait": "7"}),
    ),
}


@pytest.mark.parametrize(("recorded", "fresh"), RELEASES.values(), ids=RELEASES)
def test_a_release_is_taken_with_its_values(recorded, fresh):
    assert refresh(calls([recorded]), calls([fresh])).outcome == ([fresh], [], [])


def test_a_result_that_was_taken_vouches_for_its_like_and_not_for_a_failure():
    recorded = [{"id": n, "lines": n + 20, "total": n + 0.5} for n in (101, 102, 103)]
    fresh = [
        {"id": 101, "lines": 121, "due": 101.5},
        {"id": 102, "lines": 122, "due": 7.25},
        {"id": 103, "fehler": "Aus"},
    ]

    assert refresh(calls(recorded), calls(fresh)).answers == [*fresh[:2], recorded[2]]


@pytest.mark.parametrize("accept", [False, True])
@pytest.mark.parametrize("omitted", [NotCaptured.VALUES, NotCaptured.CONTEXT])
def test_a_call_that_the_trace_does_not_show_whole_lends_only_its_shape(omitted, accept):
    fresh = Call("tool", {"n": 0}, order(total="10.25", lines=9), omitted=omitted)

    assert refresh(calls([order()]), [fresh], accept=accept).answers == [order(total="10.25")]


@pytest.mark.parametrize(
    "within",
    [lambda r: r, lambda r: [r, r], lambda r: {"order": r}, json.dumps],
    ids=["at the top", "in a list", "in an object", "in JSON text"],
)
def test_the_nulls_that_a_trace_left_out_stay_where_they_were(within):
    recorded = within({"note": None, **order()})
    fresh = Call("tool", {"n": 0}, within(order(id="100", lines=3)), omitted=NotCaptured.NULLS)

    [answer] = refresh(calls([recorded]), [fresh]).answers

    assert json.dumps(answer) == json.dumps(within({"note": None, **order(id="100", lines=3)}))


@pytest.mark.parametrize(
    ("recorded", "fresh", "expected"),
    [
        ({"code": None}, {}, {"code": None}),
        ({"code": "A7", "value": 5}, {"value": 5}, {"value": 5}),
        ({"code": None}, {"value": 5}, {"value": 5}),
        (None, [{"value": 5}], [{"value": 5}]),
    ],
    ids=["only nulls", "a value that is absent now", "another object", "filled now"],
)
def test_no_null_is_made_up_for_a_trace_that_leaves_them_out(recorded, fresh, expected):
    traced = Call("tool", {"n": 0}, order(id="100", coupon=fresh), omitted=NotCaptured.NULLS)
    policy = Policy(optional=(parse("$.coupon.code"),))

    refreshed = refresh(calls([order(coupon=recorded)]), [traced], policy=policy)

    assert refreshed.answers == [order(id="100", coupon=expected)]


def test_the_nulls_that_a_trace_left_out_stay_in_an_errors_body():
    failed = Failure("http_422", "No", {"code": 7})
    fresh = Call("tool", {"n": 0}, error=failed, omitted=NotCaptured.NULLS)

    assert refresh(calls([REFUSED]), [fresh]).answers == [
        Failure("http_422", "No", {"code": 7, "hint": None})
    ]


@pytest.mark.parametrize(
    ("names", "asked", "expected"),
    [("aa", (0, 0), [2, 3]), ("ab", (0, 0), [9, 9]), ("aa", (0, 1), [9, 9])],
    ids=["one call twice", "in two scenarios", "two calls"],
)
def test_a_repeated_call_keeps_each_of_its_answers(names, asked, expected):
    recorded = [Call("tool", {"n": n}, order(lines=k)) for k, n in enumerate(asked, 2)]

    refreshed = refresh(recorded, calls([order(id="100", lines=9)] * 2), names=names)

    assert refreshed.answers == [order(id="100", lines=lines) for lines in expected]


@pytest.mark.parametrize("accept", [False, True])
def test_a_recording_that_is_not_stale_keeps_its_values(accept):
    recorded = [order(0, tax=2), order(1)]
    fresh = [order(0, tax="2", gift=True), order(1, lines=9, gift=True)]

    assert refresh(calls(recorded), calls(fresh), accept=accept).answers == [fresh[0], order(1)]


@pytest.mark.parametrize(("path", "expected"), [("$.id", order()), ("$.total", order(id="100"))])
def test_a_waived_change_rewrites_nothing(path, expected):
    waiver = Waiver("tool", "Not yet", date(2027, 1, 4), "type-changed", parse(path))

    refreshed = refresh(calls([order()]), calls([order(id="100")]), waivers=[waiver])

    assert refreshed.outcome == ([expected], [], [])


def test_a_record_that_is_missing_now_is_no_reason_to_refresh():
    refreshed = refresh(calls(orders(2)), calls([order(), Failure("http_404")]))

    assert refreshed.outcome == (orders(2), [], [])


def test_a_recording_that_cannot_follow_stays_stale_when_the_others_have():
    recorded, fresh = calls(orders(2, step=3)), calls([order(step="sent")])
    outage = Gap(Status.UNVERIFIED, "a call met an outage")

    refreshed = refresh(recorded, fresh, gap=outage)

    assert refreshed.outcome == ([order(step="sent"), order(1, step=3)], ["b"], [])
    assert refreshed.tool.gap == outage


@pytest.mark.parametrize(
    ("recorded", "fresh"),
    [
        (order(owner="Ann Lee"), order(7, a="Ann", b="Lee")),
        (order(), {"id": 107}),
    ],
    ids=["a guess", "too little left"],
)
def test_a_move_that_is_refused_names_its_scenario(recorded, fresh):
    refreshed = refresh(calls([recorded]), calls([fresh] * 200, 50))

    assert refreshed.outcome == ([recorded], ["a"], ["a"])


def test_each_amount_is_scaled_once_while_the_witness_stays_behind():
    recorded = [order(n, total=total) for n, total in enumerate([12.5, 0.5, 0.75])]

    refreshed = refresh(calls(recorded), calls([order(total=1250)]), only="bc")

    assert [answer["total"] for answer in refreshed.answers] == [12.5, 50, 75]


def test_a_taken_call_keeps_what_it_is_replayed_by_and_loses_what_is_private():
    asked = Call("tool", {"email": "ada@example.org"}, context={"customer": 7})
    recorded = asked._replace(result=order(owner="Test User"))
    fresh = asked._replace(result=order(owner_name="Greta Realname"))

    refreshed = refresh([recorded], [fresh], policy=Policy(redact=(parse("$.owner"),)), redact=True)

    [new] = refreshed.calls
    assert (new.args, new.context, [*new.result]) == (asked.args, asked.context, [*fresh.result])
    assert "Greta" not in str([new, refreshed.tool.contract(from_traces=True).document])
    assert parse("$.owner_name") in refreshed.tool.policy.redact
