"""A recording that no fresh call repeats keeps its own values, and none is put in a wrong place."""

import pytest

from mockdrift._core.calls.call import Call, NotCaptured
from tests.support.judging import calls, order, orders
from tests.support.repairing import refresh

EPOCH = 1_799_042_400
STEADY = {"id": 1} | {key: key.upper() for key in ("shop", "desk", "lane", "room", "wing", "yard")}
"""So much is left of each record that no move is refused for losing the rest."""


def moved(own, fresh):
    """The fields after many calls with other arguments, and the scenarios that stay stale."""
    traced = [STEADY | fresh | {"id": n} for n in range(50, 100)]
    refreshed = refresh(calls([STEADY | own]), calls(traced, 50))
    [answer] = refreshed.answers
    return {key: answer[key] for key in answer.keys() - STEADY}, refreshed.stale


GUESSES = {
    "a number, and new numbers": ({"total": 12}, {"net": 9, "tax": 3}),
    "a number, and new texts": ({"total": 12}, {"reason": "Not billed"}),
    "a record, and what may be its parts": ({"size": {"w": 4, "h": 5}}, {"a": 4, "b": 5}),
    "two fields, and any new one": ({"net": 9, "tax": 3}, {"billed": True}),
    "one flag for another": ({"paid": True}, {"gift": True}),
    "the opposite name": ({"active": True}, {"inactive": False}),
    "a name that only starts alike": ({"total": 12, "lines": 2}, {"tolls": 14, "pages": 3}),
    "an address for a link": ({"contact": "ada@shop.test"}, {"home": "https://shop.test/ada"}),
    "a day for a time": ({"start": "2027-01-04T06:00:00Z"}, {"start_day": "2027-03-01"}),
    "another event": ({"opened_on": "2027-01-04"}, {"closed_on": "2027-03-01"}),
    "a far smaller number": ({"views": 4_200_000}, {"stars": 4}),
    "a far larger number": ({"stars": 4}, {"views": 4_200_000}),
    "a like name in another object": ({"city": "Rome"}, {"to": {"city_code": "Bonn"}}),
    "like values in another object": ({"points": 42}, {"meta": {"balance": 77}}),
    "a like name for an unlike record": (
        {"ship": {"id": 1, "city": "Rome", "zip": 150}},
        {"ship_by": {"id": 2, "firm": "Post", "days": 3}},
    ),
    "an inner list, and new lists": (
        {"a": {"n": 1, "l": [9]}},
        {"a": {"n": 1, "x": [1], "y": [2]}},
    ),
    "two for one": ({"name": "Ann Lee", "full_name_x": "A B"}, {"full_name": "Bo Ek"}),
    "an empty list for a full one": ({"hits": [{"n": 1}]}, {"hits": {"items": []}}),
    "an empty list out of an envelope": ({"hits": {"items": [{"n": 1}]}}, {"hits": []}),
}


@pytest.mark.parametrize(("own", "fresh"), GUESSES.values(), ids=GUESSES)
def test_a_guess_leaves_the_recording_as_it_is(own, fresh):
    assert moved(own, fresh) == (own, ["a"])


DERIVED = {
    "a number gone, beside a new flag": ({"total": 12}, {"gift": True}, {}),
    "other spellings": (
        {"colour": "red", "flavour": "mint"},
        {"color": "blue", "flavor": "lime"},
        {"color": "red", "flavor": "mint"},
    ),
    "a word more, in camel case": (
        {"zip": "N1", "sumTotal": 4},
        {"zipCode": "E2", "total": 5},
        {"zipCode": "N1", "total": 4},
    ),
    "a larger count": ({"points": 42}, {"balance": 7700}, {"balance": 42}),
    "the nearest place in an envelope": (
        {"tags": ["a"]},
        {"tags": {"own": ["b"], "more": {"items": ["c"]}}},
        {"tags": {"own": ["a"]}},
    ),
    "the content of an envelope": (
        {"tags": ["a"]},
        {"tags": {"hints": ["b"], "items": ["c"]}},
        {"tags": {"items": ["a"]}},
    ),
    "only the values of the old type": (
        {"sizes": [1, None]},
        {"sizes": ["5", None]},
        {"sizes": ["1", None]},
    ),
    "only the numbers that are times": (
        {"ends_at": [EPOCH, -1]},
        {"ends_at": [EPOCH * 1000]},
        {"ends_at": [EPOCH * 1000, -1]},
    ),
    "only the dates": (
        {"days": ["25/03/2027", ""]},
        {"days": ["2027-03-01"]},
        {"days": ["2027-03-25", ""]},
    ),
    "only the dates in the old order": (
        {"days": ["25/03/2027", "", None]},
        {"days": ["03/14/2027"]},
        {"days": ["03/25/2027", "", None]},
    ),
    "only the values that were wrapped": (
        {"names": ["Ann Lee", None]},
        {"names": [{"value": "Bo Ek"}]},
        {"names": [{"value": "Ann Lee"}, None]},
    ),
}


@pytest.mark.parametrize(("own", "fresh", "expected"), DERIVED.values(), ids=DERIVED)
def test_what_can_be_derived_is_written(own, fresh, expected):
    assert moved(own, fresh) == (expected, [])


def test_a_pair_shows_the_others_where_in_an_envelope_their_value_belongs():
    recorded = [order(0, by="Ann Lee"), order(1, by="Bo Ek")]
    fresh = [order(0, by={"name": "Desk two", "display": "Ann Lee"})]

    assert refresh(calls(recorded), calls(fresh)).answers[1] == order(1, by={"display": "Bo Ek"})


def test_a_value_that_several_fields_held_is_no_sign_of_a_rename():
    recorded = [order(0, net=75, gross=75), order(1, net=60, gross=72)]
    fresh = [order(0, gross=75, due=75, tax=0)]

    assert refresh(calls(recorded), calls(fresh)).outcome == ([*fresh, recorded[1]], ["b"], ["b"])


def test_two_fields_never_move_to_one_place():
    recorded = [order(0, by="Ann Lee", owner="Bo Ek"), order(1, by="Cy Day", owner="Di Fox")]

    refreshed = refresh(calls(recorded), calls([order(0, owner_name="Ann Lee")]))

    assert refreshed.answers[1] == order(1, owner_name="Cy Day")


def test_a_new_tag_is_given_only_to_the_records_that_had_the_old_one():
    def paid(n, *kinds):
        return order(n, payments=[{"type": kind, "sum": 30 + k} for k, kind in enumerate(kinds)])

    recorded = [paid(0, "card"), paid(1, "card", "cash"), paid(2, "cash")]

    refreshed = refresh(calls(recorded), calls([paid(0, "plastic")]))

    assert refreshed.outcome == (
        [paid(0, "plastic"), paid(1, "plastic", "cash"), paid(2, "cash")],
        [],
        [],
    )


def test_of_two_tags_that_changed_neither_gets_the_others_successor():
    recorded = [order(n, type=kind) for n, kind in enumerate(["card", "bank", "card", "bank"])]
    fresh = [order(0, type="plastic"), order(1, type="wire")]

    refreshed = refresh(calls(recorded), calls(fresh))

    assert [answer["type"] for answer in refreshed.answers] == [
        "plastic",
        "wire",
        "plastic",
        "bank",
    ]
    assert refreshed.stale == ["d"]


def test_where_empty_became_null_no_other_value_does():
    def noted(*notes):
        return {"orders": [order(n, note=note) for n, note in enumerate(notes)]}

    fresh = Call("tool", {"n": 0}, noted(None, "Gift"), omitted=NotCaptured.VALUES)

    refreshed = refresh(calls([noted("", "Gift"), noted("", "Fragile")]), [fresh])

    assert refreshed.answers == [noted(None, "Gift"), noted("", "Fragile")]


def test_an_amount_that_may_be_in_the_new_unit_already_is_not_scaled_again():
    recorded = [order(0, total=12.5), order(1, total=1300)]

    refreshed = refresh(calls(recorded), calls(orders(1, total=1250)))

    assert [answer["total"] for answer in refreshed.answers] == [1250, 1300]
