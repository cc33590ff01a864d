"""Holding the live answers of the APIs behind Python tools against their saved ones."""

import linecache
from collections.abc import Sequence

from mockdrift._core.calls.outcomes import SUCCESS, outcome_of
from mockdrift._core.compare.changes import moves_in
from mockdrift._core.compare.judge import judge
from mockdrift._core.compare.rules.upstream import UPSTREAM_CHANGED
from mockdrift._core.evidence.collecting import collect_evidence
from mockdrift._core.upstream.answers import (
    Answer,
    AnswerChange,
    answer_changes,
    pair_answers,
    policy_for_answers,
)
from mockdrift._core.upstream.effects import ChangeEffect, unknown
from mockdrift._core.upstream.runs import Outcome
from mockdrift._core.values.paths import untag
from mockdrift._core.verdict.upstream import Upstream, UpstreamChange
from mockdrift._traffic.cassette import SavedExchange
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.kinds.python.reruns import Reruns
from mockdrift._workflows.live.answers import outage_in_answer
from mockdrift._workflows.live.planning import PlannedCall, ToolCheck, saved_requests
from mockdrift._workflows.live.rerunning import Rerunning
from mockdrift._workflows.live.saving import hide_answers
from mockdrift._workflows.shared.project import Project


def find_changes(project: Project, check: ToolCheck) -> list[AnswerChange]:
    """A call whose API answered with an outage in a success's place is discarded."""
    policy, answers = policy_for_answers(check.tool.policy), []
    for planned in (planned for planned in check.plan if planned.answer and not planned.trouble):
        if saved := saved_requests(planned, check):
            own = list(pair_answers(planned.id, planned.args, saved.exchanges, planned.exchanges))
            if outage := next(filter(None, (_outage(project, check, each) for each in own)), None):
                planned.answer, planned.trouble = None, outage
            else:
                answers += own
    check.seen.sees_upstream = any(answer.saved and answer.fresh for answer in answers)
    known = {answer.operation for answer in answers if answer.saved}
    check.unjudged = sorted({a.route for a in answers if a.operation not in known})
    return [each for each in answer_changes(answers, policy) if each.answers]


def _outage(project: Project, check: ToolCheck, answer: Answer) -> str | None:
    if not (answer.saved and answer.fresh):
        return None
    policy = policy_for_answers(check.tool.policy)
    old, new = answer.as_call(answer.saved), answer.as_call(answer.fresh)
    if outcome_of(new, policy) in (SUCCESS, outcome_of(old, policy)):
        return None
    outage = outage_in_answer(new, policy, project.redactor)
    return f"{answer.route}: {outage.reason}" if outage else None


async def weigh_changes(
    project: Project,
    changed: Sequence[tuple[ToolCheck, list[AnswerChange]]],
    shared: list[SavedExchange],
) -> None:
    """Find out what they mean to each of one service's tools."""
    service = changed[0][0].tool.service
    assert service
    reruns = Reruns(service.settings, project.config.root, shared)
    try:
        for check, changes in changed:
            await _weigh(project, reruns, check, sorted(changes, key=lambda each: each.round))
    finally:
        await reruns.close()


async def _weigh(
    project: Project, reruns: Reruns, check: ToolCheck, changes: list[AnswerChange]
) -> None:
    obstacle = "it writes" if check.writes else None
    for planned in check.plan:
        own = [each for change in changes if (each := change.within(planned.id)).answers]
        if not own or not (saved := saved_requests(planned, check)):
            continue
        try:
            if obstacle:
                raise Unreachable(obstacle)
            effects = await Rerunning(project, reruns, check, planned, saved).effects(own)
        except Unreachable as trouble:
            obstacle = trouble.reason if trouble.timed_out else obstacle
            effects = [(Outcome(None), Outcome(None), unknown(trouble.reason))] * len(own)
        check.seen.upstream += [
            _as_change(project, check, planned, each, *found)
            for each, found in zip(own, effects, strict=True)
        ]


def _as_change(
    project: Project,
    check: ToolCheck,
    planned: PlannedCall,
    each: AnswerChange,
    before: Outcome,
    said: Outcome,
    effect: ChangeEffect,
) -> UpstreamChange:
    cause, after, policy = each.change, effect.after, check.tool.policy
    consequences = []
    if before.call and after and after.call:
        now = collect_evidence([after.call], policy, [before.call.key])
        consequences = judge([before.call], now, policy).changes
    file, _, line = next(iter(effect.read_at), ":0").rpartition(":")
    return UpstreamChange(
        UPSTREAM_CHANGED,
        cause.path,
        effect.severity,
        after=cause.message,
        evidence=effect.why or cause.evidence.replace("recordings", "saved answers"),
        holds=None,
        calls=frozenset(recording.call.key for recording in planned.recordings) or None,
        outcome=None,
        cause=cause,
        upstream=Upstream(each.answers[0].route, cause.rule.id, tuple(effect.read_at)),
        reading=effect.reading,
        code=linecache.getline(str(project.config.root / file), int(line)).strip() if file else "",
        example=_example(said, after) if after else {},
        consequences=frozenset((change.rule, untag(change.path)) for change in consequences),
        raises=bool(after and after.has_failed and not before.has_failed),
        is_missed=effect.is_missed,
    )


def _example(said: Outcome, after: Outcome) -> dict[str, str]:
    is_same = after.shown == said.shown
    return {
        "before": said.shown,
        "after": "the same, after other requests" if is_same else after.shown,
    }


def hide_private_values(project: Project, check: ToolCheck) -> None:
    """What stands at a `redact` path in an answer is hidden in the tool's words too, even moved."""
    policy = check.tool.policy.after(moves_in(change.cause for change in check.seen.upstream))
    if check.tool.gets_context:
        hide_answers(project, (e for planned in check.plan for e in planned.exchanges), policy)
