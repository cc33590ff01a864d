"""Playing a scenario's recordings back, and holding what the agent did against its `expected`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from mockdrift._core.calls.call import Call, value_key
from mockdrift._core.calls.matching import match_key, match_without_clock
from mockdrift._core.calls.scenarios import Expected, Scenario
from mockdrift._core.values.json import Json, JsonObject, canonical, shorten, try_parse
from mockdrift._core.values.paths import Each, parse, select

_LONGEST = 400


class PendingCall(NamedTuple):
    """A call that the agent is making."""

    tool: str
    args: JsonObject
    normal: Callable[[JsonObject], JsonObject] = dict
    """Spells recorded arguments as `args` are spelt."""
    at: datetime | None = None


class AgentAnswer(NamedTuple):
    """What the agent says of its run."""

    final: str
    tools: Sequence[str] | None = None
    guardrail: str | None = None
    """The one that stopped the run."""

    @property
    def output(self) -> Json:
        """The answer as JSON."""
        return try_parse(self.final)

    @classmethod
    def of(cls, final: Json, calls: Json) -> "AgentAnswer":
        text = final if isinstance(final, str) else json.dumps(final, ensure_ascii=False)
        return cls(text, list(map(_name_of, calls)) if isinstance(calls, list) else None)


class UnrecordedCall(Exception):
    """The agent made a call that its scenario has no answer to."""


class Playback:
    def __init__(
        self, scenario: Scenario, match: Mapping[str, Sequence[str]], *, loop: bool = False
    ) -> None:
        """`match` has the arguments that count, for the tools where not all do.

        With `loop`, a call's recordings start over once they are used up.
        """
        self._scenario, self._match, self._loop = scenario, match, loop
        self._played: set[int] = set()

    def answer(self, pending: PendingCall) -> Call:
        """The next recording of this call."""
        if not (equal := self.recordings_of(pending)):
            raise self.unrecorded(pending)
        if self._loop and self._played.issuperset(equal):
            self._played.difference_update(equal)
        for position, call in equal.items():
            if position not in self._played:
                self._played.add(position)
                return call
        made = describe_call(pending.tool, pending.args)
        times = "once" if len(equal) == 1 else f"{len(equal)} times"
        raise UnrecordedCall(f"unrecorded call: {made} is recorded only {times}")

    def recordings_of(self, pending: PendingCall) -> dict[int, Call]:
        """By position, played or not."""
        own = [(n, c) for n, c in enumerate(self._scenario.calls) if c.tool == pending.tool]
        key = own and self._key(pending.tool, pending.args)
        return {n: c for n, c in own if self._key(pending.tool, pending.normal(c.args)) == key}

    def unrecorded(self, pending: PendingCall) -> UnrecordedCall:
        made = describe_call(pending.tool, pending.args)
        return UnrecordedCall("\n  ".join([f"unrecorded call: {made}", *self._nearest(pending)]))

    def _key(self, tool: str, args: JsonObject) -> str:
        return match_key(args, self._match.get(tool))

    def _nearest(self, pending: PendingCall) -> Iterator[str]:
        made = describe_call(pending.tool, pending.args)

        def similarity(call: Call) -> tuple[bool, float]:
            recorded = describe_call(call.tool, call.args)
            return call.tool == pending.tool, SequenceMatcher(None, recorded, made).ratio()

        nearest = max(self._scenario.calls, key=similarity, default=None)
        if nearest is None:
            yield "the scenario has no recordings"
            return
        yield f"nearest recording: {describe_call(nearest.tool, nearest.args)}"
        if nearest.tool == pending.tool:
            ours, theirs = pending.args, pending.normal(nearest.args)
            names = sorted(ours.keys() | theirs.keys())
            differing = (
                n for n in names if canonical(ours.get(n, ())) != canonical(theirs.get(n, ()))
            )
            if listed := ", ".join(differing):
                yield f"they differ in: {listed}"
            kept = match_without_clock(ours, theirs, pending.at) if pending.at else None
            if kept is not None:
                line = f"match = {json.dumps(kept, ensure_ascii=False)}"
                yield f"it holds today's date or the time; to ignore that, give the tool `{line}`"


def find_unmet(expected: Expected, made: Sequence[str], ending: AgentAnswer) -> Iterator[str]:
    """Each expectation that does not hold. `made` has the calls as they reached the tools."""
    said = ending.tools or ()
    # Parallel calls reach the tools in any order; the agent knows the one that the model gave.
    sequence = list(said if sorted(said) == sorted(made) else made)
    if expected.tool_sequence is not None and sequence != list(expected.tool_sequence):
        yield (
            f"tool_sequence: {_describe_difference(expected.tool_sequence, sequence)}"
            f"\n  expected: {_join(expected.tool_sequence)}\n  called:   {_join(sequence)}"
        )
    if expected.max_steps is not None and len(sequence) > expected.max_steps:
        yield f"max_steps: {len(sequence)} tool calls, and {expected.max_steps} are allowed"
    for tool in expected.must_not_call:
        if tool in (*made, *said):
            yield f"must_not_call: {tool} was called"
    for phrase in expected.must_mention:
        if phrase.casefold() not in ending.final.casefold():
            answer = shorten(ending.final, _LONGEST)
            yield f"must_mention: {phrase!r} is not in the answer\n  answer: {answer!r}"
    yield from _unmet_output(expected, ending)


def _unmet_output(expected: Expected, ending: AgentAnswer) -> Iterator[str]:
    answer = f"\n  answer: {_show(ending.output)}"
    if ending.guardrail and not expected.output and ending.guardrail not in expected.must_mention:
        line = json.dumps({"$.guardrail": ending.guardrail}, ensure_ascii=False)
        advice = f'if it should, add "output": {line} to "expected"'
        yield f"the guardrail {ending.guardrail} stopped the agent; {advice}{answer}"
    for text, wanted in expected.output.items():
        path = parse(text)
        found = list(select(ending.output, path))
        if not found:
            yield f"output: {text} names nothing in the answer{answer}"
            continue
        value = found if any(isinstance(step, Each) for step in path) else found[0]
        if value_key(value) != value_key(wanted):
            yield f"output: {text} is {_show(value)}, and {_show(wanted)} is expected{answer}"


def _name_of(call: Json) -> str:
    if not isinstance(call, Mapping):
        return str(call[0] if call and isinstance(call, list) else call)
    names = (call[key] for key in ("tool", "name", "tool_name", "function") if key in call)
    return _name_of(next(names, "?"))


def _describe_difference(expected: Sequence[str], called: Sequence[str]) -> str:
    edits = SequenceMatcher(None, expected, called, autojunk=False).get_opcodes()
    kind, start, _, other, _ = next(edit for edit in edits if edit[0] != "equal")
    if sorted(expected) == sorted(called):
        return "the calls came in another order"
    if kind == "delete":
        return f"{expected[start]} was not called"
    return f"{called[other]} was called " + (
        "unexpectedly" if kind == "insert" else f"in place of {expected[start]}"
    )


def _join(tools: Sequence[str]) -> str:
    return ", ".join(tools) or "no tool"


def describe_call(tool: str, args: JsonObject) -> str:
    return f"{tool} {_show(args)}"


def _show(value: Json) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, sort_keys=True), _LONGEST)
