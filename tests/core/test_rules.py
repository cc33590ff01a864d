"""What holds for every row of the rules."""

import pickle

import pytest

from mockdrift._core.compare.rules import RULES

RELEASED = """
    arguments-rejected became-empty became-null columns-changed contract-violated enum-respelled
    error-changed events-changed field-added field-optional field-removed field-renamed
    format-changed layout-changed model-mismatch now-fails now-succeeds outage-in-result
    record-missing schema-violated shape-replaced tag-changed tool-gone type-changed unit-changed
    unwrapped value-gone wrapped
"""


def test_no_id_that_a_waiver_may_name_is_gone():
    assert set(RELEASED.split()) - RULES.keys() == set()


@pytest.mark.parametrize("name", RULES)
def test_a_rule_can_be_sent_to_the_readers_of_traces(name):
    assert pickle.loads(pickle.dumps(RULES[name])).id == name
