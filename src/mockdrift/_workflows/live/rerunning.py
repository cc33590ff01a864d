"""Asking a tool whether it cares: running it offline on its saved answers, old and moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from mockdrift._core.calls.call import Call, failure_from_json
from mockdrift._core.upstream.answers import AnswerChange, move_answers
from mockdrift._core.upstream.effects import ChangeEffect, Trial
from mockdrift._core.upstream.requests import Exchange
from mockdrift._core.upstream.runs import Outcome, Read, Run
from mockdrift._core.values.editing import edit_at
from mockdrift._core.values.json import JsonObject, canonical
from mockdrift._core.values.paths import Each
from mockdrift._store.fixtures import Saved
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import ToolRequest
from mockdrift._transports.kinds.python.reruns import Reruns
from mockdrift._workflows.live.client import START_UP
from mockdrift._workflows.live.planning import PlannedCall, ToolCheck
from mockdrift._workflows.shared.calling import within
from mockdrift._workflows.shared.project import Project


@dataclass
class Rerunning:
    """One call of a tool that only reads."""

    project: Project
    reruns: Reruns
    check: ToolCheck
    planned: PlannedCall
    saved: Saved

    async def effects(
        self, changes: list[AnswerChange]
    ) -> list[tuple[Outcome, Outcome, ChangeEffect]]:
        """For each change, by round: what the tool says without it, what it said, the effect."""
        found, recorded = [], self._call(self.planned.model.call.to_json())
        said = self._call(self.saved.said) if self.saved.said else None
        last, now = await self._run(changes, changes), await self._run_on_fresh(changes)
        for number, group in groupby(changes, key=lambda each: each.round):
            own, earlier = list(group), [each for each in changes if each.round < number]
            before = await self._run(earlier, own)
            together = await self._run(earlier + own, own)
            alone = [together] * len(own)
            if own[1:] and together.outcome != before.outcome:
                alone = [await self._run([*earlier, each], [each]) for each in own]
            again, _ = await self._once(earlier, own, is_watched=False)
            trial = Trial(recorded, said, before, again, together, last, now)
            was = before.outcome if trial.is_as_saved or not said else Outcome(said)
            found += [(before.outcome, was, effect) for effect in trial.effects(own, alone)]
        return found

    async def _run(self, made: Sequence[AnswerChange], asked: Sequence[AnswerChange]) -> Run:
        outcome, plain = await self._once(made, asked, is_watched=False)
        watched, reply = await self._once(made, asked, is_watched=True)
        return Run(outcome, watched, _reads(reply), plain["mentions"], plain["raised_at"])

    async def _run_on_fresh(self, changes: Sequence[AnswerChange]) -> Run:
        """Its reads are given the positions of the saved answers."""
        fresh = self.planned.exchanges
        places = {id(answer.fresh): answer.position for each in changes for answer in each.answers}
        saved_at = {
            n: places[id(e["response"])] for n, e in enumerate(fresh) if id(e["response"]) in places
        }
        outcome, reply = await self._ask_for(set(saved_at), fresh, is_watched=True)
        reads = [r._replace(position=saved_at.get(r.position, -1)) for r in _reads(reply)]
        return Run(outcome, outcome, reads, reply["mentions"])

    async def _once(
        self, made: Sequence[AnswerChange], asked: Sequence[AnswerChange], *, is_watched: bool
    ) -> tuple[Outcome, JsonObject]:
        answers = move_answers(self.saved.exchanges, made)
        wanted = {position for each in asked for position in each.positions}
        outcome, reply = await self._ask_for(wanted, answers, is_watched=is_watched)
        if not (made or outcome.has_failed) and wanted.isdisjoint(reply["played"]):
            raise Unreachable("it did not make that request")
        return outcome, reply

    async def _ask_for(
        self, wanted: set[int], answers: Sequence[Exchange], *, is_watched: bool
    ) -> tuple[Outcome, JsonObject]:
        """A tool that does not ask for the answers in question may have kept them: start anew."""
        may_remember = self.reruns.is_used
        reply = await self._ask(answers, is_watched, anew=False)
        if may_remember and wanted - set(reply["played"]):
            reply = await self._ask(answers, is_watched, anew=True)
        requests = canonical(sorted(map(canonical, reply["asked"])))
        if "unreachable" in reply:
            return Outcome(None, reply["unreachable"]["reason"], requests), reply
        return Outcome(self._call(reply), "", requests), reply

    async def _ask(
        self, answers: Sequence[Exchange], is_watched: bool, *, anew: bool
    ) -> JsonObject:
        tool, (scenario, _, model) = self.check.tool, self.planned.model
        assert tool.service
        args = self.saved.args if self.planned.is_probe else self.planned.args
        like = self.check.normalizer.like(Call(tool.name, args))
        request = ToolRequest(tool.name, tool.target, args, like, model.context, scenario)
        timeout = tool.service.timeout
        await within(max(timeout, START_UP), self.reruns.open(anew=anew), "it did not start")
        return await within(timeout, self.reruns.call(request, answers, is_watched))

    def _call(self, said: JsonObject) -> Call:
        error = failure_from_json(said["error"]) if "error" in said else None
        call = Call(self.check.tool.name, self.planned.args, said.get("result"), error)
        call = self.check.normalizer.normalize(call)
        for path in self.check.tool.policy.ignore:
            call = call._replace(result=edit_at(call.result, path, lambda _: None))
        clean = self.project.redactor.call(call, self.check.tool.policy, args=False)
        return clean._replace(cause=call.cause)


def _reads(reply: JsonObject) -> list[Read]:
    return [
        Read(position, tuple(Each.ITEM if step is None else step for step in path), *rest)
        for position, path, *rest in reply["reads"]
    ]
