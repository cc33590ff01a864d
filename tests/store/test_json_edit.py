"""An edit changes what it must and no other byte."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockdrift._core.values.json import canonical
from mockdrift._store.json_edit import edit_json
from tests.support.strategies import VALUES


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ('{"a" : 1.50,  "b":1e3}', {"b": 1000.0, "c": 1.5}, '{"c" : 1.50,  "b":1e3}'),
        ('{"a": "\\u00e9", "b": 1}', {"a": "é", "b": "ü"}, '{"a": "\\u00e9", "b": "\\u00fc"}'),
        ('{"a": "é"}', {"a": "ü"}, '{"a": "ü"}'),
        ('{"a":1,"b":2,"c":3}', {"c": 3, "b": 2}, '{"b":2,"c":3}'),
        ('{"a": 1, "a": 2, "b": 0}', {"a": 3, "b": 0}, '{"a": 3, "b": 0}'),
        ('{"a": NaN, "b": 1}', {"a": float("nan"), "b": True}, '{"a": NaN, "b": true}'),
        (
            '{\r\n\t"a": 1\r\n}\r\n',
            {"a": 1, "b": [2]},
            '{\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}\r\n',
        ),
        ('{\n  "a": [1, 2]\n}', {"a": {"v": [1, 2]}}, '{\n  "a": {"v": [1, 2]}\n}'),
    ],
)
def test_layout_spelling_and_order_survive(text, new, expected):
    assert edit_json(text, new) == expected


@given(VALUES, VALUES, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_an_edit_spells_the_new_value_and_a_second_changes_nothing(old, new, indent, newline):
    text = edit_json(json.dumps(old, indent=indent).replace("\n", newline), new)

    assert canonical(json.loads(text)) == canonical(new)
    assert edit_json(text, new) == text
