"""The handlers that note a model's turns, and that answer from the noted ones."""

import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mockdrift._core.calls.prompts import (
    Prompt,
    Volatile,
    diff_lines,
    is_explained_by,
    trimmed,
    without_volatile,
)
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.turns import users_of
from mockdrift._core.values.json import Json, JsonObject, map_leaves
from mockdrift._models.recorded import Question, read_question, read_turn, refuse_turn, write_turn
from mockdrift._traffic import chain
from mockdrift._traffic.cassette import with_placeholders
from mockdrift._traffic.exchange import Exchange, Handler, Request, Response
from mockdrift._traffic.fixtures import response_from_json, response_to_json
from mockdrift._traffic.outages import Unreachable

_ABOUT_THE_REQUEST = (400, 413, 422)
"""An agent may have an answer to these, as to a context that is too long."""
_LONGEST_WAIT = 2.0
"""Seconds that an answer waits: for the turns recorded before it, or to be cancelled again."""


def prompt_of(question: Question) -> Prompt:
    return Prompt(question.model, trimmed(question.instructions), question.tools, question.schema)


@dataclass(eq=False)
class Asked:
    request: Request
    question: Question
    turn: JsonObject = field(default_factory=lambda: {"unanswered": True})
    outage: Unreachable | None = None


class TurnRecorder(Handler):
    def __init__(self, is_in_a_tool: Callable[[], bool]) -> None:
        self._is_in_a_tool, self._lock = is_in_a_tool, threading.Lock()
        self.asked: list[Asked] = []
        """In the order of their answers. Only the last attempt at each is here."""

    @property
    def reads_bodies(self) -> bool:
        return bool((exchange := chain.under_way.get()) and self._find(exchange.request))

    def answer(self, request: Request) -> None:
        if not self._is_in_a_tool() and (question := read_question(request)):
            with self._lock:
                self.asked = [a for a in self.asked if not (a.outage and a.question == question)]
                self.asked.append(Asked(request, question))

    def watch(self, exchange: Exchange) -> None:
        if not (asked := self._find(exchange.request)):
            return
        asked.outage, response = exchange.outage, exchange.response
        if asked.outage or not response:
            return
        try:
            is_refused = response.status >= 300
            if is_refused and response.status not in _ABOUT_THE_REQUEST:
                raise Unreachable(f"it answered HTTP {response.status}")
            asked.turn = (
                {"error": response_to_json(response)}
                if is_refused
                else read_turn(asked.request, response)
            )
        except Unreachable as outage:
            asked.outage = outage
        with self._lock:
            self.asked.sort(key=lambda each: each is asked)

    def _find(self, request: Request) -> Asked | None:
        return next((asked for asked in self.asked if asked.request is request), None)


class TurnPlayer(Handler):
    """Each request gets the closest unused turn, so concurrent ones may come in any order."""

    def __init__(
        self,
        turns: Sequence[JsonObject],
        prompts: Mapping[str, Prompt],
        volatile: Volatile,
        is_in_a_tool: Callable[[], bool],
        other_results: Sequence[Json],
    ) -> None:
        """An agent may put results into its prompt. Those that the turns never saw may differ."""
        self._turns, self._prompts, self._volatile = turns, prompts, volatile
        self._is_in_a_tool, self._other_results = is_in_a_tool, other_results
        self._users, self._lock = list(users_of(turns)), threading.Lock()
        self.left = list(range(len(turns)))
        self.differences: dict[str, None] = {}
        """What the model would be told that the turns know nothing of."""

    def answer(self, request: Request) -> Response | None:
        if self._is_in_a_tool() or not (question := read_question(request)):
            return None
        with self._lock:
            number = self._take(question)
        if number is None:
            return refuse_turn(request, "mockdrift: no turn is recorded for this request")
        turn, deadline = self._turns[number], time.monotonic() + _LONGEST_WAIT
        if turn.get("unanswered"):
            response = refuse_turn(request, "mockdrift: this request was cancelled when recorded")
            return response._replace(is_due=lambda: time.monotonic() > deadline)

        def is_due() -> bool:
            is_next = min(self.left, default=number) >= number
            return is_next or bool(self.differences) or time.monotonic() > deadline

        response = (
            response_from_json(turn["error"]) if "error" in turn else write_turn(request, turn)
        )
        return response._replace(is_due=is_due)

    def _take(self, question: Question) -> int | None:
        now = prompt_of(question)
        if now not in self._prompts.values():
            now = Prompt(*with_placeholders(now))
        changes = {n: self._prompt_changes(prompt, now) for n, prompt in self._prompts.items()}

        def rank(number: int) -> tuple[int, bool, bool, int]:
            turn = self._turns[number]
            is_other = turn.get("answered", question.answered) != question.answered
            size = len("".join(changes[turn["prompt"]]))
            return size, bool(self._user_changes(number, question)), is_other, number

        best = min(self.left, key=rank, default=None)
        if best is None or (changes[self._turns[best]["prompt"]] and not all(changes.values())):
            self.differences["the model is asked more often than it was"] = None
            return None
        self.left.remove(best)
        found = changes[self._turns[best]["prompt"]]
        found = found + self._user_changes(best, question)
        self.differences |= dict.fromkeys(found)
        return best

    def _prompt_changes(self, old: Prompt, now: Prompt) -> list[str]:
        if self._other_results:
            texts = (without_volatile(prompt.instructions, self._volatile) for prompt in (old, now))
            if self._is_of_results(*texts, may_shrink=False):
                now = now._replace(instructions=old.instructions)
        return old.differences(now, self._volatile)

    def _is_of_results(self, old: str, new: str, *, may_shrink: bool) -> bool:
        text = repr(self._other_results).replace("\\n", " ") + " null"
        words = set(re.findall(r"\w+", text.casefold()))
        return bool(self._other_results) and is_explained_by(words, old, new, may_shrink=may_shrink)

    def _user_changes(self, number: int, question: Question) -> list[str]:
        """Lines may come in any order, as concurrent work may have gathered them."""
        if self._users[number] == question.user:
            return []
        sides = self._users[number], with_placeholders(question.user)
        old, new = (without_volatile("\n".join(side), self._volatile) for side in sides)
        is_same = sorted(old.splitlines()) == sorted(new.splitlines())
        is_same = is_same or self._is_of_results(old, new, may_shrink=True)
        return (
            [] if is_same else ["\n".join(["the user's message changed:", *diff_lines(old, new)])]
        )


def turns_of(
    asked: Sequence[Asked], redactor: Redactor, volatile: Volatile
) -> tuple[list[JsonObject], dict[str, Prompt]]:
    """The turns as a scenario holds them, and their prompts by name."""
    turns, prompts = [], {}
    user: list[str] = []
    for each in asked:
        question = each.question
        prompt = Prompt(*redact_texts(with_placeholders(prompt_of(question)), redactor))
        prompts[name := prompt.name(volatile)] = prompt
        said = [redactor.value(text) for text in with_placeholders(question.user)]
        turn: JsonObject = {"prompt": name} | ({"user": said} if said != user else {})
        if question.answered and not said:  # The server keeps the conversation.
            turn["answered"] = question.answered
        turns.append(turn | redactor.value(each.turn))
        user = said
    return turns, prompts


def redact_texts(value: Json, redactor: Redactor) -> Json:
    """In a schema, what stands under a key such as `password` is no password."""
    return map_leaves(value, lambda leaf: redactor.text(leaf) if isinstance(leaf, str) else leaf)
