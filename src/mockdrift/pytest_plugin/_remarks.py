"""What a green replay does not show. It travels in a test's properties, to get past xdist."""

from collections.abc import Iterator, Set

from mockdrift._config.variables import redactor_of
from mockdrift._reports.rows import some
from mockdrift._workflows.agent.replay import ReplayRun

_KINDS = ("drift_write", "drift_turns_predate", "drift_turns_unused", "drift_write_unsent")
_WRITE, _PREDATE, _UNUSED, _UNSENT = _KINDS
_AGAIN = "Run `drift record --again`."


def remarks_of(run: ReplayRun, *, has_passed: bool) -> Iterator[tuple[str, str]]:
    yield from ((_WRITE, redactor_of(run.config).text(write)) for write in run.outside.writes)
    if run.turns_predate_results:
        yield _PREDATE, run.scenario.path
    elif run.has_unused_turns and has_passed:
        yield _UNUSED, run.scenario.path
    yield from ((_UNSENT, f"{w} in {run.scenario.path}") for w in run.outside.unsent if has_passed)


def remark_lines(remarks: Set[tuple[str, str]]) -> Iterator[str]:
    writes, old, unused, unsent = (
        sorted(what for own, what in remarks if own == kind) for kind in _KINDS
    )
    yield from (f"Warning: {write} was really sent, from outside the tools." for write in writes)
    if writes:
        yield "To refuse such writes, set `sealed = true` under [agent]."
    if unsent:
        yield f"Recorded, and no longer sent: {some(unsent)}."
    if old:
        yield f"The model's turns predate the tool results in {some(old)}. {_AGAIN}"
    if unused:
        yield f"The agent did not ask for all the recorded turns of {some(unused)}. {_AGAIN}"
