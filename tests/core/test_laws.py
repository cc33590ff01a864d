"""What holds for any results at all."""

import json
import re
from functools import reduce

from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mockdrift._core.calls.call import Failure
from mockdrift._core.calls.outcomes import OUTAGE, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.contracts.contract import Contract, Traced, find_breaches, learn
from mockdrift._core.evidence.collecting import Evidence, collect_evidence
from mockdrift._core.evidence.counting import shape_of
from mockdrift._core.evidence.shapes import MAX_FIELDS, MAX_VARIANTS, MAX_WORDS, Shape
from mockdrift._core.values.paths import Each, parse, render
from mockdrift._core.values.string_formats import FORMATS
from tests.support.judging import DEFAULT, calls, findings
from tests.support.strategies import RESULTS


@given(RESULTS, RESULTS)
def test_a_contract_is_a_schema_that_accepts_all_that_it_learnt_from(recorded, traced):
    learnt = Traced().plus(collect_evidence(calls(traced), DEFAULT).shapes, DEFAULT)
    contract = learn("tool", calls(recorded), learnt, DEFAULT)
    traced = [call.result for call in calls(traced) if outcome_of(call, DEFAULT) != OUTAGE]

    Draft202012Validator.check_schema(contract.document)
    assert all(map(Draft202012Validator(contract.document).is_valid, recorded + traced))
    assert list(find_breaches(contract, calls(recorded + traced), DEFAULT)) == []


@given(RESULTS, RESULTS)
def test_a_contract_has_the_same_bytes_in_any_order_and_after_a_round_trip(recorded, traced):
    shapes = collect_evidence(calls(traced), DEFAULT).shapes
    first = json.dumps(
        learn("t", calls(recorded), Traced().plus(shapes, DEFAULT), DEFAULT).document
    )
    kept = Contract.from_json(json.loads(first)).traced.plus(shapes, DEFAULT)

    assert json.dumps(learn("t", calls(recorded)[::-1], kept, DEFAULT).document) == first


@given(RESULTS, st.randoms(use_true_random=False))
def test_evidence_merges_to_the_same_thing_in_any_order(results, random):
    timed = [call._replace(args={}, at=n // 2) for n, call in enumerate(calls(results))]
    parts = [collect_evidence([call], DEFAULT, ["{}"]) for call in timed]
    random.shuffle(parts)

    assert reduce(Evidence.merge, parts, Evidence()) == collect_evidence(timed, DEFAULT, ["{}"])


def test_shapes_merge_to_the_same_thing_past_their_bounds():
    def word(n):
        return "".join(chr(ord("a") + int(digit)) for digit in str(n))

    results = [
        {"keys": {word(n): n}, "tagged": {"type": word(n), "n": n}, "word": word(n)}
        for n in range(max(MAX_FIELDS, MAX_VARIANTS, MAX_WORDS) + 2)
    ]
    whole = shape_of(results)
    fields = whole.record.fields

    assert reduce(Shape.merge, (shape_of([r]) for r in reversed(results)), Shape()) == whole
    assert fields["keys"].record.fields == {}
    assert list(fields["tagged"].variants) == [None]
    assert fields["word"].words is None


@given(RESULTS, st.booleans())
def test_a_tool_judged_against_itself_has_no_finding(results, same_arguments):
    recorded = [call._replace(args={}) if same_arguments else call for call in calls(results)]

    assert findings(recorded, recorded) == []


@given(RESULTS, RESULTS, st.sampled_from([0, 50]))
def test_a_findings_path_pasted_into_ignore_silences_it(before, now, first):
    for finding in findings(calls(before), calls(now, first)):
        policy = Policy(ignore=(parse(finding.path),))

        remaining = findings(calls(before), calls(now, first), policy)

        assert finding.fingerprint not in [other.fingerprint for other in remaining]


@given(st.lists(st.text() | st.sampled_from([Each.ITEM, Each.VALUE]), max_size=4).map(tuple))
def test_a_path_reads_back_as_it_was_written(path):
    assert parse(render(path)) == path


def test_evidence_of_errors_outages_and_violations_merges_too():
    policy = Policy(schema={"type": "string"})
    answers = [1, 2, "Error: timed out", "Error: timed out", Failure("http_409"), Failure("E")]
    timed = [call._replace(args={}, at=min(n, 1)) for n, call in enumerate(calls(answers))]
    whole = collect_evidence(timed, policy, ["{}"])

    for ordered in (timed, timed[::-1]):
        parts = [collect_evidence([call], policy, ["{}"]) for call in ordered]
        assert reduce(Evidence.merge, parts, Evidence()) == whole
    assert (whole.outages, whole.outages_in_results, whole.violations.total()) == (2, 2, 2)
    assert whole.newest == {"{}": timed[1]}


@given(st.sampled_from(list(FORMATS.values())), st.data())
def test_a_string_is_counted_under_the_first_format_that_it_fits(row, data):
    text = data.draw(
        st.from_regex(re.compile(row.pattern.replace("(?!)", "1"), re.A), fullmatch=True)
    )
    first = next(name for name in FORMATS if re.fullmatch(FORMATS[name].pattern, text, re.A))

    assert {f"string:{first}", "string:json"} & shape_of([text]).counts.keys()
