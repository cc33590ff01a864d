"""What production shows and no recording does, and the fewest runs that close it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.coverage.closing import Candidates
from mockdrift._core.coverage.gaps import GapCounts, RecordedFeatures
from mockdrift._core.coverage.report import coverage_of
from mockdrift._core.values.paths import parse

CARD, BANK = {"type": "card", "last4": "4242"}, {"type": "bank", "iban": "DE02"}
ORDER = {"id": 1, "status": "shipped", "carrier": "DHL", "lines": [{"sku": "a"}], "paid": CARD}
MISSING = Call("order", {}, error=Failure("http_404"))
DEFAULT = Policy()


def calls_of(answers):
    return [a if isinstance(a, Call) else Call("order", {}, a) for a in answers]


def measure(recorded, *batches, policy=DEFAULT):
    total, held = GapCounts(), RecordedFeatures(calls_of(recorded), policy)
    for batch in batches:
        (counts := GapCounts()).add(calls_of(batch), held)
        total.merge(counts)
    return coverage_of({"order": total}, Redactor())


def gaps(*args, **more):
    return [(g.kind, g.path, g.value, g.calls) for g in measure(*args, **more).gaps]


def without(key):
    return {name: value for name, value in ORDER.items() if name != key}


@pytest.mark.parametrize(
    ("traced", "gap"),
    [
        (ORDER | {"carrier": None}, ("null", "$.carrier", None)),
        (None, ("null", "$", None)),
        (without("lines"), ("absent", "$.lines", None)),
        (ORDER | {"lines": [{}, {"sku": "b"}, {}]}, ("absent", "$.lines[*].sku", None)),
        (ORDER | {"lines": []}, ("empty", "$.lines", None)),
        (ORDER | {"paid": BANK}, ("variant", "$.paid", "bank")),
        (json.dumps(ORDER | {"carrier": None}), ("null", "$.carrier", None)),
        (ORDER | {"by_id": {"1001": None, "1002": None}}, ("null", "$.by_id.*", None)),
        (MISSING, ("error", "$", "http_404")),
        ({"error": "No such order"}, ("error", "$", "error in a result")),
    ],
)
def test_a_gap_counts_once_per_call_until_a_scenario_holds_it(traced, gap):
    assert gaps([ORDER], [traced, ORDER], [traced]) == [(*gap, 2)]
    assert gaps([ORDER, traced], [traced, ORDER]) == []


def test_a_tool_with_no_scenario_is_one_gap_and_so_is_one_that_only_failed():
    assert gaps([], [None, ORDER, MISSING]) == [("tool", "$", None, 3)]
    assert gaps([MISSING], [None, ORDER, MISSING]) == [("tool", "$", "success", 2)]


def test_other_values_outages_and_untyped_errors_are_no_gaps():
    outage = Call("order", {}, error=Failure("http_503"))
    untyped = Call("order", {}, error=Failure("ToolError"), omitted=NotCaptured.ERROR_DETAIL)
    other = ORDER | {"id": 2, "status": "lost", "note": "new"}

    found = measure([ORDER, MISSING], [other, outage, untyped])

    assert (found.gaps, found.calls, found.covered, found.outages) == ([], 2, 2, 1)


def test_a_call_with_two_gaps_is_uncovered_once():
    found = measure([ORDER], [ORDER | {"carrier": None, "lines": []}, ORDER, ORDER, None])
    assert (len(found.gaps), found.percent(found.covered)) == (3, 50.0)


@pytest.mark.parametrize(
    ("key", "path", "traced"),
    [
        ("ignore", "$.carrier", without("carrier")),
        ("ignore", "$.lines", ORDER | {"lines": [None]}),
        ("maps", "$.paid", ORDER | {"paid": {"other": "1"}}),
        ("redact", "$.paid.type", ORDER | {"paid": CARD | {"type": "debt"}}),
    ],
)
def test_the_settings_say_what_is_data(key, path, traced):
    assert gaps([ORDER], [traced], policy=Policy(**{key: (parse(path),)})) == []


def test_keys_and_tags_that_turn_out_to_be_data_are_no_gaps_however_the_calls_are_divided():
    words = [f"{a}{b}" for a in "abcdefghij" for b in "abcdefghij"]
    traced = [{"type": word, "scores": {word: 1}} for word in words]
    recorded = [{"type": "aa", "scores": {"zz": 1}}]

    for batches in ([traced], [[one] for one in traced]):
        found = measure(recorded, *batches)
        assert (found.gaps, found.covered) == ([], 100)


def choose(recorded, runs, limit=50):
    candidates = Candidates({"order": calls_of(recorded)}, lambda _: DEFAULT)
    for number, run in enumerate(runs):
        candidates.add(calls_of(run), number)
    return candidates.choose(limit)


def test_the_fewest_runs_are_chosen_and_the_largest_gap_first():
    null, empty = ORDER | {"carrier": None}, ORDER | {"lines": []}
    runs = [[ORDER], [null], [empty], [null, empty], [MISSING, ORDER], *[[MISSING]] * 3]

    assert [run for run, _ in choose([ORDER], runs).closing] == [5, 3]
    assert len(choose([ORDER], runs, limit=1).left) == 2


def test_a_field_that_no_result_has_is_left_to_the_check():
    choice = choose([ORDER], [[without("carrier") | {"lines": []}]] * 5)
    assert (choice.closing, len(choice.drifting)) == ([], 1)


RESULTS = st.recursive(
    st.sampled_from([None, 1, CARD, BANK]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(
    st.lists(RESULTS, max_size=2), st.lists(st.lists(RESULTS, min_size=1, max_size=2), max_size=2)
)
def test_the_chosen_runs_close_every_gap_and_none_can_be_spared(recorded, runs):
    chosen = [runs[number] for number, _ in choose(recorded, runs).closing]

    assert gaps([*recorded, *(result for run in chosen for result in run)], *runs) == []
    for spared in chosen:
        rest = [result for run in chosen if run is not spared for result in run]
        assert gaps([*recorded, *rest], *runs) != []


def test_a_key_that_a_struct_lacks_is_a_gap_unless_its_null_is_recorded():
    traced = [Call("order", {}, without(k), omitted=NotCaptured.NULLS) for k in ("carrier", "id")]

    coverage = measure([ORDER, ORDER | {"carrier": None}], traced)

    assert [(gap.kind, gap.path) for gap in coverage.gaps] == [("absent", "$.id")]
    assert coverage.covered == 1
