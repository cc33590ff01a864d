"""After a refresh, a contract is what its recordings and traces would teach in the new shape."""

import json

import pytest

from mockdrift._core.calls.call import Failure
from mockdrift._core.contracts.contract import Traced, learn
from mockdrift._core.evidence.collecting import collect_evidence
from tests.support.judging import DEFAULT, calls, order, orders
from tests.support.repairing import refresh


def taught(recorded, traced, before=None):
    shapes = collect_evidence(calls(traced), DEFAULT).shapes
    return learn("tool", calls(recorded), (before or Traced()).plus(shapes, DEFAULT), DEFAULT)


def renewed(recorded, traced, fresh, *, from_traces=False, accept=False):
    contract = taught(recorded, traced)
    tool = refresh(calls(recorded), calls(fresh), contract=contract, accept=accept).tool
    return tool.contract(from_traces=from_traces)


def schema(contract):
    return {key: part for key, part in contract.document.items() if key != "x-evidence"}


def renamed(record, old, new):
    return {new if key == old else key: value for key, value in record.items()}


HOLDERS = {
    "at the top": lambda r: r,
    "in a list": lambda r: [r],
    "two keys down": lambda r: {"shop": {"order": r, "open": True}, "page": 1},
    "in a map": lambda r: {"2027-01-04": r},
    "in JSON text": lambda r: {"body": json.dumps(r), "page": 1},
}
RELEASES = {
    "renamed": lambda r: renamed(r, "total", "total_price"),
    "the optional one renamed": lambda r: renamed(r, "coupon", "coupon_code"),
    "retyped, beside a new field": lambda r: r | {"lines": str(r["lines"]), "tax": 2},
    "two at once": lambda r: (
        renamed(r, "coupon", "coupon_code") | {"to": renamed(r["to"], "floor", "floor_no")}
    ),
    "removed": lambda r: {key: r[key] for key in r if key != "lines"},
    "a part wrapped": lambda r: r | {"to": {"data": r["to"]}},
    "a part put in a list": lambda r: r | {"to": [r["to"]]},
    "a part unwrapped": lambda r: r | {"by": r["by"]["data"]},
}


def parcel(n, **fields):
    """Only traces show that the coupon, the floor and the van are optional."""
    rare = n % 5 == 0
    to = {"city": "Oslo", "zip": 150 + n} | ({"floor": 3} if rare else {})
    by = {"carrier": "Post", "days": 2} | ({"van": 7} if rare else {})
    return order(n, to=to, by={"data": by}, **({"coupon": "FALL"} if rare else {}), **fields)


@pytest.mark.parametrize("within", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_what_traces_taught_follows_a_release_wherever_it_stands(release, within):
    old = [within(parcel(n)) for n in range(20)]
    new = [within(release(parcel(n))) for n in range(20)]

    assert schema(renewed(old[:1], old, new[:1])) == schema(taught(new[:1], new))


def test_a_new_field_is_required_only_of_the_variant_that_showed_it():
    def traffic(**book):
        return [order(n, type="book", **book) for n in range(5)] + orders(5, 5, type="film")

    old, new = traffic(pages=90), traffic(pages="90", isbn="978-3")

    assert schema(renewed(old[:1], old, new[:1])) == schema(taught(new[:1], new))


@pytest.mark.parametrize(
    ("second", "now"),
    [(Failure("http_400"), Failure("http_422")), (order(1), Failure("http_404"))],
    ids=["another error", "a record that is gone"],
)
def test_a_new_outcome_of_one_call_leaves_what_traces_taught_of_successes(second, now):
    recorded, traced = [order(), second], [*map(parcel, range(10)), Failure("http_409")]

    contract = renewed(recorded, traced, [order(), now], accept=True)

    assert contract.traced.shapes == taught(recorded, traced).traced.shapes


def test_a_type_that_only_traces_knew_gives_way_to_the_one_that_is_recorded_now():
    contract = renewed([order(tax=None)], orders(9, tax=2), [order(id="100", tax="2")])

    assert contract.outline()["$.tax"] == contract.outline()["$.id"]


def test_a_field_that_only_traces_had_is_not_forgotten():
    contract = renewed(orders(5), orders(50, gift=True), orders(5, id="100"))

    assert contract.outline()["$.gift"] == "boolean, optional"


def test_a_result_of_another_type_leaves_nothing_of_the_old_one():
    contract = renewed([12], range(20), ["12"])

    assert contract.document == learn("tool", calls(["12"]), Traced(), DEFAULT).document


def test_traces_that_were_counted_are_not_counted_again_after_a_refresh():
    contract = renewed(orders(1), orders(9), orders(1, id="100"))

    assert taught(orders(1, id="100"), orders(9), contract.traced).document == contract.document


@pytest.mark.parametrize(
    ("from_traces", "lacking", "teaches"),
    [(True, 0, True), (False, 0, False), (True, 30, False)],
    ids=["from traces", "live", "another change under way"],
)
def test_only_traces_that_are_all_in_the_new_shape_teach(from_traces, lacking, teaches):
    fresh = orders(9) + orders(lacking, 50, without=["lines"])
    new = [renamed(record, "total", "total_price") for record in fresh]

    contract = renewed(orders(5), [], new, from_traces=from_traces)

    assert contract.document == taught(new[:5], new if teaches else []).document
