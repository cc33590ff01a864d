"""Results and recordings against what is declared of a tool: by its service, or in a schema."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mockdrift._core.calls.call import Call, Description
from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.compare.changes import BREAKING, INFO, WARNING, Change, Phase, Rule
from mockdrift._core.compare.rules.outcomes import ARGUMENTS_REJECTED, TOOL_GONE
from mockdrift._core.compare.rules.pins import STRUCTURE_ADDED
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.protocols.envelopes import is_envelope, is_structured
from mockdrift._core.values.json import parse_nested_json
from mockdrift._core.values.paths import is_covered, render
from mockdrift._core.values.validation import Violation, find_violations, schema_problem


def declared_changes(
    recordings: Sequence[Call], declared: Description, policy: Policy
) -> Iterator[Change]:
    if not declared.exists:
        after, evidence = "the server does not list it", "by the server's list of tools"
        yield Change(TOOL_GONE, (), BREAKING, "", after, evidence, None, outcome=None)
    takes = None if schema_problem(declared.input_schema) else declared.input_schema
    for call in (call for call in recordings if outcome_of(call, policy) == SUCCESS):
        if takes and (found := list(find_violations(takes, [call.args]))):
            problems = "; ".join(
                f"{render(path)[1:].lstrip('.')} {problem}".strip() for path, problem in found
            )
            violation = Violation((), problems)
            yield about_recording(call, ARGUMENTS_REJECTED, violation, "its inputSchema")
        if declared.output_model:
            for violation in find_violations(
                declared.output_model, [parse_nested_json(call.result)]
            ):
                if not is_covered(policy.ignore, violation.path):
                    yield about_recording(call, MODEL_MISMATCH, violation, "botocore's model")


def structure_added(recordings: Sequence[Call], fresh: Call) -> Iterator[Change]:
    """Before the fresh call is given the recordings' form, which would hide this."""
    if is_structured(fresh.result):
        for call in (
            c for c in recordings if is_envelope(c.result) and not is_structured(c.result)
        ):
            evidence, keys = "by a fresh result", frozenset([call.key])
            yield Change(STRUCTURE_ADDED, (), INFO, evidence=evidence, holds=None, calls=keys)


def about_recording(call: Call, rule: Rule, violation: Violation, judge: str) -> Change:
    """A fault of one recording by a schema, which `judge` names."""
    path, problem = violation
    change = Change(rule, path, BREAKING, after=problem, evidence=f"by {judge}", holds=None)
    return replace(change, outcome=None, recording=call)


def _result_changes(_: object, __: Evidence, now: Evidence) -> Iterator[Change]:
    for (path, problem), count in sorted(now.violations.items(), key=str):
        evidence = f"in {count} of {now.count(SUCCESS)} results"
        yield Change(SCHEMA_VIOLATED, path, BREAKING, "", problem, evidence, holds=None)
    if now.outages_in_results and not now.calls:
        evidence = f"in {now.outages_in_results} of {now.outages} calls"
        yield Change(OUTAGE_IN_RESULT, (), WARNING, evidence=evidence, calls=frozenset())


# fmt: off
OUTAGE_IN_RESULT = Rule("outage-in-result", WARNING, "answered with an outage instead of a result",
    "Every answer was a notice of throttling, a timeout or refused credentials, dressed as "
    "a success. The tool is unverified, and no scenario is stale.",
    "Some real results came back too.",
    "Check again when the service is back.",
    detect=_result_changes, phase=Phase.OUTCOMES, refreshable=False)
CONTRACT_VIOLATED = Rule("contract-violated", BREAKING, "{after}",
    "A recording does not satisfy its tool's committed contract.",
    "The recording only has fields that the contract does not know.",
    "Undo the edit. If the tool really returns this, run `drift infer --accept`.",
    refreshable=False)
SCHEMA_VIOLATED = Rule("schema-violated", BREAKING, "{after}",
    "A result breaks the JSON Schema that the tool's `schema` setting names.",
    "The result is an error or an outage.",
    "Correct the tool or the schema.",
    detect=_result_changes, phase=Phase.OUTCOMES, refreshable=False)
MODEL_MISMATCH = Rule("model-mismatch", BREAKING, "{after}",
    "An AWS recording has a member or a type that the installed botocore's model of the "
    "operation does not have, so boto3 could not return it.",
    "The recording only leaves members out.",
    "Correct the recording, or upgrade botocore if the member is newer than it.",
    refreshable=False)
# fmt: on
