"""Which recording answers a call, where several scenarios are served at once."""

from collections.abc import Sequence

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import OUTAGE, answer_text, outcome_of
from mockdrift._core.calls.playback import PendingCall, Playback, UnrecordedCall, describe_call
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._workflows.shared.flags import Console
from mockdrift._workflows.shared.project import Project


class Answers:
    def __init__(
        self, project: Project, scenarios: Sequence[Scenario], console: Console, *, loop: bool
    ) -> None:
        """With `loop`, a call's recordings start over once they are used up."""
        self._project, self._console = project, console
        match = project.config.match
        self._playbacks = {s.path: Playback(s, match, loop=loop) for s in scenarios}
        self._all = Playback(Scenario("", tuple(c for s in scenarios for c in s.calls)), match)
        self._remarks: set[str] = set()

    def to(self, readings: Sequence[PendingCall]) -> Call:
        """The answer to the first way to read a request that has one; else raise UnrecordedCall."""
        redacted, used_up = list(map(self._redacted, readings)), None
        # A client may send the real value, where the recording holds its stand-in.
        for pending in (*redacted, *readings):
            try:
                if playback := self._playback_of(pending):
                    return playback.answer(pending)
            except UnrecordedCall as error:
                used_up = used_up or error
        raise used_up or self._all.unrecorded(redacted[0])

    def unrecorded(self, pending: PendingCall) -> UnrecordedCall:
        return self._all.unrecorded(self._redacted(pending))

    def _playback_of(self, pending: PendingCall) -> Playback | None:
        """That of the first scenario with this call. Those that stage an outage come last."""
        policy = self._project.config.tool(pending.tool).policy
        held = {
            path: calls
            for path, playback in self._playbacks.items()
            if (calls := list(playback.recordings_of(pending).values()))
        }
        if not held:
            return None
        first = min(held, key=lambda path: OUTAGE in (outcome_of(c, policy) for c in held[path]))
        said = {path: list(map(answer_text, calls)) for path, calls in held.items()}
        if others := [path for path in held if said[path] != said[first]]:
            self._remark(held[first][0], first, others)
        return self._playbacks[first]

    def _remark(self, call: Call, chosen: str, others: list[str]) -> None:
        more = f" and {len(others) - 1} more" if others[1:] else ""
        remark = (
            f"scenarios disagree on {describe_call(call.tool, call.args)}: it is answered from"
            f" {chosen}, not from {others[0]}{more}; choose with --scenario"
        )
        if remark not in self._remarks:
            self._remarks.add(remark)
            self._console.warn(self._project.redactor.without_secrets(remark))

    def _redacted(self, pending: PendingCall) -> PendingCall:
        return pending._replace(args=self._project.redactor.value(pending.args))
