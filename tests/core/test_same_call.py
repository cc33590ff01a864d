"""The same call to the same system, compared with its own recording."""

from base64 import b64encode

import pytest

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.policy import Policy
from mockdrift._core.values.paths import parse
from tests.support.judging import alarms, calls, findings, order, orders, paired


def gone(*keys, severity="breaking"):
    return [("field-removed", f"$.{key}", severity) for key in keys]


def created(n, **fields):
    """Nothing but the currency is as it was the last time."""
    stamp = f"2027-01-0{n}T06:00:00Z"
    return {"id": f"in_{n}x7", "number": n * 37, "at": stamp, "currency": "eur", **fields}


def test_fresh_ids_times_and_counters_explain_nothing():
    assert paired([created(1, tax="vat")], [created(2)]) == gone("tax")


def test_on_another_system_an_id_may_name_another_record():
    elsewhere = Policy(on_another_system=True)

    assert gone("tax")[0] not in paired([created(1, tax="vat")], [created(2)], elsewhere)
    assert paired([order(tax="vat")], [order()], elsewhere) == gone("tax")


@pytest.mark.parametrize("new", [{}, {"billing": {"mode": "flexible"}, "livemode": True}])
def test_keys_that_vanish_together_are_all_gone_even_if_they_were_empty(new):
    before = created(1, credits=0, labels=[], memo="", parent=None)

    assert paired([before], [created(2, **new)]) == gone("credits", "labels", "memo", "parent")


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({"Code": 16, "Name": "running"}, {"Code": 80, "Name": "stopped"}, []),
        ({"Code": 16, "Name": "running"}, {"Code": 16, "Name": "running"}, gone("Address")),
    ],
)
def test_a_state_inside_an_object_explains_a_loss(before, now, expected):
    found = paired([order(State=before, Address="10.0.0.7")], [order(State=now)])

    assert [finding for finding in found if finding[2] == "breaking"] == expected


def test_a_list_that_holds_other_records_explains_a_loss():
    before = [orders(2, isbn="978-3")]

    assert paired(before, [orders(2)]) == [("field-removed", "$[*].isbn", "breaking")]
    assert "breaking" not in {severity for *_, severity in paired(before, [orders(2, 50)])}


@pytest.mark.parametrize(
    ("says", "expected"),
    [({"has_more": True}, gone("next_cursor")), ({"total": 90}, gone("next_cursor")), ({}, [])],
)
def test_a_paging_key_is_gone_if_the_answer_says_that_there_is_more(says, expected):
    page = {"items": orders(2), **says}

    assert paired([page | {"next_cursor": "c2Vjb25k"}], [page]) == expected


def test_copies_of_one_answer_count_once():
    other = Call("tool", {"n": 50}, order(50, without=["total"]))

    assert alarms(findings(calls([order()]), [other] * 30)) == gone("total", severity="warning")


def test_an_optional_field_may_be_absent_and_is_judged_when_it_is_there():
    policy, wet = Policy(optional=(parse("$.rain"),)), [order(rain={"mm": 1.5})]

    assert paired(wet, [order()]) == gone("rain")
    assert paired(wet, [order()], policy) == []
    assert paired(wet, [order(rain={"mm": "1.5"})], policy) == [
        ("type-changed", "$.rain.mm", "breaking")
    ]


@pytest.mark.parametrize("value", [None, False, True])
def test_a_shared_null_or_boolean_is_no_reason_for_a_rename(value):
    [finding, _] = findings(calls([order(legacy=value)]), calls([order(audited=value)]))

    assert (finding.rule, finding.message) == (
        "field-removed",
        "is gone, and audited is new beside it",
    )


def test_text_that_became_a_tree_is_not_wrapped_at_its_tag():
    tree = {"type": "doc", "version": 1, "content": [{"type": "paragraph"}]}

    assert paired([order(v="Fix the door")], [order(v=tree)]) == [
        ("type-changed", "$.v", "breaking")
    ]


@pytest.mark.parametrize(
    ("before", "now", "message"),
    [
        ("Hello, world?", b64encode(b"Hello, world?").decode(), "is now in base64"),
        ("Fish & chips", "Fish &amp; chips", "is now escaped"),
        ("a/b c", "a%2Fb%20c", "is now escaped"),
        ("G7x2", "folders/G7x2", 'gained the prefix "folders/"'),
        ("/img/7.png", "https://cdn.test/img/7.png", 'gained the prefix "https://cdn.test"'),
        ("urn:book:7a", "7a", 'lost the prefix "urn:book:"'),
    ],
)
def test_a_value_that_was_rewritten_is_breaking(before, now, message):
    [finding] = findings(calls([order(v=before)]), calls([order(v=now)]))

    assert (finding.rule, finding.severity, finding.message) == (
        "value-rewritten",
        "breaking",
        message,
    )


def test_another_notation_is_a_warning():
    found = paired([order(v="2027-01-04T06:00:00Z")], [order(v="2027-01-04T06:00:00.000+00:00")])

    assert found == [("value-rewritten", "$.v", "warning")]


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("economy", "basic_economy"),
        ("Ada", "Dear Ada"),
        ("1.5", "15"),
        ("-5", "5"),
        ("1.2.34", "1.23.4"),
    ],
)
def test_a_like_value_is_not_always_a_rewritten_one(before, now):
    assert paired([order(v=before)], [order(v=now)]) == []


def test_neighbours_that_swapped_are_breaking_and_small_counts_are_not():
    assert paired([order(lat=52.5, lon=13.4)], [order(lat=13.4, lon=52.5)]) == [
        ("value-rewritten", "$.lat", "breaking")
    ]
    assert paired([order(open=2, closed=1)], [order(open=1, closed=2)]) == []


def test_a_text_that_is_emptied_in_every_record_is_a_warning():
    before = orders(2, v="Oak, oiled")

    assert paired(before[:1], orders(1, v="")) == [("became-empty", "$.v", "warning")]
    assert paired(before, [order(0, v=""), before[1]]) == []


TABLE = "NAME    READY   STATUS\nweb-1   1/1     Running\ndb-1    1/1     Running"
FEED = '<feed xmlns="urn:feed:1"><title>Oak</title></feed>'
PAGE = "# Result\nOpened the shop\n\n## Snapshot\n```yaml\n- button: Buy\n```"


@pytest.mark.parametrize(
    ("before", "changed", "harmless"),
    [
        (TABLE, ("STATUS", "PHASE "), ("Running", "Pending")),
        ("sku,name,price\n7,Oak,12\n8,Elm,14", (",", ";"), ("Oak", "Ash")),
        (FEED, ("feed:1", "feed:2"), ("Oak", "Ash")),
        (PAGE, ("```yaml\n- button: Buy\n```", "- [Snapshot](page.yml)"), ("Buy", "Pay")),
    ],
)
def test_text_has_structure_too(before, changed, harmless):
    assert paired([before], [before.replace(*changed)]) == [("layout-changed", "$", "breaking")]
    assert paired([before], [before.replace(*harmless)]) == []


def test_a_search_that_now_finds_nothing_is_not_current():
    found = paired(["shop.py:3: def total():"], ["No matches found"])

    assert found == [("record-missing", "$", "warning")]


def refused(code, message="No"):
    return Failure("http_400", message, {"error": {"code": code, "message": message}})


def test_a_call_that_fails_with_another_code_is_breaking_and_with_other_words_is_not():
    assert paired([refused(1104)], [refused(2207)]) == [
        ("error-changed", "$.error.type", "breaking")
    ]
    assert paired([refused(1104)], [refused(1104, "Not allowed")]) == []


def test_a_refused_call_that_succeeds_is_breaking_although_the_other_calls_have_fresh_ids():
    found = paired([created(1), refused(1104)], [created(2), created(3)])

    assert found == [("now-succeeds", "$", "breaking")]


def test_the_one_new_list_of_like_records_is_the_successor_whatever_its_values():
    found = paired([{"items": orders(2)}], [{"events": orders(3, 50)}])

    assert found == [("field-renamed", "$.items", "breaking")]
