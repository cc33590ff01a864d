"""Drift on thin evidence, in a corner or behind something else, is still found."""

import json
from base64 import urlsafe_b64encode

import pytest

from mockdrift._core.calls.call import Description, Failure
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.rules.declared import declared_changes
from mockdrift._core.values.paths import parse, render
from mockdrift._core.verdict.findings import concerns
from tests.support.judging import (
    DEFAULT,
    alarms,
    calls,
    evidence,
    findings,
    order,
    orders,
    paired,
    unpaired,
)

SAME_ARGS = Policy(same_args_only=True)
UUID = "3f2b8c1e-7a4d-4e9b-9c55-1d2e3f4a5b6c"


def breaking(rule, path="$.v"):
    return [(rule, path, "breaking")]


def warning(rule, path="$.v"):
    return [(rule, path, "warning")]


def holding(values, first=0):
    return [order(n, v=value) for n, value in enumerate(values, first)]


def refused(**body):
    return Failure("http_400", "No", body)


OTHER_CALLS = {
    "a name became a UUID": (["ada"] * 3, [UUID] * 9, breaking("format-changed")),
    "prose became a page": (
        ["Oak, oiled"] * 3,
        ["<html>Oak</html>"] * 9,
        breaking("format-changed"),
    ),
    "the month comes first": (["25/03/2027"], ["03/14/2027"], breaking("format-changed")),
    "ids in another style": (["a7x2"] * 5, ["ord_7x2"] * 20, breaking("format-changed")),
    "an enum in a new style": (["in_transit"], ["IN-TRANSIT"] * 3, breaking("enum-respelled")),
    "half of an enum seen again": (
        ["in_transit", "on_hold"],
        ["IN-TRANSIT", "AT-HUB"] * 3,
        breaking("enum-respelled"),
    ),
    "other words in a new case": (["open"] * 2, ["PAID", "SENT"] * 2, breaking("enum-respelled")),
    "cents became dollars": ([1250] * 3, [13.75] * 9, warning("unit-changed")),
    "dollars became cents": ([12.5] * 5, [1375] * 20, warning("unit-changed")),
    "other labels": (
        ["Name: Ada\nCity: Oslo"] * 2,
        ["Who: Bo\nTown: Rome"] * 5,
        breaking("layout-changed"),
    ),
    "a heading gone from all": (
        ["# Result\nOpened\n\n## Snapshot\n- button"] * 2,
        ["# Result\nClosed\n\n## Page\n- link"] * 9,
        breaking("layout-changed"),
    ),
    "neither of two types": ([1, "a b"] * 3, [[1]] * 30, breaking("type-changed")),
    "a second type in half": ([1] * 20, [1, [1]] * 20, breaking("type-changed")),
    "a list became a page": ([[1]], [{"items": [2]}], breaking("wrapped")),
}


@pytest.mark.parametrize(("before", "now", "expected"), OTHER_CALLS.values(), ids=OTHER_CALLS)
def test_in_calls_with_other_arguments(before, now, expected):
    assert unpaired(holding(before), holding(now, 50)) == expected


SAME_CALLS = {
    "two digits, scaled": ([12], [1200], breaking("unit-changed")),
    "two values, nearly scaled": ([12.5, 30], [1300, 2900], warning("unit-changed")),
    "base64 for URLs": (
        ["Why??? >>>"],
        [urlsafe_b64encode(b"Why??? >>>").decode()],
        breaking("value-rewritten"),
    ),
    "most values rewritten": (
        ["G7x2", "H8y3", "J9z4"],
        ["files/G7x2", "files/H8y3", "K1a5"],
        breaking("value-rewritten"),
    ),
    "one of two types restated": ([12, "n/a"] * 20, ["12", "n/a"] * 20, breaking("type-changed")),
    "the other of the two": (["12", 5], [12, 5], breaking("type-changed")),
    "JSON text parsed in one record of many": (
        ['{"a": 1}'] * 9,
        [{"a": 1}] + ['{"a": 1}'] * 8,
        breaking("type-changed"),
    ),
    "emptied, beside one that was empty": (["Oak", None], ["", None], warning("became-empty")),
}


@pytest.mark.parametrize(("before", "now", "expected"), SAME_CALLS.values(), ids=SAME_CALLS)
def test_in_the_same_calls(before, now, expected):
    assert paired(holding(before), holding(now)) == expected


def test_neighbours_swapped_although_one_record_has_them_equal():
    before = [order(0, lat=52.5, lon=13.4), order(1, lat=7.5, lon=7.5)]
    now = [order(0, lat=13.4, lon=52.5), before[1]]

    assert paired(before, now) == breaking("value-rewritten", "$.lat")


@pytest.mark.parametrize(
    ("lost", "count"), [("Gift", 1), ([], 0)], ids=["no list", "a list that was empty"]
)
def test_a_count_of_zero_explains_only_the_loss_of_a_list_that_it_counted(lost, count):
    found = paired([order(v=lost, count=count)], [order(count=0)])

    assert found == breaking("field-removed")


def test_a_field_that_all_variants_had_is_gone_from_other_variants():
    before = orders(5, type="book", v=1) + orders(5, 5, type="film", v=1)

    assert unpaired(before, orders(30, 50, type="game")) == breaking("field-removed")


def test_the_same_record_shows_what_its_variant_lost():
    film = order(1, type="film")

    found = paired([order(type="book", v="978-3"), film], [order(type="book"), film])

    assert found == breaking("field-removed")


def test_a_whole_list_of_other_records_says_more_than_one():
    def severities(size):
        return [found[2] for found in paired([orders(size, v=1)], [orders(size, 50)])]

    assert (severities(3), severities(4)) == (["warning"], ["breaking"])


@pytest.mark.parametrize(
    ("before", "now", "policy"),
    [
        ({"2027-01-04": 12.5}, {"2027-01-04": 1250}, DEFAULT),
        ({"oslo": 12.5}, {"oslo": 1250}, Policy(maps=(parse("$.v"),))),
        (
            {"oslo": 12.5, "rome": 7.5, "bonn": 3.5},
            {"oslo": 1250, "linz": 900, "gent": 400},
            DEFAULT,
        ),
    ],
    ids=["dates as keys", "a declared map", "names that come and go"],
)
def test_the_values_of_a_map_are_paired_by_key(before, now, policy):
    assert paired(holding([before]), holding([now]), policy) == breaking("unit-changed", "$.v.*")


def test_a_record_of_numbers_that_keeps_half_its_keys_is_no_map():
    kept = {"net": 90, "tax": 18, "fee": 4}

    found = paired([kept | {"tip": 5, "due": 117}], [kept | {"rate": 20}])

    assert found == breaking("field-removed", "$.due") + breaking("field-removed", "$.tip")


def test_a_models_reply_may_hold_any_text_but_no_other_type():
    before = orders(20, role="assistant", content="Oslo")
    now = orders(20, 50, role="assistant", content="Rome")
    now += orders(20, 70, role="assistant", content=[{"text": "Rome"}])

    assert unpaired(before, now) == breaking("type-changed", "$.content")


@pytest.mark.parametrize(
    ("key", "was", "now"),
    [
        ("value", {"unit": "Kg 1"}, {}),
        ("v", {"name": "Oak 1"}, {}),
        ("v", {"unit": 1}, {"type": "box"}),
    ],
    ids=["a value with no name", "a name with no value", "a tag that only one side has"],
)
def test_what_only_looks_like_another_kind_of_record_excuses_nothing(key, was, now):
    def severities(key, was, now):
        before = [was | {key: "2027-01-04"}] * 2
        runs = (unpaired(before, [was | now | {key: "ada@shop.test"}] * n) for n in range(1, 30, 3))
        return [[severity for *_, severity in found] for found in runs]

    assert severities(key, was, now) == severities("v", {"unit": 1}, {})


def test_the_entries_of_a_map_count_for_the_results_that_hold_them():
    def days(**fields):
        return {f"2027-01-0{day}": order(day, **fields) for day in range(1, 9)}

    assert unpaired([days(v=1)] * 5, [days()] * 9) == breaking("field-removed", "$.*.v")


def test_a_field_that_only_some_results_have_is_no_heir():
    now = orders(20, 50, v_total=2) + orders(20, 70)

    assert unpaired(orders(5, v=1), now) == breaking("field-removed")


def test_an_error_that_says_nothing_hides_no_other():
    found = paired(orders(3), [Failure("http_418"), Failure("http_422"), order(2)])

    assert found == breaking("arguments-rejected", "$")


def test_a_tool_is_gone_although_a_recorded_error_is_as_it_was():
    recorded = calls([Failure("http_410"), order()])
    fresh = [recorded[0], *calls([Failure("http_410")] * 9, 50)]

    assert alarms(findings(recorded, fresh)) == breaking("tool-gone", "$")


@pytest.mark.parametrize(
    ("was", "now", "rule"),
    [(order(), Failure("KeyError"), "now-fails"), (refused(), order(), "now-succeeds")],
    ids=["fails", "succeeds"],
)
def test_a_value_that_moved_in_each_other_call_does_not_make_it_another_system(was, now, rule):
    found = paired([was, *orders(3, 1, step="open")], [now, *orders(3, 1, step="paid")])

    assert found == breaking(rule, "$")


def test_a_404_in_another_form_than_the_tools_own_is_the_routers():
    own, routers = Failure("http_404", "No"), Failure("http_404", "No", [404])

    assert breaking("tool-gone", "$")[0] in paired([order(), own], [routers, routers])


def test_an_errors_wording_hides_no_change_in_its_shape():
    found = paired([refused(at="2027-01-04", code=4)], [refused(at="04.01.2027", code="4")])

    assert found == breaking("type-changed", "$.error.body.code")


SAME_ARGS_ONLY = {
    "a failure": (order(), Failure("http_422"), breaking("arguments-rejected", "$")),
    "a format": (order(v="2027-01-24"), order(v="24.01.2027"), breaking("format-changed")),
    "a null key": (order(v=None), order(), breaking("field-removed")),
    "a type in another row": (
        order(0, note="Gift", v=1),
        order(1, note=None, v="1"),
        breaking("type-changed"),
    ),
}


@pytest.mark.parametrize(("was", "now", "expected"), SAME_ARGS_ONLY.values(), ids=SAME_ARGS_ONLY)
def test_where_only_the_same_arguments_count(was, now, expected):
    assert paired([was], [now], SAME_ARGS) == expected


def test_where_only_the_same_arguments_count_a_change_concerns_only_its_call():
    [finding] = findings(calls(holding([1, 2])), calls(holding(["1", 2])), SAME_ARGS)

    assert finding.scenarios == ("0",)


@pytest.mark.parametrize("now", [Failure("http_404"), order()], ids=["as at first", "as later"])
def test_a_call_with_several_recordings_is_held_against_its_like(now):
    recorded = [*calls([Failure("http_404")]), *calls([order()])]

    assert alarms(findings(recorded, calls([now]))) == []


WHO_HOLDS_IT = {
    "null": (["Oak"] * 5 + [None], [None] * 200, 5),
    "emptied": (["Oak, oiled", ""], ["", ""], 1),
    "scaled": ([12.5, 0], [1250, 0], 1),
    "rewritten": (["G7x2", ""], ["files/G7x2", ""], 1),
    "other labels": (["Name: Ada\nCity: Oslo", ""], ["Who: Ada\nTown: Oslo", ""], 1),
    "other words": (["red", "blue", None], ["rot", "blau", None], 2),
}


@pytest.mark.parametrize(("before", "now", "count"), WHO_HOLDS_IT.values(), ids=WHO_HOLDS_IT)
def test_only_the_scenarios_that_hold_a_change_are_named(before, now, count):
    [finding] = findings(calls(holding(before)), calls(holding(now)))

    assert finding.scenarios == tuple(map(str, range(count)))


def test_a_tool_that_is_not_listed_makes_its_errors_stale_too():
    recorded = calls([order(), refused()])

    [change] = declared_changes(recorded, Description(exists=False), DEFAULT)

    assert [concerns(change, call, DEFAULT) for call in recorded] == [True, True]


def test_a_change_in_a_few_results_is_kept_for_their_order_to_decide():
    recorded, fresh = calls(orders(1, v=1)), orders(20, 50, v=1) + orders(5, 80)

    judgement = judge(recorded, evidence(recorded, calls(fresh, 50)), DEFAULT)

    assert judgement.changes == []
    assert [(c.rule.id, render(c.path), c.remains) for c in judgement.mixtures] == [
        ("field-optional", "$.v", 0.8)
    ]


def is_conclusive(before, now, first=0, policy=DEFAULT):
    recorded = calls([before])
    seen = evidence(recorded, calls([now], first), policy)
    return judge(recorded, seen, policy).inconclusive is None


@pytest.mark.parametrize(
    ("answer", "policy"), [(order(), SAME_ARGS), (refused(), DEFAULT)], ids=["same-args", "errors"]
)
def test_where_only_the_same_call_can_tell_another_verifies_nothing(answer, policy):
    assert [is_conclusive(answer, answer, first, policy) for first in (0, 50)] == [True, False]


def page(rows, depth=0, **beside):
    return {"data": page(rows, depth - 1, **beside)} if depth else {"rows": rows, **beside}


EMPTY = {
    "a list of words": (["a"], [], False),
    "a text": ("Order 100 has shipped", "", False),
    "as much seen as unseen": (page([{"a": 1, "b": 2}], n=1, of=1), page([], n=0, of=0), False),
    "more seen than unseen": (page(["a"], n=1, of=1), page([], n=0, of=0), True),
    "beside a list that is full": (page(["a"], tags=["b"]), page([], tags=["b"]), False),
    "beside a field of another type": (page(["a"], n=1), page([], n="0"), False),
    "two keys down": (page(orders(1), 2), page([], 2), False),
    "in JSON text": (json.dumps(page(orders(1))), json.dumps(page([])), False),
    "full, in JSON text": (json.dumps(page(orders(1))), json.dumps(page(orders(2))), True),
    "only a field's text": (order(v="Oak, oiled"), order(v=""), True),
}


@pytest.mark.parametrize(("before", "now", "expected"), EMPTY.values(), ids=EMPTY)
def test_a_result_that_is_mostly_empty_verifies_nothing(before, now, expected):
    assert is_conclusive(before, now, 50) is expected
