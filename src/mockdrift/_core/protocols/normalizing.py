"""Fresh calls in the form that the recordings have.

A whole MCP envelope, JSON as text and the parsed value are one answer written three ways. Which of
them a team recorded is its own habit, and a difference in it is never drift.
"""

from collections.abc import Sequence
from contextlib import suppress

from mockdrift._core.calls import outcomes
from mockdrift._core.calls.call import (
    NOT_FOUND,
    UNKNOWN_ERROR,
    Call,
    Failure,
    NotCaptured,
    value_key,
)
from mockdrift._core.calls.meanings import says_nothing_found
from mockdrift._core.calls.outcomes import ERROR_IN_RESULT, OUTAGE, SUCCESS
from mockdrift._core.calls.placeholders import fill
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.protocols.envelopes import (
    conform_envelope,
    content_of,
    failure_in,
    has_failed,
    is_envelope,
    make_envelope,
    may_be_an_item,
)
from mockdrift._core.protocols.streams import events_like
from mockdrift._core.protocols.wrappers import answer_in, is_wrapped, wrap_like
from mockdrift._core.values.json import (
    Json,
    JsonObject,
    canonical,
    dump_like,
    parse_nested_json,
    to_text,
    try_parse,
    without_nulls,
)
from mockdrift._core.values.record_match import match_records
from mockdrift._core.values.reprs import from_repr
from mockdrift._core.values.secrets import is_stand_in

_AS_TEXT, _NULLS, _ARG_NULLS = NotCaptured.RESULT_TYPE, NotCaptured.NULLS, NotCaptured.ARG_NULLS
# Tuples, since testing a flag takes longer than all else that most calls need.
_OF_A_VALUE = (NotCaptured.NOTHING, _NULLS | _ARG_NULLS, _NULLS, _ARG_NULLS)
_OF_A_TEXT = (_AS_TEXT, _AS_TEXT | _ARG_NULLS)
_USUAL = _OF_A_VALUE + _OF_A_TEXT


class Normalizer:
    """The forms of one tool's recordings."""

    def __init__(self, recordings: Sequence[Call], policy: Policy) -> None:
        self._policy = policy
        successes = [call for call in recordings if outcomes.outcome_of(call, policy) == SUCCESS]
        self._usual = max(successes, key=lambda call: bool(call.result), default=None)
        self._results = [call.result for call in successes]
        self._by_args = {call.args_key: call for call in (*recordings, *successes)}
        self._redacted = set(filter(is_stand_in, self._by_args))
        self._by_url = {_as_in_a_url(call.args): call.args for call in recordings}
        self._args_with_nulls = {
            key: call.args
            for call in recordings
            if (key := value_key(without_nulls(call.args))) not in self._by_args
        }
        self._has_contexts = any(call.context for call in recordings)
        self._are_bare = not (self._redacted or self._has_contexts) and all(
            call.error or _is_bare(call.result) for call in recordings
        )
        self._always_finds = bool(successes) and not any(
            says_nothing_found(bare_content(call.result)) for call in recordings
        )
        self._alike: dict[str, list[Call]] = {}
        for call in recordings:
            self._alike.setdefault(call.args_key, []).append(call)

    def like(self, call: Call) -> Json:
        """The recorded result that a fresh one for this call should resemble."""
        return self._like(self._by_args.get(call.args_key))

    def _like(self, own: Call | None) -> Json:
        usual = self._usual.result if self._usual else None
        if not own or own.error:
            return usual
        return usual if not own.result and type(own.result) is type(usual) else own.result

    def normalize(self, call: Call) -> Call:
        """May raise `KindHidden`, for a call in which the tracer hid values."""
        call = self._normalize(call)
        if call.omitted not in _USUAL and NotCaptured.VALUES in call.omitted:
            call = call._replace(result=fill(call.result, [self.like(call), *self._results]))
        if call.error or (_is_bare(call.result) and len(call.result) > 1):
            return call
        return call._replace(cause=NOT_FOUND) if self._has_found_nothing(call) else call

    def _has_found_nothing(self, call: Call) -> bool:
        """Whether a result is null or says that nothing was found, unlike what was recorded."""
        is_empty = (content := bare_content(call.result)) in (None, "")
        if not (is_empty or says_nothing_found(content)):
            return False
        if not (own := self._by_args.get(call.args_key)):
            return self._always_finds and not is_empty
        was = bare_content(own.result)
        has_found = bool(was) and (_is_nested(was) or not is_empty) and not says_nothing_found(was)
        return has_found and outcomes.outcome_of(own, self._policy) == SUCCESS

    def _normalize(self, call: Call) -> Call:
        if self._args_with_nulls and _ARG_NULLS in call.omitted:
            call = call._replace(args=self._args_with_nulls.get(call.args_key, call.args))
        if self._are_bare and not (call.error or call.streamed or call.context):
            # Most calls differ from the recordings in no more than being text.
            if call.omitted in _OF_A_VALUE and _is_bare(call.result):
                return call
            if call.omitted in _OF_A_TEXT and _is_bare(value := parse_nested_json(call.result)):
                return Call(call.tool, call.args, value, None, call.run, call.at, call.omitted)
        call = self._normalize_answer(call)
        if self._has_contexts:
            return call if call.context else self._with_context(call)
        return call._replace(context=None) if call.context else call

    def _with_context(self, call: Call) -> Call:
        """Traces seldom keep the context. The closest recording's lets a call be judged beside it.

        One that ended otherwise is no guide: another customer may well be refused the same order.
        """
        outcome, value = outcomes.outcome_of(call, self._policy), outcomes.judged_value(call)
        candidates = self._alike.get(call.args_key, ())
        closest = min(
            (own for own in candidates if outcomes.outcome_of(own, self._policy) == outcome),
            key=lambda own: match_records(outcomes.judged_value(own), value).differing(),
            default=None,
        )
        if closest is None or not all(own.context for own in candidates):
            return call
        return call._replace(context=closest.context, omitted=call.omitted | NotCaptured.CONTEXT)

    def _normalize_answer(self, call: Call) -> Call:
        if NotCaptured.ARG_TYPES in call.omitted:
            call = call._replace(args=self._by_url.get(_as_in_a_url(call.args), call.args))
        if self._redacted:
            clean = call._replace(args=Redactor().value(call.args))
            call = clean if clean.args_key in self._redacted else call
        own = self._by_args.get(call.args_key)
        if call.error:
            return self._normalize_error(call, call.error, own)
        if is_envelope(call.result) and has_failed(call.result):
            if not (own and is_envelope(own.result)):
                return self._normalize_error(call, failure_in(call.result), own)
        elif NotCaptured.ERROR_MARK in call.omitted and self._is_unmarked_error(call, own):
            kind = own.error.type if own and own.error else UNKNOWN_ERROR
            error = Failure(kind, str(call.result))
            return call._replace(
                result=None, error=error, omitted=call.omitted | NotCaptured.ERROR_DETAIL
            )
        result = _in_form(call, self._like(own))
        return call if result is call.result else call._replace(result=result)

    def _normalize_error(self, call: Call, error: Failure, own: Call | None) -> Call:
        if outcomes.outcome_of(call, self._policy) == OUTAGE:
            return call
        if own and not own.error and outcomes.outcome_of(own, self._policy) == ERROR_IN_RESULT:
            # The agent's own tool hands errors back as results.
            answer = error.body if isinstance(parse_nested_json(own.result), dict) else None
            handed = call._replace(error=None, result=answer)
            handed = handed._replace(result=_in_form(handed, own.result))
            if answer is not None and outcomes.outcome_of(handed, self._policy) == ERROR_IN_RESULT:
                return handed
            return call._replace(
                result=None, error=error, omitted=call.omitted | NotCaptured.ERROR_DETAIL
            )
        if own and own.error and own.error.body is None:
            error = error._replace(body=None)
        elif own and own.error and is_envelope(own.error.body) and is_envelope(error.body):
            error = error._replace(body=conform_envelope(error.body, own.error.body))
        return call._replace(result=None, error=error)

    def _is_unmarked_error(self, call: Call, own: Call | None) -> bool:
        if own and not own.error and outcomes.outcome_of(own, self._policy) != SUCCESS:
            return False
        if own and own.error and outcomes.outcome_of(call, self._policy) != SUCCESS:
            return True
        value, usual = call.result, self._usual and parse_nested_json(self._usual.result)
        prose = isinstance(value, str) and try_parse(value) is value
        return prose and (bool(own and own.error) if usual is None else not _is_text(usual))


def bare_content(result: Json) -> Json:
    """A result out of any wrapper, envelope or JSON text."""
    result = answer_in(result) if is_wrapped(result) else result
    return parse_nested_json(content_of(result, None) if is_envelope(result) else result)


def _is_bare(value: Json) -> bool:
    """Whether a value is an object or a list that stands in no wrapper."""
    if isinstance(value, dict):
        # Every envelope and wrapper has this key, and most results do not.
        if "content" in value and (is_envelope(value) or is_wrapped(value)):
            return False
        return "ResponseMetadata" not in value
    return isinstance(value, list)


def _is_text(value: Json) -> bool:
    return isinstance(value, str) or (is_envelope(value) and _is_text(content_of(value, None)))


def _in_form(call: Call, like: Json) -> Json:
    if is_wrapped(like) and not is_wrapped(call.result):
        return wrap_like(_in_form(call, answer_in(like)), like)
    if is_wrapped(call.result) and not is_wrapped(like):
        call = call._replace(result=answer_in(call.result), omitted=call.omitted | _AS_TEXT)
    return _write_like(call, like)


def _write_like(call: Call, like: Json) -> Json:
    value = call.result
    if is_envelope(like):
        return conform_envelope(value if is_envelope(value) else make_envelope(value, like), like)
    if is_envelope(value):
        value = content_of(value, like)
    if isinstance(like, str):
        untyped = NotCaptured.RESULT_TYPE in call.omitted or (
            parse_nested_json(like) is not like and _is_nested(value)
        )
        return dump_like(value, like) if untyped and not isinstance(value, str) else value
    if isinstance(value, str) and NotCaptured.RESULT_TYPE in call.omitted:
        value = _from_text(value, like)
    elif _is_nested(like):
        value = parse_nested_json(value)
    if NotCaptured.NESTING in call.omitted and isinstance(like, dict) and like.keys() == {"result"}:
        return value if isinstance(value, dict) and "result" in value else {"result": value}
    if NotCaptured.NESTING in call.omitted and like and may_be_an_item(value, like):
        return [value]
    if call.streamed and like and isinstance(like, list):
        return events_like(value, like)
    if isinstance(like, dict) and isinstance(value, dict) and "ResponseMetadata" in like:
        return {**value, "ResponseMetadata": like["ResponseMetadata"]}
    return value


def _from_text(text: str, like: Json) -> Json:
    """LangChain and Strands write what JSON cannot hold, such as a dataclass, with `str`."""
    value = try_parse(text)
    with suppress(ValueError):
        return from_repr(text) if value is text and _is_nested(like) else value
    return value


def _is_nested(value: Json) -> bool:
    return isinstance(value, dict | list)


def _as_in_a_url(args: JsonObject) -> str:
    def spelt(value: Json) -> Json:
        if isinstance(value, list):
            return spelt(value[0]) if len(value) == 1 else list(map(spelt, value))
        text = to_text(value)
        return text.lower() if text in ("True", "False") else text

    return canonical({name: spelt(value) for name, value in args.items() if value is not None})
