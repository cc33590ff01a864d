"""Changes as users read them: one finding per rule and path, with the scenarios that hold it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mockdrift._core.calls.call import Call
from mockdrift._core.calls.outcomes import judged_value, outcome_of
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor
from mockdrift._core.calls.scenarios import Recording
from mockdrift._core.compare.changes import Change, Severity
from mockdrift._core.compare.rules.pins import PinChange
from mockdrift._core.compare.rules.upstream import UPSTREAM_CHANGED
from mockdrift._core.values.json import Json, JsonObject, digest, preview, shorten
from mockdrift._core.values.paths import (
    Each,
    Path,
    Tag,
    last_key,
    render,
    select,
    untag,
)
from mockdrift._core.values.wording import visible
from mockdrift._core.verdict.upstream import Reading, Upstream, UpstreamChange
from mockdrift._core.verdict.waivers import Waiver

_LONGEST_MESSAGE = 240
_ABSENT = "(absent)"


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    tool: str
    path: str
    message: str
    scenarios: tuple[str, ...]
    evidence: JsonObject = field(default_factory=dict)
    waiver: Waiver | None = None
    known: bool = False
    """The baseline has it too, so it does not alert again."""
    lines: Mapping[str, int] = field(default_factory=dict)
    """The line of the recording that holds it, by file."""
    recordings: frozenset[tuple[str, int]] = frozenset()
    """The scenario and position of each that holds it."""
    upstream: Upstream | None = None
    pinned: bool = False
    """It is about the tool's pinned definition, and so counts without a scenario."""

    @property
    def request(self) -> str | None:
        """The request in whose answer its path is, if that is not in the tool's result."""
        return self.upstream.request if self.upstream and self.rule == UPSTREAM_CHANGED.id else None

    @property
    def fingerprint(self) -> str:
        """The same for the same finding in any run, whatever the counts and values."""
        # A baseline that knows one change to a definition must not excuse the next.
        more = self.evidence.get("after", self.message) if self.pinned else self.request
        return digest([self.tool, self.rule, self.path, *filter(None, [more])])

    def fails(self, fail_on: Severity) -> bool:
        """Whether it makes its tool and its scenarios stale."""
        counts = bool(self.scenarios) or self.pinned
        return counts and not self.waiver and self.severity.rank <= fail_on.rank


def waiver_of(change: Change, tool: str, waivers: Sequence[Waiver]) -> Waiver | None:
    return next((w for w in waivers if w.covers(tool, change.rule.id, change.path)), None)


def concerns(change: Change, call: Call, policy: Policy) -> bool:
    """Whether a recording holds what changed."""
    if change.recording:
        return call is change.recording
    if change.calls is not None and call.key not in change.calls:
        return False
    if change.outcome is not None and outcome_of(call, policy) != change.outcome:
        return False
    return change.holds is None or any(map(change.holds, select(judged_value(call), change.path)))


@dataclass(frozen=True)
class Reporter:
    """Turns the changes of one tool into findings."""

    tool: str
    recordings: Sequence[Recording]
    fresh: Mapping[str, Call]
    """The newest call for each recorded set of arguments."""
    policy: Policy
    redactor: Redactor
    waivers: Sequence[Waiver] = ()
    """Those in force today."""
    others: Sequence[Call] = ()
    """Fresh calls with any arguments. Those of traces are masked."""

    def findings(self, changes: Sequence[Change]) -> list[Finding]:
        groups: dict[tuple[str, Severity, Path, str], list[Change]] = {}
        for change, path in _fold_trees(changes):
            request = change.upstream.request if isinstance(change, UpstreamChange) else ""
            groups.setdefault((change.rule.id, change.severity, path, request), []).append(change)
        findings: dict[tuple[str, str, str | None], Finding] = {}
        for (_, _, path, _), group in sorted(groups.items(), key=lambda g: g[0][1].rank):
            if finding := self._finding(path, group):
                findings.setdefault((finding.rule, finding.path, finding.request), finding)
        return sorted(findings.values(), key=lambda f: (f.severity.rank, f.path, f.rule))

    def _finding(self, path: Path, group: list[Change]) -> Finding | None:
        group = [c for c in group if not waiver_of(c, self.tool, self.waivers)] or group
        held = [(c, r) for c in group for r in self.recordings if concerns(c, r.call, self.policy)]
        change = held[0][0] if held else group[0]
        if not held and change.severity is not Severity.INFO and change.calls != frozenset():
            return None
        if isinstance(change, PinChange):
            return self._about_the_pin(change, [recording for _, recording in held])
        summary = change.evidence
        tags = {tuple(step for step in c.path if isinstance(step, Tag)) for c in group}
        if len(tags) == 1 and (own := tags.pop()):
            summary += f', where {own[-1].key} is "{own[-1].word}"'
        holders = [r.call for c, r in held if c is change and c.rule is not UPSTREAM_CHANGED]
        example, upstream, cause = self._example(change, holders), None, change
        if isinstance(change, UpstreamChange):
            upstream, more = self._upstream(change, group)
            example, cause = more | example, change.cause if not holders else change
        is_replaced = cause is not change and cause.after
        if cause.rule.is_absence and not (is_replaced or change.severity is Severity.INFO):
            example["setting"] = f"optional = [{json.dumps(render(path), ensure_ascii=False)}]"
        return Finding(
            change.rule.id,
            change.severity,
            self.tool,
            render(path),
            self._words(change.message, change),
            tuple(sorted({recording.scenario for _, recording in held})),
            {"summary": self._words(summary, change), **example},
            waiver_of(change, self.tool, self.waivers),
            recordings=frozenset(recording[:2] for _, recording in held),
            upstream=upstream,
        )

    def _about_the_pin(self, change: PinChange, held: list[Recording]) -> Finding:
        """Definitions come redacted. An address in one may be the very thing to see."""
        texts = dict(zip(("before", "after"), map(visible, change.texts or ()), strict=False))
        return Finding(
            change.rule.id,
            change.severity,
            self.tool,
            render(change.path),
            shorten(visible(change.message), _LONGEST_MESSAGE),
            tuple(sorted({recording.scenario for recording in held})),
            {"summary": visible(change.evidence), **texts},
            waiver_of(change, self.tool, self.waivers),
            recordings=frozenset(recording[:2] for recording in held),
            pinned=True,
        )

    def _upstream(self, change: UpstreamChange, group: list[Change]) -> tuple[Upstream, JsonObject]:
        """What all calls showed, and the evidence of one."""
        own = (each.upstream for each in group if isinstance(each, UpstreamChange))
        places = tuple(
            dict.fromkeys([*change.upstream.read_at, *(p for u in own for p in u.read_at)])
        )
        texts = {**change.example, "code": change.code}
        if change.reading is not Reading.RIGHT and (places or change.severity is Severity.BREAKING):
            texts["correct"] = ", ".join(places[:3]) or self.tool
        evidence = {key: self._words(text, change) for key, text in texts.items() if text}
        request = self.redactor.text(change.upstream.request)
        return Upstream(request, change.upstream.rule, places), evidence

    def _words(self, text: str, change: Change) -> str:
        if self.redactor.hides(change.path, self.policy):
            text = re.sub(r'"[^"]*"', '"…"', text)
        # The words may quote a fresh error, and so what stands at its `redact` paths.
        redactor = self.redactor
        for key in self.fresh.keys() & (change.calls or ()):
            redactor = redactor.following(judged_value(self.fresh[key]), self.policy)
        return shorten(redactor.text(text), _LONGEST_MESSAGE)

    def _example(self, change: Change, holders: list[Call]) -> JsonObject:
        """One recorded value, and what stands in its place: for its own call, or else another's."""
        if not holders:
            return {}
        pairs = (self._sides(change, old) for old in holders if old.key in self.fresh)
        was, now = max(pairs, key=lambda sides: sides[0] != sides[1], default=("", ""))
        if not was:
            was, now = self._sides(change, holders[0])
        if last_key(change.path_now) != last_key(change.path):
            was, now = _keyed(change.path, was), now and _keyed(change.path_now, now)
        return {side: text for side, text in (("before", was), ("after", now)) if text}

    def _sides(self, change: Change, old: Call) -> tuple[str, str]:
        holds, was = change.holds or bool, self._values(old, change.path)
        held = [n for n, value in enumerate(was) if holds(value)] or range(len(was))
        before = preview(was[held[0]]) if was else _ABSENT
        if not (new := self.fresh.get(old.key)):
            alike = (c for c in self.others if outcome_of(c, self.policy) == change.outcome)
            now = [value for call in alike for value in self._values(call, change.path_now)]
            shown = [] if change.rule.is_absence else sorted(now, key=holds)[:1]
            return before, "".join("like " * (v is not None) + preview(v) for v in shown)
        now = self._values(new, change.path_now)
        if not now or (change.rule.is_absence and len(now) < len(was)):
            return before, _ABSENT
        rows = [(was[n], now[min(n, len(now) - 1)]) for n in held] or [(None, now[0])]
        ours, theirs = min(rows, key=lambda row: (holds(row[1]), row[0] == row[1]))
        return preview(ours) if was else _ABSENT, preview(theirs)

    def _values(self, call: Call, path: Path) -> list[Json]:
        if call.error and path in ((), ("error", "type")):
            return [{"error": self.redactor.text(call.error.type)}]
        clean = self.redactor.value(judged_value(call), self.policy)
        return list(select(clean, path)) or list(select(clean, untag(path)))


def _keyed(path: Path, value: str) -> str:
    """A value that moved is the same on both sides: its key is the news."""
    return f"{last_key(path)}: {value}"


def _fold_trees(changes: Sequence[Change]) -> Iterator[tuple[Change, Path]]:
    """Each change with its path. One that repeats down the levels of a tree gets `..` for them."""
    paths = [untag(change.path) for change in changes]
    trees = {
        (c.rule.id, *tree) for c, path in zip(changes, paths, strict=True) if (tree := _tree(path))
    }
    for change, path in zip(changes, paths, strict=True):
        folded = (
            (*top, Each.DESCENDANT, *rest)
            for rule, top, level, rest in sorted(trees, key=str)
            if rule == change.rule.id
            if path == top + level * ((len(path) - len(top) - len(rest)) // len(level)) + rest
        )
        yield change, next(folded, path)


def _tree(path: Path) -> tuple[Path, Path, Path] | None:
    """A path that takes one step twice running, as what is above, that step, and what is below."""
    for start, key in enumerate(path):
        level = path[start : start + 1 + (path[start + 1 : start + 2] == (Each.ITEM,))]
        end = start
        while path[end : end + len(level)] == level and end + len(level) < len(path):
            end += len(level)
        if isinstance(key, str) and end - start > len(level):
            return path[:start], level, path[end:]
    return None
