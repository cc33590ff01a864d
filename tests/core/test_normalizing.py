"""Another form of the same answer is no drift."""

import json

import pytest

from mockdrift._core.calls.call import Call, Failure, NotCaptured
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.protocols.normalizing import Normalizer
from tests.support.judging import DEFAULT, alarms, findings, order

A, B = {"a": 1}, {"a": 2}


def envelope(*texts, **rest):
    return {"content": [{"type": "text", "text": text} for text in texts], **rest}


def normalized(recorded, fresh, **details):
    return Normalizer([Call("t", {}, recorded)], DEFAULT).normalize(Call("t", {}, fresh, **details))


@pytest.mark.parametrize(
    ("recorded", "fresh", "expected"),
    [
        (A, '{"a": 2}', B),
        ('{"a":1}', B, '{"a":2}'),
        ('{\n  "a": 1\n}', B, '{\n  "a": 2\n}'),
        (A, envelope("Two.", structuredContent=B), B),
        (A, envelope('{"a": 2}'), B),
        ("One.", envelope("Two.", structuredContent={"result": "Two."}), "Two."),
        ([1], envelope("2", structuredContent={"result": [2]}), [2]),
        ([A], envelope('{"a": 2}'), [B]),
        ([A], envelope(), []),
        ([A], envelope('{"items": []}'), {"items": []}),
        (envelope('{"a": 1}'), B, envelope('{"a": 2}')),
        (envelope('{"a": 1}', '{"a": 1}'), [B], envelope('{"a": 2}')),
        (envelope("One."), "Two.", envelope("Two.")),
        (
            envelope("1", structuredContent={"result": 1}),
            2,
            envelope("2", structuredContent={"result": 2}),
        ),
        (
            envelope("One.", structured_content=A, meta=None),
            envelope("Two.", structuredContent=B, isError=False),
            envelope("Two.", structured_content=B, meta=None),
        ),
        (A | {"ResponseMetadata": {"x": 1}}, B, B | {"ResponseMetadata": {"x": 1}}),
        (42, "42", "42"),
        (A, envelope('{"a": 2}', structuredContent={"result": B}), B),
        ("One.", envelope("Two.", "Three."), "Two.\nThree."),
        (["x"], envelope("y"), ["y"]),
        (["x"], {"content": [{"type": "image"}]}, [{"type": "image"}]),
        (envelope("[1]"), [2, 3], envelope("[2, 3]")),
        (envelope('{"a": 1}', structuredContent=A), "Two.", envelope("Two.")),
        (envelope("One.", structuredContent=A), B, envelope("One.", structuredContent=B)),
        (envelope("One."), envelope("No.", isError=True), envelope("No.", isError=True)),
        (envelope("No.", is_error=True), envelope("One."), envelope("One.", is_error=False)),
        (
            {"content": [{"type": "text", "text": "One.", "annotations": None}]},
            envelope("Two."),
            {"content": [{"type": "text", "text": "Two.", "annotations": None}]},
        ),
    ],
)
def test_a_fresh_result_takes_the_recordings_form(recorded, fresh, expected):
    assert normalized(recorded, fresh).result == expected


@pytest.mark.parametrize(
    ("recorded", "fresh", "lost", "expected"),
    [
        (41, "42", NotCaptured.RESULT_TYPE, 42),
        ("41", "42", NotCaptured.RESULT_TYPE, "42"),
        ("41", 42, NotCaptured.RESULT_TYPE, "42"),
        ({"result": 1}, 2, NotCaptured.NESTING, {"result": 2}),
        ([A], '{"a": 2}', NotCaptured.NESTING | NotCaptured.RESULT_TYPE, [B]),
        ([A], [B], NotCaptured.NESTING, [B]),
    ],
)
def test_what_a_source_lost_is_taken_from_the_recording(recorded, fresh, lost, expected):
    assert normalized(recorded, fresh, omitted=lost).result == expected


def test_a_stream_recorded_without_its_names_is_compared_without_them():
    assert normalized([A], [{"event": "x", "data": B}], streamed=True).result == [B]


def test_arguments_from_a_url_pair_with_the_typed_ones():
    normalizer = Normalizer(
        [Call("t", {"id": 7, "all": True, "tag": ["a"], "page": None}, A)], DEFAULT
    )
    traced = Call("t", {"id": "7", "all": "True", "tag": "a"}, B, omitted=NotCaptured.ARG_TYPES)

    assert normalizer.normalize(traced).args == {"id": 7, "all": True, "tag": ["a"], "page": None}


def test_an_error_that_the_agents_tool_hands_back_as_a_result_is_no_new_error():
    body = {"error": "No order 7"}
    fresh = Call("t", {}, error=Failure("http_404", "No order 7", body))

    assert findings([Call("t", {}, body)], [fresh]) == []
    assert findings([Call("t", {}, "Error: no order 7")], [fresh]) == []


def test_a_failed_envelope_is_a_tool_error():
    assert normalized(A, envelope("No.", isError=True)).error[:2] == ("tool_error", "No.")


def test_prose_in_a_log_that_marks_no_errors_is_an_error_and_no_new_type():
    recorded = [Call("t", {"n": 0}, order()), Call("t", {"n": 1}, error=Failure("KeyError"))]
    texts = [json.dumps(order()), "That is unknown", "So is that"]
    lost = NotCaptured.ERROR_MARK | NotCaptured.RESULT_TYPE

    assert (
        findings(recorded, [Call("t", {"n": n}, t, omitted=lost) for n, t in enumerate(texts)])
        == []
    )


def test_an_envelope_that_lost_its_structure_is_drift():
    before = Call("t", {}, envelope('{"a": 1}', structuredContent=A))

    assert alarms(findings([before], [before._replace(result=envelope("| a |\n| 1 |"))])) == [
        ("format-changed", "$.content[*].text", "breaking"),
        ("field-removed", "$.structuredContent", "breaking"),
    ]


def test_arguments_pair_with_their_stand_ins():
    args = {"email": "ada@example.org"}
    normalizer = Normalizer([Call("t", Redactor().value(args), A)], DEFAULT)

    assert normalizer.normalize(Call("t", args, B)).args == Redactor().value(args) != args


def test_a_whole_number_is_the_same_argument_with_a_point_or_without():
    assert (
        Call("t", {"n": [12.0, 1.05], "s": "1.0"}).key
        == Call("t", {"n": [12, 1.05], "s": "1.0"}).key
    )
    assert Call("t", {"s": "1.0"}).key != Call("t", {"s": "1"}).key


def test_an_error_is_handed_back_as_the_recording_has_it_but_an_outage_is_not():
    normalizer = Normalizer([Call("t", {}, '{"error":"No"}')], DEFAULT)
    missing, down = (Failure(kind, "", {"error": "Nope"}) for kind in ("http_404", "http_503"))

    assert normalizer.normalize(Call("t", {}, error=missing)) == Call("t", {}, '{"error":"Nope"}')
    assert normalizer.normalize(Call("t", {}, error=down)).error == down


def test_an_errors_body_is_kept_only_as_far_as_the_recording_has_one():
    def body(recorded):
        normalizer = Normalizer([Call("t", {}, error=Failure("tool_error", "", recorded))], DEFAULT)
        return normalizer.normalize(Call("t", {}, envelope("No.", isError=True))).error.body

    assert body(None) is None
    assert body(envelope("Nope.", is_error=True)) == envelope("No.", is_error=True)


@pytest.mark.parametrize(
    ("recorded", "text", "is_error"),
    [
        ({"result": "Hello"}, "Hi", False),
        ({"result": envelope("Hello")}, "Hi", False),
        ({"result": A}, "Hi", True),
        ({"result": A}, "2", False),
        ({"result": "Error: no"}, "Error: nope", False),
        ({"error": Failure("KeyError")}, "Unknown", True),
        ({"error": Failure("KeyError")}, '{"error": "no"}', True),
        ({"error": Failure("KeyError")}, '{"a": 1}', False),
    ],
)
def test_which_text_is_an_error_where_none_is_marked(recorded, text, is_error):
    normalizer = Normalizer([Call("t", {}, **recorded)], DEFAULT)

    assert (
        bool(normalizer.normalize(Call("t", {}, text, omitted=NotCaptured.ERROR_MARK)).error)
        is is_error
    )
