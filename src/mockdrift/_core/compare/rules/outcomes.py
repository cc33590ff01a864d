"""Changes in how calls end: successes that fail, errors that changed, streams in a new order."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mockdrift._core import priors
from mockdrift._core.calls.call import NOT_FOUND, UNKNOWN_ERROR, Call, Failure, NotCaptured
from mockdrift._core.calls.meanings import Meaning, meaning_of
from mockdrift._core.calls.outcomes import ERROR_IN_RESULT, SUCCESS, judged_value
from mockdrift._core.compare.chance import Frequency, severity_of
from mockdrift._core.compare.changes import BECAME, BREAKING, WARNING, Change, Phase, Rule, Severity
from mockdrift._core.compare.places import Contrast
from mockdrift._core.evidence.collecting import Evidence
from mockdrift._core.protocols.streams import event_kinds, is_named_event
from mockdrift._core.values.json import Json, kind_of, to_text
from mockdrift._core.values.paths import Each, Path, select
from mockdrift._core.values.record_match import RecordMatch
from mockdrift._core.values.regex import regex

# What the routers of FastAPI, Go, Flask, Express and the proxies say.
_STOCK_404 = regex(r"^Not Found$|^404 page not found|^\s*<(?i:!doctype|html)")
_CODES = ("code", "error_code", "errorCode", "error", "reason", "status")
_CODE = regex(r"\d{1,6}|[A-Za-z]+(?:[._][A-Za-z]+)+|[A-Z]+")
_SAME_ARGUMENTS = "for the same arguments"


class Rerun(NamedTuple):
    """A recording and the fresh call with its arguments."""

    old: Call
    new: Call
    was: str
    now: str
    """The outcomes of the two."""
    match: RecordMatch
    on_another_system: bool

    @property
    def may_be_outage(self) -> bool:
        """Whether it now fails in a new way, with a code that does not speak of the call."""
        return self.was != self.now != SUCCESS and meaning_of(self.new) is Meaning.UNEXPLAINED


def outcome_changes(reruns: list[Rerun], before: Evidence, now: Evidence) -> Iterator[Change]:
    for rerun in reruns:
        if rerun.may_be_outage:
            continue
        same_data = (rerun.was == SUCCESS) != (rerun.now == SUCCESS) and _same_data(rerun, reruns)
        if rerun.was == SUCCESS != rerun.now:
            yield _failed(rerun, reruns, now, same_data)
        elif rerun.was != SUCCESS == rerun.now:
            yield _succeeded(rerun, same_data)
        elif rerun.was != rerun.now and _keeps_its_type(rerun.old) and _keeps_its_type(rerun.new):
            yield _about(rerun, ERROR_CHANGED, BREAKING, _name(rerun.new), ("error", "type"))
        elif rerun.was == rerun.now != SUCCESS and _keeps_its_type(rerun.new):
            yield from _recoded(rerun)
        elif rerun.was == SUCCESS and (rerun.new.streamed or _is_events(rerun.old.result)):
            yield from _reordered(rerun, reruns)
    if not any(rerun.was == SUCCESS for rerun in reruns):
        yield from _only_errors(before, now)


def _same_data(flipped: Rerun, reruns: list[Rerun]) -> bool:
    """Whether the other calls say that this is the recorded system.

    On one with other data, any call may fail, or stop failing, for its data's sake.
    """
    # A call may fail for an id that has changed, and hardly succeeds for that.
    stable = flipped.now == SUCCESS and not flipped.on_another_system
    kept = [r.match.differing(stable=stable) for r in reruns if r.was == r.now == SUCCESS]
    is_marked = flipped.old.error or flipped.new.error or flipped.new.cause
    if kept:
        limit = priors.SAME_SYSTEM_SHARE if is_marked else priors.SAME_SYSTEM_SHARE_UNMARKED
        return sum(kept) / len(kept) < limit
    if is_marked:
        return not any(
            (r.was == SUCCESS) != (r.now == SUCCESS) != (flipped.now == SUCCESS) for r in reruns
        )
    return all((r.was, r.now) == (flipped.was, flipped.now) for r in reruns)


def _failed(rerun: Rerun, reruns: list[Rerun], now: Evidence, same_data: bool) -> Change:
    meaning = meaning_of(rerun.new)
    if meaning is Meaning.RECORD_MISSING and not now.count(SUCCESS):
        meaning = Meaning.TOOL_GONE if _is_routers_404(rerun.new, reruns) else meaning
    elif meaning is Meaning.TOOL_GONE and now.count(SUCCESS):
        meaning = Meaning.RECORD_MISSING
    sure = {
        Meaning.TOOL_GONE: True,
        Meaning.RECORD_MISSING: False,
        Meaning.REJECTED: bool(rerun.new.error) or same_data,
        Meaning.OTHER: same_data,
    }[meaning]
    severity = BREAKING if sure else WARNING
    return _about(rerun, _RULES[meaning], severity, _name(rerun.new, with_message=True))


def _succeeded(rerun: Rerun, same_data: bool) -> Change:
    """A missing record may have been created. Then the result holds what it was asked for by."""
    result, asked = rerun.new.result, rerun.old.args.values() or [""]
    is_record = result and any(to_text(value) in to_text(result) for value in asked)
    created = meaning_of(rerun.old) is Meaning.RECORD_MISSING and is_record
    sure = same_data and not created and NotCaptured.ERROR_MARK not in rerun.new.omitted
    return _about(rerun, NOW_SUCCEEDS, BREAKING if sure else WARNING, "")


def _recoded(rerun: Rerun) -> Iterator[Change]:
    """An error of the same type, with another number or word for what was wrong."""
    for key in _CODES:
        values = (select(judged_value(c), (Each.DESCENDANT, key)) for c in (rerun.old, rerun.new))
        old, new = ({to_text(v) for v in side if _CODE.fullmatch(to_text(v))} for side in values)
        is_a_tag = rerun.old.error and "code" in key.lower() and not all(map(str.isdigit, old))
        if old and new and not (is_a_tag or old & new):
            change = _about(rerun, ERROR_CHANGED, BREAKING, f"{key} {min(new)}", ("error", "type"))
            yield replace(change, before=f"{key} {min(old)}")


def _only_errors(before: Evidence, now: Evidence) -> Iterator[Change]:
    """With no pair to go by, a tool that never succeeds any more."""
    if not before.count(SUCCESS) or now.count(SUCCESS) or not now.calls:
        return
    meaning = max(Meaning, key=now.meanings.__getitem__)
    seen = Contrast(
        Frequency(before.count(SUCCESS), before.calls), Frequency(0, now.calls), "a success"
    )
    known = {Meaning.TOOL_GONE: priors.ONLY_GONE, Meaning.REJECTED: priors.ONLY_REJECTED}
    severity = severity_of(known.get(meaning, priors.ONLY_FAILING) * seen.chance)
    if severity and meaning not in (Meaning.RECORD_MISSING, Meaning.UNEXPLAINED):
        yield Change(_RULES[meaning], (), severity, "", ", ".join(sorted(now.shapes)), str(seen))


def _reordered(rerun: Rerun, reruns: list[Rerun]) -> Iterator[Change]:
    old, new = event_kinds(rerun.old.result), event_kinds(rerun.new.result)
    streams = [r for r in reruns if r.was == r.now == SUCCESS]
    everywhere = set(old).intersection(*(event_kinds(r.old.result) for r in streams))
    dropped = everywhere.difference(*(event_kinds(r.new.result) for r in streams))
    if new and (dropped or [k for k in old if k in new] != [k for k in new if k in old]):
        change = _about(rerun, EVENTS_CHANGED, BREAKING, " → ".join(new))
        yield replace(change, before=" → ".join(old))


def _about(rerun: Rerun, rule: Rule, severity: Severity, after: str, path: Path = ()) -> Change:
    return Change(
        rule,
        path if rerun.old.error else (),
        severity,
        before=_name(rerun.old),
        after=after,
        evidence=_SAME_ARGUMENTS,
        holds=None,
        calls=frozenset([rerun.old.key]),
        outcome=rerun.was,
    )


def _name(call: Call, with_message: bool = False) -> str:
    name = call.error.type if call.error else ERROR_IN_RESULT
    if call.cause:
        name = "nothing found" if call.cause == NOT_FOUND else f"{name} after {call.cause}"
    if not with_message:
        return name
    said = call.error.message if call.error else call.result
    # Redaction would not know an address or a name by its escapes.
    text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False, sort_keys=True)
    message = " ".join(text.split())
    return f"{name} ({message})" if message and not message.startswith("<") else name


def _keeps_its_type(call: Call) -> bool:
    lossy = call.omitted & (NotCaptured.ERROR_MARK | NotCaptured.ERROR_DETAIL)
    return not lossy and not (call.error and call.error.type == UNKNOWN_ERROR)


def _is_routers_404(call: Call, reruns: list[Rerun]) -> bool:
    """Whether a 404 is a web framework's, for a path that it does not know, and not the tool's."""
    if not call.error or call.error.type != "http_404":
        return False
    own = [r.old.error for r in reruns if r.old.error and r.was == "http_404"]
    if own:
        looks = [(_form(error.body), _is_stock(error)) for error in own]
        return (_form(call.error.body), _is_stock(call.error)) not in looks
    return _is_stock(call.error)


def _is_stock(error: Failure) -> bool:
    return bool(_STOCK_404.search(error.message))


def _form(body: Json) -> Json:
    return sorted(body) if isinstance(body, dict) else kind_of(body)


def _is_events(value: Json) -> bool:
    return isinstance(value, list) and all(map(is_named_event, value))


# fmt: off
EVENTS_CHANGED = Rule("events-changed", BREAKING, BECAME,
    "A stream sends its kinds of event in another order, or no longer sends one of them.",
    "Only the number of events differs, or there is a new kind.",
    detect=outcome_changes, phase=Phase.OUTCOMES)
NOW_FAILS = Rule("now-fails", BREAKING, "succeeded, now fails with {after}",
    "A recorded success is now an error. It is a warning where the other results show that "
    "this system holds other data.",
    "The error is an outage or has a code that does not speak of the call, or other calls in "
    "the traces fail while some succeed.",
    "Find out why the tool refuses. If it is meant to, run `drift refresh --accept`.",
    detect=outcome_changes, phase=Phase.OUTCOMES, refreshable=False)
NOW_SUCCEEDS = Rule("now-succeeds", BREAKING, "failed with {before}, now succeeds",
    "A recorded error is now a success. It is a warning where a missing record now exists, "
    "or this system holds other data.",
    "The recording is of an outage, which a scenario may stage on purpose.",
    "Choose arguments that still fail, or refresh the recordings.",
    detect=outcome_changes, phase=Phase.OUTCOMES)
ERROR_CHANGED = Rule("error-changed", BREAKING, "failed with {before}, now fails with {after}",
    "The same call fails with another type of error, or another code. Other changes in its "
    "body come under the other rules, at `$.error.body`.",
    "Only the wording of the error differs.",
    "Correct the code that handles this error, then refresh the recordings.",
    detect=outcome_changes, phase=Phase.OUTCOMES)
ARGUMENTS_REJECTED = Rule(
    "arguments-rejected", BREAKING, "no longer accepts the recorded arguments: {after}",
    "A recorded success is refused as invalid, or its arguments break the `inputSchema` "
    "that an MCP server now publishes.",
    "The recording is of that very refusal.",
    "Change how the agent calls the tool, then record these scenarios again.",
    detect=outcome_changes, phase=Phase.OUTCOMES, refreshable=False)
TOOL_GONE = Rule("tool-gone", BREAKING, "is gone: {after}",
    "The server no longer lists the tool, or answers that the route or operation does not "
    "exist: a 410, a 405, or a 404 that is not the tool's own.",
    "Only a record is missing.",
    "Move the agent to what replaced the tool, then record these scenarios again.",
    detect=outcome_changes, phase=Phase.OUTCOMES, refreshable=False)
RECORD_MISSING = Rule("record-missing", WARNING, "no longer finds a recorded record: {after}",
    "A recorded success is now a \"not found\", says that nothing was found, or is null.",
    "The recording is of that \"not found\".",
    "Nothing is wrong with the tool. Add a probe for a record that exists, so that it stays "
    "checked.",
    detect=outcome_changes, phase=Phase.OUTCOMES, refreshable=False)
# fmt: on

_RULES = {
    Meaning.TOOL_GONE: TOOL_GONE,
    Meaning.RECORD_MISSING: RECORD_MISSING,
    Meaning.REJECTED: ARGUMENTS_REJECTED,
    Meaning.OTHER: NOW_FAILS,
}
