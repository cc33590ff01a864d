"""One tool's refresh, in memory."""

from typing import NamedTuple

from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Severity
from mockdrift._core.repair.rewriting import Repair
from mockdrift._core.verdict.evaluate import Observation, ToolCase
from tests.support.judging import DEFAULT, evidence


class Refreshed(NamedTuple):
    calls: list
    """All the recordings afterwards, rewritten or not."""
    stale: list
    refused: list
    """The scenarios in which `--accept` would go further."""
    tool: Repair

    @property
    def answers(self):
        return [call.error or call.result for call in self.calls]

    @property
    def outcome(self):
        return self.answers, self.stale, self.refused


def refresh(
    recorded, fresh, *, names="abcdef", only=None, policy=DEFAULT, contract=None, waivers=(), **how
):
    """Each recording is in the scenario that has its letter of `names`."""
    recordings = [Recording(names[n], n, call) for n, call in enumerate(recorded)]
    chosen = [recording for recording in recordings if recording.scenario in (only or names)]
    case = ToolCase("tool", recordings, chosen, policy, contract, waivers, Redactor())
    seen = Observation(evidence(recorded, fresh, policy), how.pop("gap", None), latest=fresh)
    tool = Repair(case, seen, Severity.BREAKING, **{"redact": False} | how)
    new = {rewrite.position: rewrite.new for rewrite in tool.run()}
    return Refreshed(
        [new.get(n, call) for n, call in enumerate(recorded)],
        sorted({name for finding in tool.left() for name in finding.scenarios}),
        sorted(name for scenarios in tool.refusals().values() for name in scenarios),
        tool,
    )
