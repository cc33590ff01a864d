"""Which parts of a pair are the same record."""

import pytest

from mockdrift._core.values.record_match import match_records
from tests.support.judging import calls, findings, order, orders, paired


def differing(old, new):
    return match_records({"a": "x", **old}, {"a": "x", **new}).differing()


def test_a_counter_that_moved_on_and_one_item_of_many_count_for_less_than_another_id():
    another_id = differing({"id": 100}, {"id": 101})

    assert 0 < differing({"n": 100}, {"n": 101}) < another_id
    assert 0 < differing({"v": [*"wxyz"]}, {"v": [*"wxyq"]}) < another_id


def test_flags_and_zeros_agree_by_accident():
    same = {"flag": True, "zero": 0}

    assert differing({"b": "y", **same}, {"b": "z", **same}) == differing({"b": "y"}, {"b": "z"})


def test_a_value_in_another_form_and_a_new_field_are_no_difference():
    assert differing({"b": 1}, {"b": "1", "c": 2}) == 0


@pytest.mark.parametrize(("changed", "expected"), [(2, False), (3, True)])
def test_another_record_differs_in_most_values_and_in_more_than_two(changed, expected):
    old = {"id": 1} | dict.fromkeys("abc"[:changed], "x")
    new = {"id": 1} | dict.fromkeys("abc"[:changed], "y")

    assert match_records(old, new).is_of_another_record() is expected


def test_list_items_are_paired_by_their_values_and_not_by_their_position():
    cents = [item | {"total": round(item["total"] * 100)} for item in orders(3)]

    [finding] = findings(calls([orders(3)]), calls([cents[::-1]]))

    assert (finding.severity, finding.message) == (
        "breaking",
        "was in one unit, is now 100 times larger",
    )


def test_an_item_that_left_a_list_takes_its_optional_field_with_it():
    assert paired([[*orders(30), order(40, note="Gift")]], [[*orders(30), order(90)]]) == []


def test_the_values_of_a_map_are_paired_by_key():
    before, now = {"1041": 12.5, "2210": 3.25}, {"2210": 325, "1041": 1250}

    assert paired([order(by=before)], [order(by=now)]) == [("unit-changed", "$.by.*", "breaking")]


def test_scalars_in_a_list_are_paired_by_position():
    assert paired([order(v=[12.5, 3.25])], [order(v=[1250, 325])]) == [
        ("unit-changed", "$.v[*]", "breaking")
    ]
