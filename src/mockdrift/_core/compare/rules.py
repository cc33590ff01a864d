"""The table of rules. Reports, `drift explain` and the docs all read it.

Users write ids into waivers, so an id never changes.
"""

from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    BREAKING = "breaking"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Lower is worse."""
        return list(Severity).index(self)


class Rule(NamedTuple):
    id: str
    severity: Severity
    """The worst that it gives. On thin evidence it gives a warning."""
    message: str
    fires: str
    quiet: str
    advice: str
    refreshable: bool = True
    """Whether `drift refresh` may mend it."""


BREAKING, WARNING, INFO = Severity
_REFRESH = "Mend the code that reads it, then refresh the recordings."
_BECAME = "was {before}, is now {after}"

# fmt: off
RULES = {rule.id: rule for rule in (
    Rule("type-changed", BREAKING, _BECAME,
         "A value has another JSON type, in all results or in a part of them: 12 became \"12\".",
         "Whole and fractional numbers are one type, and null is none. A field that was recorded "
         "with several types may keep to any of them.",
         _REFRESH),
    Rule("field-removed", BREAKING, "is gone",
         "A field that the recordings hold is in no fresh result, and chance is a poor "
         "explanation: there are many results, or the same record came back without it.",
         "The field is optional, belongs to a variant that did not come up, or is a key of a map.",
         f"{_REFRESH} If the keys here are data, name the object in `maps`."),
    Rule("field-optional", BREAKING, "was always there, is now sometimes missing",
         "A field that every recording holds is missing from some fresh results. It is breaking "
         "only where the same record had it null or empty, and came back without it; then only "
         "that recording is stale.",
         "There are too few recordings to have shown that the field is optional.",
         "Make sure that the agent copes without it, and record a scenario that lacks it."),
    Rule("field-renamed", BREAKING, "is now {after}",
         "A field is gone and a new one holds its values, or has its shape and takes its place, "
         "in the same object or elsewhere in the result.",
         "The old field is still there, so the new one is only an addition.",
         _REFRESH),
    Rule("field-added", INFO, "is new",
         "Every fresh result holds a field that no recording has.",
         "Only some fresh results hold it, or it is a key of a map.",
         "Nothing needs doing: contracts never forbid new fields.",
         refreshable=False),
    Rule("became-null", BREAKING, "was {before}, is now null",
         "A field that held values is null in every fresh result, or in the same record where it "
         "was empty or zero. If it is otherwise null in only some, this is a warning.",
         "The field was already nullable, or too few results say otherwise. A null that now "
         "holds a value is never drift.",
         _REFRESH),
    Rule("became-empty", WARNING, "held something, is now empty or zero",
         "In every one of several records that came back, a text or list is now empty, or a "
         "number zero. Tools that fail silently look like this.",
         "Only one record shows it, or some still hold something.",
         "Find out whether the tool still fills it in. If it is meant not to, refresh the "
         "recordings with `--fail-on warning`."),
    Rule("wrapped", BREAKING, "is now wrapped, at {after}",
         "What stood here is now inside a new object or list: a list became a page, a value "
         "became {\"value\": ...}, a result went into an envelope.",
         "An object only gained a field that looks like it.",
         _REFRESH),
    Rule("unwrapped", BREAKING, "is now just what stood at {before}",
         "An envelope is gone and its content stands in its place: a page became a list.",
         "The envelope is still there.",
         _REFRESH),
    Rule("shape-replaced", BREAKING, "had {before}, now has {after}",
         "An object has none of the fields that it had.",
         "Its keys are data, or its tag says that it is another variant.",
         f"{_REFRESH} If the shape depends on the arguments, set `compare = \"same-args\"`."),
    Rule("format-changed", BREAKING, _BECAME,
         "Strings are written another way: a timestamp lost its time or zone, a date changed its "
         "order, a numeric id became a UUID, JSON text became prose.",
         "Free text differs, a string is empty, or only the precision or the offset of a "
         "timestamp differs.",
         _REFRESH),
    Rule("unit-changed", BREAKING, _BECAME,
         "Epoch times changed their unit, or the same record's number is 100, 1,000 or a million "
         "times larger or smaller; or in several records 60, 1,024 or 3,600 times, or of the other "
         "sign. A factor that is only close to one of the first three gives a warning.",
         "Numbers merely grew or shrank.",
         _REFRESH),
    Rule("enum-respelled", BREAKING, _BECAME,
         "The same words come in another case, with other separators, or in another spelling: "
         "in_transit became IN-TRANSIT.",
         "A status moved on to another word.",
         _REFRESH),
    Rule("tag-changed", BREAKING, _BECAME,
         "The same record came back with another `type`, `kind` or error code, and the old one "
         "is seen no more.",
         "Another record has another tag.",
         _REFRESH),
    Rule("value-gone", WARNING, "is never {before} any more",
         "A field keeps to a few words over many results, and a recorded word is not among them; "
         "or several records came back, each with a new word for its old one.",
         "There are few results, the field has many different values, or a status moved on.",
         "Find out whether the tool still returns this value. If not, record the scenario again.",
         refreshable=False),
    Rule("layout-changed", BREAKING, "had the labels {before}, now has {after}",
         "Laid-out text lost labels that all recordings have: those of `Label: value` or "
         "`key=value`, a CSV or Markdown header, XML elements, or the keys of JSON after "
         "a heading.",
         "Only the values differ, labels were added, or the text is prose.",
         _REFRESH),
    Rule("columns-changed", BREAKING, "had the columns {before}, now has {after}",
         "Rows that are lists have their types in another order, or fewer of them, for the same "
         "arguments.",
         "Columns were added at the end, or all columns are of one type.",
         _REFRESH),
    Rule("events-changed", BREAKING, _BECAME,
         "A stream sends its kinds of event in another order, or no longer sends one of them.",
         "Only the number of events differs, or there is a new kind.",
         _REFRESH),
    Rule("now-fails", BREAKING, "succeeded, now fails with {after}",
         "A recorded success is now an error. It is a warning where the other results show that "
         "this system holds other data.",
         "The error is an outage, or other calls in the traces fail while some succeed.",
         "Find out why the tool refuses. If it is meant to, refresh the recordings."),
    Rule("now-succeeds", BREAKING, "failed with {before}, now succeeds",
         "A recorded error is now a success. It is a warning where a missing record now exists, "
         "or this system holds other data.",
         "The recording is of an outage, which a scenario may stage on purpose.",
         "Choose arguments that still fail, or refresh the recordings."),
    Rule("error-changed", BREAKING, "failed with {before}, now fails with {after}",
         "The same call fails with another type of error. Changes in an error's body come under "
         "the other rules, at `$.error.body`.",
         "Only the wording of the error differs.",
         "Mend the code that handles this error, then refresh the recordings."),
    Rule("arguments-rejected", BREAKING, "no longer accepts the recorded arguments: {after}",
         "A recorded success is refused as invalid, or its arguments break the `inputSchema` "
         "that an MCP server now publishes.",
         "The recording is of that very refusal.",
         "Change how the agent calls the tool, then record these scenarios again.",
         refreshable=False),
    Rule("tool-gone", BREAKING, "is gone: {after}",
         "The server no longer lists the tool, or answers that the route or operation does not "
         "exist: a 410, a 405, or a 404 that is not the tool's own.",
         "Only a record is missing.",
         "Move the agent to what replaced the tool, then record these scenarios again.",
         refreshable=False),
    Rule("record-missing", WARNING, "no longer finds a recorded record: {after}",
         "A recorded success is now a \"not found\".",
         "The recording is of that \"not found\".",
         "Nothing is wrong with the tool. Add a probe for a record that exists, so that it stays "
         "checked.",
         refreshable=False),
    Rule("outage-in-result", WARNING, "answered with an outage instead of a result",
         "Every answer was a notice of throttling, a timeout or refused credentials, dressed as "
         "a success. The tool is unverified, and no scenario is stale.",
         "Some real results came back too.",
         "Check again when the service is back.",
         refreshable=False),
    Rule("contract-violated", BREAKING, "{after}",
         "A recording does not satisfy its tool's committed contract.",
         "The recording only has fields that the contract does not know.",
         "Undo the edit. If the tool really returns this, run `drift infer --accept`.",
         refreshable=False),
    Rule("schema-violated", BREAKING, "{after}",
         "A result breaks the JSON Schema that the tool's `schema` setting names.",
         "The result is an error or an outage.",
         "Mend the tool or the schema.",
         refreshable=False),
    Rule("model-mismatch", BREAKING, "{after}",
         "An AWS recording has a member or a type that the installed botocore's model of the "
         "operation does not have, so boto3 could not return it.",
         "The recording only leaves members out.",
         "Correct the recording, or upgrade botocore if the member is newer than it.",
         refreshable=False),
)}
# fmt: on
