"""What an MCP server offers, against its pins. `_core.pins` finds these."""

from dataclasses import dataclass

from mockdrift._core.compare.changes import BREAKING, INFO, WARNING, Change, Rule


@dataclass(frozen=True)
class PinChange(Change):
    """It counts even where no scenario holds it. Its path is in the tool's definition."""

    texts: tuple[str, str] | None = None
    """The words before and now, whole."""


_ACCEPT = "accept the pin with `drift infer --live --accept`."

# fmt: off
ARGUMENT_GONE = Rule("argument-gone", BREAKING, "is gone{after}",
    "A pinned tool no longer declares an argument. A server that takes it all the same ignores it.",
    "Only the spelling of the schema differs.",
    f"Change the prompts and scenarios that name it, and {_ACCEPT}", refreshable=False)
INPUT_NARROWED = Rule("input-narrowed", BREAKING, "{after}",
    "A pinned tool can now refuse a call of its declared arguments. It is a warning where only "
    "undeclared ones are refused, or a new required one has a default, unless a recorded call is "
    "refused.",
    "The schema accepts the same, or more.",
    f"See that the agent sends what the tool now takes, and {_ACCEPT}", refreshable=False)
OUTPUT_CHANGED = Rule("output-changed", BREAKING, "{after}",
    "A field that a pinned tool's `outputSchema` promised is gone or has another type. One that "
    "is no longer required is a warning.",
    "A field is new, or has fewer types.",
    f"Correct the code that reads it, and {_ACCEPT}", refreshable=False)
EFFECT_CHANGED = Rule("effect-changed", BREAKING, "no longer says that it only reads{after}",
    "A pinned tool has lost its `readOnlyHint`. It is not called until the pin is accepted, "
    "whatever its `effect`.",
    "It gains a hint, or another of its hints changes.",
    f"Find out what it does now, correct any `effect` that you gave it, and {_ACCEPT}",
    refreshable=False)
DESCRIPTION_CHANGED = Rule("description-changed", WARNING, "has other words",
    "The description of a pinned tool or of an argument, or the server's instructions, changed. "
    "These words steer the model.",
    "Only spacing differs. A date, a time or a UUID is information.",
    "Read the difference as you would a change to your prompt, then run `drift infer --live`.",
    refreshable=False)
DEFAULT_CHANGED = Rule("default-changed", WARNING, "had the default {before}, {after}",
    "An argument of a pinned tool has another default, or has lost it.",
    "It had none, or the same items stand in another order.",
    "See whether the agent relies on it, then run `drift infer --live`.", refreshable=False)
DEFINITION_EXTENDED = Rule("definition-extended", INFO, "{after}",
    "A pinned tool has a new optional argument, output field or hint, or accepts more.",
    "The same schema is spelt another way.",
    "Run `drift infer --live` to pin it as it is now.", refreshable=False)
STRUCTURE_ADDED = Rule("structure-added", INFO,
    "now has structuredContent, which pydantic-ai shows the model in place of the text",
    "A pinned tool has gained an `outputSchema`, or a result has `structuredContent` that its "
    "recorded envelope lacks.",
    "The recording is no whole envelope, and so does not say.",
    "If your framework prefers it to the text, record these scenarios again.", refreshable=False)
TOOL_ADDED = Rule("tool-added", INFO, "is new",
    "A pinned server lists a tool that is not pinned.",
    "The check is filtered by tool or scenario.",
    "Run `drift infer --live` to pin it.", refreshable=False)
# fmt: on
