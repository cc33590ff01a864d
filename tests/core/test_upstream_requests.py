"""Which of a tool's requests are judged, and against which."""

import pytest

from mockdrift._core.upstream.answers import pair_answers
from mockdrift._core.upstream.requests import is_judged, route_of


def exchange(line, answer=None, status=200, **request):
    return {"request": {"http": line, **request}, "response": {"status": status, "json": answer}}


def paired(saved, fresh):
    answers = pair_answers("call", {}, saved, fresh)
    return [tuple(side and side["json"] for side in (a.saved, a.fresh)) for a in answers]


@pytest.mark.parametrize(
    ("line", "route"),
    [
        ("GET /v2/orders/1001/items", "GET /v2/orders/{id}/items"),
        ("GET /data/2.5/weather", "GET /data/2.5/weather"),
        ("GET /users/ada@example.org", "GET /users/{id}"),
    ],
)
def test_a_route_has_no_ids(line, route):
    assert route_of({"http": line}) == route


@pytest.mark.parametrize(
    "other",
    [
        exchange("POST /connect", body={"grant_type": "client_credentials"}),
        exchange("GET /session", {"access_token": "x"}),
        exchange("POST /v1/messages", body={"model": "m", "messages": []}),
        exchange("POST /v1beta/models/m:generateContent"),
        exchange("GET /orders", status=302),
        exchange("GET /orders", status=429),
        {"request": {"aws": "sts.AssumeRole"}, "response": {"parsed": {}}},
        {"request": {"env": "URL"}, "response": {"text": ""}},
    ],
)
def test_what_is_not_the_apis_answer_is_not_judged(other):
    assert (is_judged(other), is_judged(exchange("POST /v1/messages", body={"to": 1}))) == (
        False,
        True,
    )


def test_data_that_speaks_of_tokens_is_judged():
    assert is_judged(exchange("POST /v1/count_tokens", {"count": 3, "access_token": None}))


def test_equal_requests_pair_first_in_any_order():
    saved = [exchange("GET /o/1", "a"), exchange("GET /o/2", "b")]
    fresh = [exchange("GET /o/3", "C"), exchange("GET /o/1", "A"), exchange("GET /p/2", "D")]

    assert paired(saved, fresh) == [("a", "A"), ("b", "C"), (None, "D")]


def test_the_closest_request_is_taken():
    def page(n, at, answer):
        return exchange("GET /o", answer, query={"page": n, "at": at})

    fresh = [page("2", "9", "B"), page("1", "9", "A")]

    assert paired([page("1", "5", "a"), page("2", "5", "b")], fresh) == [("a", "A"), ("b", "B")]


def test_graphql_documents_are_operations_of_their_own():
    def ask(document):
        return [exchange("POST /graphql", "x", body={"query": document})]

    assert paired(ask("{ order(id: 1) { total } }"), ask("{ order(id: 2) { total } }")) == [
        ("x", "x")
    ]
    assert ("x", "x") not in paired(ask("{ order { total } }"), ask("{ shop { name } }"))
