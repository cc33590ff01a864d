"""Whether a tool cares about a change in its API, as runs on saved and moved answers show."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mockdrift._core.calls.call import Call
from mockdrift._core.compare.changes import BREAKING, INFO, WARNING, Change, Severity
from mockdrift._core.upstream.answers import AnswerChange, brings_other_values
from mockdrift._core.upstream.runs import Outcome, Run, Usage, usage_of
from mockdrift._core.values.layouts import words_of
from mockdrift._core.values.paths import last_key
from mockdrift._core.values.regex import regex
from mockdrift._core.verdict.upstream import ALREADY_RECORDED, Reading

_WORD = regex(r'[^\s",{}\[\]]+')
_CLOCK = regex(r"\d:\d\d|\d{4}-\d\d-\d\d|\d{10}|[\da-f]{8}-[\da-f]{4}-")


class ChangeEffect(NamedTuple):
    severity: Severity
    reading: Reading
    why: str = ""
    read_at: Sequence[str] = ()
    after: Outcome | None = None
    """What it would say, if that is something else."""
    is_missed: bool = False


_CORRECTED = ChangeEffect(INFO, Reading.RIGHT, "the tool reads the new shape")
_UNREAD = ChangeEffect(INFO, Reading.RIGHT, "the tool's result does not depend on it")


@dataclass(frozen=True)
class Trial:
    """The runs of one call, for the changes of one round."""

    recorded: Call
    said: Call | None
    """What it made of the saved answers, if that was kept. The recording may be of other values."""
    before: Run
    again: Outcome
    """The same once more, after all other runs: what differs is the clock's or chance's."""
    together: Run
    last: Run
    """With the changes of the later rounds too."""
    now: Run
    """On the fresh answers, whose values may lead it down another branch."""

    def effects(self, changes: Sequence[AnswerChange], alone: Sequence[Run]) -> list[ChangeEffect]:
        return list(map(self._capped, changes, self._effects(changes, alone)))

    def _effects(self, changes: Sequence[AnswerChange], alone: Sequence[Run]) -> list[ChangeEffect]:
        found = list(map(self._effect, changes, alone))
        if not self.differs(self.together) or any(effect.after for effect in found):
            return found
        # One change may hide another, or only all together may show.
        joint = [self._effect(change, self.together) for change in changes]
        blames_all = self.is_as_saved and not any(e.after and e.read_at for e in joint)
        return [
            new if new.read_at or blames_all else old for old, new in zip(found, joint, strict=True)
        ]

    def differs(self, run: Run) -> bool:
        return self._differs_in(run, "said") or self._differs_in(run, "requests")

    def _differs_in(self, run: Run, part: str) -> bool:
        first, second, *others = (
            getattr(each, part) for each in (self.before.outcome, self.again, *run[:2])
        )
        if first == second:
            return first not in others
        ours, theirs = _words(first), _words(second)
        most = max(ours.total(), theirs.total())
        return all((ours & theirs) - now or now.total() > most for now in map(_words, others))

    @property
    def saved(self) -> Call:
        return self.said or self.recorded

    def _gives(self, call: Call, run: Run) -> bool:
        slack = _distance(self.before.outcome.said, self.again.said)
        return _distance(run.outcome.said, Outcome(call).said) <= slack

    @cached_property
    def is_as_saved(self) -> bool:
        """Whether the tool still makes of the old answers what it made of them."""
        return self._gives(self.saved, self.before)

    def _effect(self, each: AnswerChange, run: Run) -> ChangeEffect:
        use, live = (usage_of(each, self.before, own) for own in (run, self.now))
        reads_new_key = use.reads_new_key or (
            live.reads_new_key and not (use.is_missed or live.is_missed)
        )
        wants_it = each.loses_keys and not reads_new_key and bool(use.is_missed or use.places)
        if not wants_it and self._is_corrected(run, reads_new_key and not use.is_missed):
            return _CORRECTED
        if (
            each.loses_keys
            and live.reads_new_key
            and live.is_missed
            and self._gives(self.saved, self.now)
        ):
            return _CORRECTED  # It falls back on the new key.
        is_recorded = [self._gives(self.recorded, own) for own in (self.before, self.last)]
        if is_recorded == [False, True] and not wants_it:
            return ChangeEffect(INFO, Reading.RIGHT, ALREADY_RECORDED)
        fails = self.before.outcome.has_failed and self.together.outcome.has_failed
        if fails and not self.saved.error and not (use.is_missed and self.differs(run)):
            return unknown(self.before.outcome.said)
        if self.differs(run):
            return self._of_another_result(each, run, use, wants_it)
        if wants_it and (use.is_watched or not each.has_key_elsewhere):
            why = "the tool reads it, and its default happens to equal the saved value"
            reading = Reading.WRONG if use.is_missed else Reading.UNSURE
            return ChangeEffect(WARNING, reading, why, use.places)
        if each.loses_keys and not live.reads_new_key:
            return self._of_a_key_unread(each, live)
        return _UNREAD

    def _is_corrected(self, run: Run, reads_only_new_key: bool) -> bool:
        said = Outcome(self.saved).said
        if self.before.outcome.said != said and said in (run.outcome.said, self.last.outcome.said):
            return True
        is_right = self._gives(self.saved, run) or self._gives(self.saved, self.last)
        return not self.is_as_saved and (is_right or reads_only_new_key)

    def _of_a_key_unread(self, each: AnswerChange, live: Usage) -> ChangeEffect:
        """The saved values may never lead to the look-up, or a correction may have gone wrong."""
        if live.is_missed:
            return ChangeEffect(BREAKING, Reading.WRONG, "", live.places, self.now.outcome, True)
        lacking = words_of(Outcome(self.saved).said) - words_of(self.last.outcome.said)
        if self.is_as_saved or not (each.successors and lacking & each.words):
            return _UNREAD
        why = "the tool no longer shows this value, under either name"
        if live.suspects:
            return ChangeEffect(BREAKING, Reading.UNSURE, why, live.suspects, self.last.outcome)
        return ChangeEffect(WARNING, Reading.UNSURE, why)

    def _of_another_result(
        self, each: AnswerChange, run: Run, use: Usage, wants_it: bool
    ) -> ChangeEffect:
        change, after = each.change, run.outcome
        raises = after.has_failed and not self.before.outcome.has_failed
        raised_at = [run.raised_at] if raises and run.raised_at else []
        places = use.places or (raised_at if use.is_watched else []) or use.suspects or raised_at
        effect = ChangeEffect(BREAKING, Reading.UNSURE, "", places, after, use.is_missed)
        is_shown = raises or use.is_missed
        if not (is_shown or wants_it) and (doubt := self._doubt(each, run)):
            return effect._replace(severity=WARNING, why=doubt)
        is_wrong = is_shown or (each.loses_keys and not self._passes_on(change, after))
        return effect._replace(reading=Reading.WRONG) if change.holds and is_wrong else effect

    def _capped(self, each: AnswerChange, effect: ChangeEffect) -> ChangeEffect:
        """A change that may be the data's own doing is a warning at most.

        Not so a key that the tool wants, if others came in its place and no state has moved.
        """
        if each.change.severity is BREAKING or effect.severity is INFO:
            return effect
        is_replaced = each.successors and effect.reading is Reading.WRONG and not each.has_moved_on
        if is_replaced and not usage_of(each, self.before, self.now).reads_new_key:
            return effect
        reading = Reading.UNSURE if each.loses_keys else Reading.RIGHT
        return effect._replace(severity=WARNING, reading=reading)

    def _doubt(self, each: AnswerChange, run: Run) -> str | None:
        if not self._differs_in(run, "said"):
            return "the tool would send other requests"
        if brings_other_values(each):
            return "the values differ too, and may be all that the tool shows"
        if self.said and not self.is_as_saved:
            return "the tool itself has changed since its answers were saved"
        return None

    def _passes_on(self, change: Change, after: Outcome) -> bool:
        """Whether the very key went from the result, or its successor came."""
        old, new = (set(re.findall(r"\w+", each.said)) for each in (self.before.outcome, after))
        return (
            last_key(change.source or change.path) in old - new or last_key(change.to) in new - old
        )


def unknown(reason: str) -> ChangeEffect:
    return ChangeEffect(WARNING, Reading.UNSURE, f"the tool could not be run again: {reason}")


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text))


def _distance(ours: str, theirs: str) -> int:
    """In words, times and ids aside."""
    a, b = (Counter(w for w in _WORD.findall(t) if not _CLOCK.search(w)) for t in (ours, theirs))
    return max((a - b).total(), (b - a).total())
