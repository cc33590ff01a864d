"""What `infer` and `refresh` did, as text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from mockdrift._core.calls.call import Call
from mockdrift._core.values.json import Json, canonical, map_leaves, parse_nested_json, preview
from mockdrift._core.values.paths import render
from mockdrift._core.verdict.findings import Finding
from mockdrift._core.verdict.results import Inference, Inferred, Refreshed, Rewrite
from mockdrift._reports.sentences import after_correcting, tally
from mockdrift._reports.terminal import dim, inert, paragraphs, pluralize, styled
from mockdrift._reports.text import finding_lines, remarks, tool_line

_STATES = {
    "new": "green",
    "updated": "yellow",
    "removed": "yellow",
    "refused": "red",
    "unchanged": None,
}
_SIGNS = {"+": "green", "-": "red", "~": "yellow"}
_LISTED = 12


def render_inferred(inference: Inference) -> str:
    outcomes, skipped, notes, gaps, check = inference
    states = [outcome.state for outcome in outcomes]
    summary = [styled(f"{tally(states, 'contract', _STATES)}.", bold=True)]
    if "refused" in states:
        accept = styled("--accept", bold=True)
        summary.append(f"If the tools really changed so, run it again with {accept}.")
    elif "new" in states:
        summary.append(f"Next: commit them, and run {styled(check, bold=True)}")
    changed = (
        line for outcome in outcomes if outcome.state != "unchanged" for line in _contract(outcome)
    )
    return paragraphs(
        changed,
        (tool_line(name, *gap) for name, gap in gaps.items()),
        remarks(skipped, notes),
        summary,
    )


def render_refreshed(outcome: Refreshed, *, dry_run: bool) -> str:
    by_file = groupby(outcome.rewrites, key=lambda rewrite: rewrite.scenario)
    files = [
        [styled(path, bold=True), *(line for r in own for line in _rewrite(r))]
        for path, own in by_file
    ]
    left = [
        [
            *_still_stale(own, outcome.refusals.get(own[0].tool, {})),
            *(line for finding in own for line in finding_lines(finding)),
        ]
        for own in (list(own) for _, own in groupby(outcome.left, key=lambda f: f.tool))
    ]
    pins = [
        [styled(tool, bold=True), *(line for finding in own for line in finding_lines(finding))]
        for tool, own in groupby(outcome.repinned, key=lambda finding: finding.tool)
    ]
    verb = "Would refresh" if dry_run else "Refreshed"
    done = f"{pluralize(len(outcome.rewrites), 'recording')} in {pluralize(len(files), 'scenario')}"
    counts = {"fixture": outcome.fixtures, "pin": len(pins)}
    others = [pluralize(count, noun) for noun, count in counts.items() if count]
    if files:
        others.insert(0, f"{done}, and {pluralize(outcome.contracts, 'contract')}")
    if others:
        summary = styled(f"{verb} {' and '.join(others)}.", bold=True)
    elif outcome.left:
        summary = styled("Nothing could be refreshed.", "red", bold=True)
    elif outcome.is_verified:
        summary = styled("Nothing is stale.", "green", bold=True)
    elif outcome.has_evidence:
        summary = styled("Could not verify everything; the rest is not stale.", "yellow", bold=True)
    else:
        summary = styled("Could not verify: nothing was checked.", "yellow", bold=True)
    unpinned = [finding for finding in outcome.left if not finding.pinned]
    steps = [f"drift explain {f.rule}" for f in unpinned if "correct" not in f.evidence]
    steps += ["drift infer --live --accept"] * (unpinned != list(outcome.left))
    if any("correct" in finding.evidence for finding in outcome.left):
        steps.append(after_correcting(outcome.left, "refresh again"))
    nexts = [f"Next: {styled(step, bold=True)}" for step in dict.fromkeys(steps)]
    if files and not (nexts or dry_run):
        nexts.append("Next: review the diff, and run your tests")
    if any(outcome.refusals.values()):
        nexts.append(
            f"If the tools really answer so, refresh again with {styled('--accept', bold=True)}."
        )
    return paragraphs(
        (tool_line(tool, *gap) for tool, gap in outcome.gaps.items()),
        *files,
        *pins,
        *left,
        remarks(outcome.skipped, outcome.notes),
        [summary, *nexts],
    )


def _still_stale(left: Sequence[Finding], refusals: Mapping[str, Sequence[str]]) -> Iterator[str]:
    misreads = any("correct" in finding.evidence for finding in left)
    why = "it misreads its API" if misreads else "this cannot be derived from the recordings"
    why = "its pin would change in a breaking way" if all(f.pinned for f in left) else why
    yield styled(f"{left[0].tool} is still stale" + f": {why}" * (not refusals), "red", bold=True)
    for reason, paths in refusals.items():
        more = f" and {len(set(paths)) - 1} more" * (len(set(paths)) > 1)
        yield inert(f"  kept {paths[0]}{more}: {reason}")


def _contract(outcome: Inferred) -> Iterator[str]:
    yield f"{styled(outcome.state.ljust(8), _STATES[outcome.state])} {inert(outcome.path)}"
    yield from _list([f"{styled('breaking', 'red')} {inert(text)}" for text in outcome.breaks], 9)
    yield from _list([styled(line, _SIGNS[line[0]]) for line in outcome.differences], 9)
    yield from (" " * 5 + line for finding in outcome.findings for line in finding_lines(finding))
    if outcome.state == "updated" and not (outcome.differences or outcome.findings):
        yield " " * 9 + dim("only its evidence")


def _rewrite(rewrite: Rewrite) -> Iterator[str]:
    yield f"  {inert(rewrite.new.tool)} {dim(f'call {rewrite.position + 1}, {rewrite.how}')}"
    lines = _differences(_answer(rewrite.old), _answer(rewrite.new))
    yield from _list([styled(line, _SIGNS[line[0]]) for line in lines], 4)


def _list(lines: list[str], margin: int) -> Iterator[str]:
    more = [dim(f"and {len(lines) - _LISTED} more")] if lines[_LISTED:] else []
    return (" " * margin + line for line in lines[:_LISTED] + more)


def _answer(call: Call) -> Json:
    return {"error": call.error.to_json()} if call.error else _unfold(call.result)


def _unfold(value: Json) -> Json:
    """The value with JSON text read, so that a change within it shows as such."""
    inner = parse_nested_json(value)
    return map_leaves(inner, _unfold) if isinstance(inner, dict | list) else inner


def _differences(old: Json, new: Json) -> list[str]:
    from deepdiff import DeepDiff

    tree = DeepDiff(
        old,
        new,
        view="tree",
        ignore_private_variables=False,
        ignore_nan_inequality=True,
        threshold_to_diff_deeper=0,
        zip_ordered_iterables=True,
    )
    rows = []
    for kind, levels in tree.items():
        for level in levels:
            steps = level.path(output_format="list")
            place = "$" + "".join(
                f"[{s}]" if isinstance(s, int) else render((s,))[1:] for s in steps
            )
            if kind.endswith("removed"):
                line = f"- {place}: {preview(level.t1)}"
            elif kind.endswith("added"):
                line = f"+ {place}: {preview(level.t2)}"
            else:
                line = f"~ {place}: {preview(level.t1)} → {preview(level.t2)}"
            rows.append((canonical(steps[:-1]), line[0] != "-", line))
    lines = [line for *_, line in sorted(rows)]
    return lines or ["~ the same values, with JSON text read or written"]
