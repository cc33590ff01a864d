"""Paths, fingerprints, waivers and the words of a finding."""

from datetime import date

import pytest

from mockdrift._core.calls.call import Failure
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Severity
from mockdrift._core.values.paths import parse, select
from mockdrift._core.verdict.waivers import Waiver
from tests.support.judging import calls, findings, order, orders, paired


def test_a_finding_gives_its_evidence_in_plain_words():
    [finding] = findings(calls(orders(12)), calls(orders(9, 50, without=["total"]), 50))

    assert finding.evidence == {
        "summary": "in 12 of 12 recordings, in 0 of 9 now",
        "before": "10.25",
        "setting": 'optional = ["$.total"]',
    }


def sides(recorded, fresh, first=0):
    [finding] = findings(calls(recorded), calls(fresh, first))
    return finding.evidence["before"], finding.evidence["after"]


def test_a_rename_shows_both_keys():
    fresh = order(without=["total"], amount=10.25)

    assert sides([order()], [fresh]) == ("total: 10.25", "amount: 10.25")


def test_the_example_is_of_a_record_that_shows_the_change():
    fresh = [order(0), order(1, total="11.25"), order(2, total="12.25")]

    assert sides(orders(3), fresh) == ("11.25", '"11.25"')
    assert sides([orders(3)], [fresh]) == ("11.25", '"11.25"')


def test_without_a_pair_another_calls_value_is_the_example():
    assert sides(orders(2), orders(3, 50, total="7.5"), 50) == ("10.25", 'like "7.5"')


def test_no_other_null_is_merely_like_null():
    assert sides(orders(9), orders(9, 50, total=None), 50) == ("10.25", "null")


def test_a_pair_shows_before_and_after():
    [retyped] = findings(calls([order()]), calls([order(total="10.25")]))
    [removed] = findings(calls([order()]), calls([order(without=["total"])]))

    assert (retyped.evidence["before"], retyped.evidence["after"]) == ("10.25", '"10.25"')
    assert removed.evidence["after"] == "(absent)"


def test_a_fingerprint_is_the_same_next_week():
    [this_week] = findings(calls(orders(3)), calls(orders(9, 50, total="1"), 50))
    [next_week] = findings(calls(orders(4)), calls(orders(2, 70, total="2"), 70))
    [other] = findings(calls(orders(3)), calls(orders(9, 50, lines="1"), 50))

    assert this_week.fingerprint == next_week.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("key", "path"), [("größe", "$.größe"), ("odd key", '$["odd key"]'), ('a"é', '$["a\\"é"]')]
)
def test_odd_keys_are_quoted_and_not_escaped(key, path):
    assert paired([{key: 1}], [{key: "1"}]) == [("type-changed", path, "breaking")]


@pytest.mark.parametrize(
    ("pattern", "silenced"),
    [
        *(("$.a[*].b-c", True), ("$.a", True), ("$.*.*['b-c']", True), ("$..['b-c']", True)),
        *(("$.b-c", False), ("$.a[*].b-c.d", False), ("$..d", False)),
    ],
)
def test_ignore_covers_a_place_and_all_below_it(pattern, silenced):
    found = paired([{"a": [{"b-c": 1}]}], [{"a": [{"b-c": "1"}]}], Policy(ignore=(parse(pattern),)))

    assert (found == []) is silenced


@pytest.mark.parametrize("text", ["a.b", "$.a[0]", "$.a[?@.b]", "$.", '$["a]'])
def test_what_is_not_a_path_of_ours_is_refused(text):
    with pytest.raises(ValueError, match=r"path starts|cannot read"):
        parse(text)


def test_descent_finds_a_key_at_any_depth():
    assert list(select({"n": 1, "a": [{"n": 2, "b": '{"n": 3}'}]}, parse("$..n"))) == [1, 2, 3]


@pytest.mark.parametrize(
    ("tool", "rule", "path", "waived"),
    [
        ("tool", None, "$", True),
        ("tool", "type-changed", "$.total", True),
        ("tool", "field-removed", "$", False),
        ("tool", None, "$.lines", False),
        ("other", None, "$", False),
    ],
)
def test_a_waived_finding_stays_and_fails_nothing(tool, rule, path, waived):
    waiver = Waiver(tool, "Agreed", date(2027, 3, 1), rule, parse(path))

    [finding] = findings(calls([order()]), calls([order(total="1")]), waivers=[waiver])

    assert finding.fails(Severity.BREAKING) is not waived


@pytest.mark.parametrize(("path", "fails"), [("$.n", True), ("$.sub.sub.n", True), ("$..n", False)])
def test_a_waiver_for_one_level_of_a_tree_excuses_no_other(path, fails):
    def tree(n):
        return calls([{"id": 1, "n": n, "sub": {"id": 2, "n": n, "sub": {"id": 3, "n": n}}}])

    waiver = Waiver("tool", "Agreed", date(2027, 3, 1), path=parse(path))

    [finding] = findings(tree(7), tree("7"), waivers=[waiver])

    assert (finding.path, finding.fails(Severity.BREAKING)) == ("$..n", fails)


def test_a_finding_shows_nothing_of_a_redacted_place():
    policy = Policy(redact=(parse("$.name"),))

    [finding] = findings(calls([order(name="lovelace")]), calls([order(name="LOVELACE")]), policy)

    assert "lovelace" not in repr(finding).lower()


@pytest.mark.parametrize(
    ("answer", "policy", "private"),
    [
        (Failure("No mailbox ada@example.org"), Policy(), "ada@"),
        ({"ok": False, "to": "zoe@müller.example"}, Policy(), "zoe@"),
        ({"ok": False, "who": "Zoë King"}, Policy(redact=(parse("$.who"),)), "King"),
        (
            Failure("http_409", "Ada King is barred", {"who": "Ada King"}),
            Policy(redact=(parse("$..who"),)),
            "King",
        ),
        (
            order() | {"ada@example.org": 1},
            Policy(
                schema={"properties": dict.fromkeys(order(), True), "additionalProperties": False}
            ),
            "ada@",
        ),
    ],
    ids=["error type", "address", "redact path", "message", "key"],
)
def test_a_finding_quotes_nothing_private_of_a_fresh_answer(answer, policy, private):
    [finding] = findings(calls([order()]), calls([answer]), policy)

    assert private not in repr(finding)


def test_a_key_that_a_schema_allows_by_pattern_is_not_blamed():
    policy = Policy(schema={"patternProperties": {"^x-": True}, "additionalProperties": False})

    assert paired([{"x-a": 1}], [{"x-a": 1, "b": 2}], policy) == [
        ("schema-violated", "$.b", "breaking")
    ]


def test_what_a_false_schema_forbids_is_said_in_words():
    policy = Policy(schema={"properties": {"debug": False}})

    [finding] = findings(calls([{"debug": 1}]), calls([{"debug": 1}]), policy)

    assert (finding.rule, "not allowed" in finding.message) == ("schema-violated", True)
