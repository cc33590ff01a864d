"""However traces are divided among workers, the summary is that of one reader."""

import gzip
import json
import pickle
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockdrift._core.calls.call import Call
from mockdrift._core.evidence.shapes import MAX_PLACES
from mockdrift._traces.containers.sources import find_files
from mockdrift._traces.reading import Options
from mockdrift._traces.shards import divide
from mockdrift._workflows.traces.gathering import Gathered
from mockdrift._workflows.traces.summaries import MAX_TOOLS, Accumulator, ReadingPlan, Summariser
from mockdrift._workflows.traces.workers import ThisProcess, WorkerFailed, ask_in_worker
from mockdrift.errors import InputError
from tests.traces.builders import (
    NOON,
    asks,
    call,
    first_places,
    gen_ai,
    lines,
    model,
    otlp,
    reply,
    span,
    user,
    write,
)

JOB = ReadingPlan(Options(), {"stock": [Call("stock", {"n": 1}, {"state": "open"})]}, {}, None)


class Apart(ThisProcess):
    """Workers that keep all that they send."""

    def __init__(self, count):
        self.count, self.sent, self.shards = count, [], 0

    def read(self, summarisers, advance):
        self.shards = len(summarisers)
        super().read(summarisers, advance)

    def ask(self, questions):
        self.sent += [pickle.dumps(each) for each in questions]
        self.sent.append(pickle.dumps(super().ask(questions)))
        return pickle.loads(self.sent[-1])


def gather(path, workers):
    return Gathered(JOB, find_files([str(path)]), workers, None)


def outcome(path, workers):
    found = gather(path, workers)
    summary, skipped = found.summary, found.summary.stats.skipped
    oldest = {tool: marks[-1] for tool, marks in summary.latest.items()}
    latest = {
        tool: [call for _, call in sorted(item for shard in shards for item in shard.items())]
        for tool, shards in found.ask(Accumulator.samples_since, oldest).items()
    }
    return summary.evidence, latest, skipped.counts, first_places(skipped), sorted(skipped.hints)


def of_trace(n):
    """What one trace may hold: spans that stand alone, repeat, or need each other."""
    ids = {"traceId": f"{n:032x}"}
    turn = [user("Any?"), asks(f"call_1a2b3c4d5e{n}", sku="A"), reply(f"call_1a2b3c4d5e{n}", "3")]
    lone = {"openinference.span.kind": "TOOL", "input.value": "A", "output.value": "[1]"}
    named = {"openinference.span.kind": "LLM", "output.value": [turn[1]]}
    bare = {**ids, "spanId": "b", "name": "stock", "attributes": gen_ai(None, None)}
    moved = {side: {"messages": [{"content": "{}"}]} for side in ("input", "output")}
    records = [
        otlp(span(gen_ai(), **ids)),
        model(turn, **ids),
        otlp(span(lone, **ids)),
        otlp(span(named, **ids)),
        bare,
        {**ids, "spanId": "b", "body": moved},
        otlp(span(gen_ai(result='{"cut": "ab'), **ids)),
        otlp(span(gen_ai(result="eleven long"), **ids)),
        turn,
        call(n, result={"state": "shut"}),
        call(n, result=[n], at=NOON - n),
        {"tool": "stock", "args": {"n": n}, "error": "boom"},
    ]
    return [*map(lines, records), json.dumps(call(n), indent=2) + "\n", "oops\n", "\n", "{\n"]


LINES = st.lists(st.sampled_from(of_trace(1) + of_trace(2)), min_size=1, max_size=12)


@given(st.lists(LINES, min_size=1, max_size=3), st.integers(2, 9))
def test_any_division_gives_the_summary_of_one_reader(tmp_path_factory, files, count):
    folder = tmp_path_factory.mktemp("traces")
    for number, content in enumerate(files):
        write(folder, lines(call(tool="other")) + "".join(content), f"trace_{number}")

    assert outcome(folder, Apart(count)) == outcome(folder, Apart(1))


def test_a_trace_with_tool_spans_may_cross_shards_without_tying_them(tmp_path):
    tool, history = of_trace(1)[:2]
    write(tmp_path, history + tool + history * 3, "a")
    workers = Apart(4)

    evidence = gather(tmp_path, workers).summary.evidence

    assert (evidence["stock"].calls, workers.shards) == (1, 4)


@pytest.mark.parametrize("order", [1, -1], ids=["whole first", "whole last"])
def test_a_repeat_that_lacks_its_argument_names_is_still_a_repeat(tmp_path, order):
    tool = {"openinference.span.kind": "TOOL", "output.value": "[1]"}
    copies = [span({**tool, "input.value": args}, spanId="a") for args in ('{"n": 1}', "1")]
    write(tmp_path, lines(*map(otlp, copies[::order])))

    assert gather(tmp_path, Apart(4)).summary.evidence["stock"].calls == 1


def test_a_shard_is_asked_only_about_the_tools_that_it_read(tmp_path):
    write(tmp_path, lines(call(tool="first")), "a")
    write(tmp_path, lines(call(tool="later")), "b")
    workers = ThisProcess()  # Its summaries are not copied, so merging adds to the first shard's.
    workers.count = 2

    assert outcome(tmp_path, workers) == outcome(tmp_path, Apart(1))


TEXT = lines(*map(call, range(50)))


@pytest.mark.parametrize(
    ("content", "shards"),
    [
        (TEXT, 3),
        (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), 3),
        ("".join(json.dumps(call(n), indent=2) + "\n" for n in range(50)), 3),
        ("[\n" + TEXT.strip().replace("\n", ",\n") + "\n]\n", 1),
        (TEXT.encode("utf-16"), 1),
        (gzip.compress(TEXT.encode(), 0), 1),
        (lines(*[{"messages": [user("Hello")]}] * 50), 1),
        (lines(*[{"jsonrpc": "2.0", "id": 1}] * 50), 1),
    ],
    ids=["lines", "Windows", "indented", "array", "UTF-16", "gzip", "conversations", "MCP"],
)
def test_only_a_file_of_records_that_stand_alone_is_cut(tmp_path, content, shards):
    assert len(divide(find_files([write(tmp_path, content)]), 3)) == shards


def test_no_value_leaves_a_worker_but_those_of_paired_results(tmp_path):
    private = {"name": "Zebulon", "note": "Lives alone", "pin": 48151623, "at": "1984-07-29"}
    records = [call(n, result={"row": private, "as_text": json.dumps(private)}) for n in (2, 3)]
    records += [call(4, error={"type": "E", "message": "Zebulon left"}, run="Zebulon")]
    write(tmp_path, lines(*records, otlp(span(gen_ai(result=private))), call(1, result="paired")))
    workers = Apart(2)

    outcome(tmp_path, workers)

    sent = b"".join(workers.sent)
    values = [b"Zebulon", b"alone", b"48151623", (48151623).to_bytes(4, "little"), b"1984"]
    assert [value for value in [*values, b"paired"] if value in sent] == [b"paired"]


def test_a_crash_in_a_worker_quotes_nothing():
    with pytest.raises(WorkerFailed) as crash:
        ask_in_worker(lambda _: {}["Zebulon".lower()], Summariser(JOB, ()))

    assert ("zebulon" in str(crash.value), crash.value.__context__) == (False, None)


def test_an_object_with_ever_new_keys_stays_one_place(tmp_path):
    keys = map("".join, product("ghijklmn", repeat=4))
    write(tmp_path, lines(*(call(result={key: 1}) for key in keys)))

    evidence = gather(tmp_path, Apart(3)).summary.evidence["stock"]

    assert len(list(evidence.places())) == 2


def test_too_many_distinct_paths_are_refused(tmp_path):
    keys = list(map("".join, product("ghijklmn", repeat=3)))[:450]
    path = write(tmp_path, lines(call(result=dict.fromkeys(keys, dict.fromkeys(keys)))))

    with pytest.raises(InputError, match=f"{MAX_PLACES:,}") as refusal:
        gather(path, Apart(1))

    assert refusal.value.file == path


def test_too_many_tools_are_refused(tmp_path):
    path = write(tmp_path, lines(*(call(tool=f"tool {n}") for n in range(MAX_TOOLS + 1))))

    with pytest.raises(InputError, match=f"{MAX_TOOLS:,}"):
        gather(path, Apart(1))
