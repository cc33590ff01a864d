"""Recordings against what a service declares of a tool, which needs no call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mockdrift._core.calls.call import Call, Effect
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import Change, about_recording
from mockdrift._core.compare.rules import Severity
from mockdrift._core.values.json import Json, parse_nested_json
from mockdrift._core.values.paths import is_covered, render
from mockdrift._core.values.validation import Violation, find_violations, schema_problem


@dataclass(frozen=True)
class Description:
    """What a service says of a tool without running it."""

    effect: Effect | None = None
    exists: bool = True
    input_schema: Json = None
    output_model: Json = None
    """A schema that every possible result satisfies, and that names all their fields."""


def declared_changes(
    recordings: Sequence[Call], declared: Description, policy: Policy
) -> Iterator[Change]:
    if not declared.exists:
        after, evidence = "the server does not list it", "by the server's list of tools"
        yield Change("tool-gone", (), Severity.BREAKING, "", after, evidence, None, outcome=None)
    takes = None if schema_problem(declared.input_schema) else declared.input_schema
    for call in (call for call in recordings if outcome_of(call, policy) == SUCCESS):
        if takes and (found := list(find_violations(takes, [call.args]))):
            problems = "; ".join(
                f"{render(path)[1:].lstrip('.')} {problem}".strip() for path, problem in found
            )
            yield about_recording(
                call, "arguments-rejected", Violation((), problems), "its inputSchema"
            )
        if declared.output_model:
            for violation in find_violations(
                declared.output_model, [parse_nested_json(call.result)]
            ):
                if not is_covered(policy.ignore, violation.path):
                    yield about_recording(call, "model-mismatch", violation, "botocore's model")
