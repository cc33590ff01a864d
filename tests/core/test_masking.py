"""What leaves a worker in the place of a value serves as well as the value."""

import pytest
from hypothesis import given

from mockdrift._core.calls.call import Call
from mockdrift._core.compare.judge import judge
from mockdrift._core.evidence.masking import Masker, unmask_words
from mockdrift._core.values.conversions import reformat, respell, retype
from tests.support.judging import DEFAULT, calls, evidence
from tests.support.strategies import RESULTS


def verdicts(recorded, fresh):
    plain, masked = evidence(recorded, fresh), evidence(recorded, fresh)
    Masker(recorded).mask_words(masked)
    unmask_words(masked)
    return [
        [(c.rule.id, c.path, c.severity, c.message) for c in judge(recorded, now, DEFAULT).changes]
        for now in (plain, masked)
    ]


@given(RESULTS, RESULTS)
def test_digests_of_words_change_no_verdict(before, now):
    plain, masked = verdicts(calls(before), calls(now))

    assert masked == plain


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ({"state": "on_hold"}, {"state": "ON-HOLD"}, "enum-respelled"),
        ({"state": "canceled"}, {"state": "cancelled"}, "enum-respelled"),
        ({"type": "parcel"}, {"type": "letter"}, "tag-changed"),
    ],
)
def test_a_respelt_or_paired_word_is_still_named(old, new, rule):
    plain, masked = verdicts(*(calls([{"id": n, **row} for n in range(9)]) for row in (old, new)))

    assert masked == plain
    assert rule in [change[0] for change in masked]


@pytest.mark.parametrize(
    ("convert", "old", "sample", "new"),
    [
        (retype, 12.5, "873.20", "12.50"),
        (retype, "2027-01-31T08:00:00Z", 1_799_999_999_123, 1_801_382_400_000),
        (retype, {"a": 1}, '{"name":"Zebulon"}', '{"a":1}'),
        (reformat, "2027-01-02", "29/07/1984", "02/01/2027"),
        (reformat, "2027-01-02", "July 29, 1984", "January 02, 2027"),
        (
            reformat,
            "2027-01-02T03:04:05Z",
            "1984-07-29 23:59:07.120 UTC",
            "2027-01-02 03:04:05.000 UTC",
        ),
        (respell, "on_hold", "OUT-OF-STOCK", "ON-HOLD"),
    ],
)
def test_a_masked_sample_guides_a_repair_without_being_the_value(convert, old, sample, new):
    masked_sample = Masker([]).masked_sample(Call("tool", {}, sample)).result

    assert (convert(old, [masked_sample]), masked_sample != sample) == (new, True)
