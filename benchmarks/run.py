"""Time whole `drift` processes beside plain Python on generated data, and print a table."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import product, starmap
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import traffic
from latency import slow_tool

DRIFT = ("-m", "mockdrift")
BASELINE = str(Path(__file__).with_name("baseline.py").resolve())
EXPORT = str(Path(__file__).with_name("export.py").resolve())
RECORDINGS = 300
Rows = Iterator[tuple[str, str]]


class Usage(NamedTuple):
    seconds: float
    peak: int
    """The memory of the largest process, in the system's unit."""
    cpu: float = 0


def usage(
    root: Path, repeats: int, *args: str, fresh: str = "", python: str = sys.executable
) -> Usage:
    """The fastest of some runs of Python. The folder `fresh` is removed before each."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    runs = []
    for _ in range(repeats):
        if fresh:
            shutil.rmtree(root / fresh, ignore_errors=True)
        begun = time.monotonic()
        child = subprocess.Popen(
            [python, *args], cwd=root, env=environment, stdout=subprocess.DEVNULL
        )
        _, status, resources = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"{' '.join(args)} exited with {child.returncode}")
        cpu = resources.ru_utime + resources.ru_stime
        runs.append(Usage(time.monotonic() - begun, resources.ru_maxrss, cpu))
    return min(runs)


def trace_rows(root: Path, count: int, repeats: int) -> Rows:
    run = partial(usage, root, repeats)
    check = partial(run, *DRIFT, "check", "--traces")
    traffic.write_scenarios(root, list(traffic.calls(RECORDINGS)), 100)
    traffic.write_lines(root / "recorded", traffic.calls(RECORDINGS))
    traffic.write_lines(root / "calls", traffic.calls(count, RECORDINGS))
    traffic.write_lines(root / "more", traffic.calls(10 * count, RECORDINGS))
    traffic.write_lines(root / "spans", map(traffic.as_spans, traffic.calls(count, RECORDINGS)))

    ours = run(*DRIFT, "infer", "--accept", "--from-traces", "calls", fresh="contracts")
    theirs = run(BASELINE, "infer", "calls")
    yield "`infer --from-traces`: speed against genson", _ratio(theirs, ours)
    run(*DRIFT, "infer", fresh="contracts")
    ours, theirs = check("calls"), run(BASELINE, "check", "recorded", "calls")
    yield "`check --traces`: speed against genson and jsonschema", _ratio(theirs, ours)
    more, alone = check("more"), check("more", "--jobs", "1")
    yield "Ten times the calls: time", _ratio(more, ours)
    yield "Ten times the calls: memory", f"{more.peak / ours.peak:.2f}"
    yield "Ten times the calls: speed against `--jobs 1`", _ratio(alone, more)
    ours, theirs = check("spans"), run(BASELINE, "parse", "spans")
    yield "A whole check of OTLP JSON: speed against `json.loads` alone", _ratio(theirs, ours)
    yield "Calls a second, in one process", f"{10 * count / alone.seconds:,.0f}"
    seconds = check("spans", "--jobs", "1").seconds
    yield "Spans a second, in one process", f"{5 * count / seconds:,.0f}"
    yield "Bytes a span", f"{(root / 'spans').stat().st_size / (5 * count):,.0f}"
    ours, theirs = run(*DRIFT, "check"), run("-c", "import click, jsonschema")
    yield (
        "`check` of 100 scenarios: time against importing click and jsonschema",
        _ratio(ours, theirs),
    )


def export_rows(root: Path, count: int, repeats: int) -> Rows:
    """Another process writes the files, since a child's peak memory starts at its parent's."""
    traffic.write_scenarios(root, list(traffic.calls(RECORDINGS)), 100)
    for name, share in {"all.jsonl": 2, "all.parquet": 2, "few.parquet": 20}.items():
        usage(root, 1, EXPORT, name, str(count // share), str(RECORDINGS))

    def run(command: str, name: str) -> Usage:
        return usage(root, 1, *DRIFT, command, "--traces", name, "--jobs", "1")

    # In turns, so that a busy minute of the host does not fall on all runs of one command.
    commands = list(product(("check", "coverage"), ("all.parquet", "all.jsonl")))
    turns = [list(starmap(run, commands)) for _ in range(repeats)]
    ours, lines, *coverages = (
        min(runs, key=attrgetter("cpu")) for runs in zip(*turns, strict=True)
    )
    few = run("check", "few.parquet")
    yield "`check` of Parquet: speed against JSON Lines", f"{lines.cpu / ours.cpu:.2f}"
    yield "`check` of Parquet, ten times the rows: memory", f"{ours.peak / few.peak:.2f}"
    for kind, coverage, check in zip(
        ("Parquet", "JSON Lines"), coverages, (ours, lines), strict=True
    ):
        yield f"`coverage` of {kind}: time against `check`", f"{coverage.cpu / check.cpu:.2f}"


def record_rows(root: Path, count: int, repeats: int) -> Rows:
    def peak(size: int) -> int:
        calls = enumerate(traffic.calls(size))
        traffic.write_lines(root / "runs", (call | {"run": n % (size // 3)} for n, call in calls))
        command = "record", "--from-traces", "runs", "--limit", "3"
        return usage(root, repeats, *DRIFT, *command, fresh="tests").peak

    yield (
        "`record --from-traces`, ten times the calls: memory",
        f"{peak(count) / peak(count // 10):.2f}",
    )


def map_rows(root: Path, repeats: int) -> Rows:
    def refresh(keys: int) -> Usage:
        def stock(name: str) -> list[dict[str, object]]:
            result = {f"sku_{n:07}": {name: n % 97, "site": "north"} for n in range(keys)}
            return [{"tool": "stock", "args": {}, "result": result}]

        project = Path(tempfile.mkdtemp(dir=root))
        traffic.write_scenarios(project, stock("qty"), 1)
        traffic.write_lines(project / "calls", stock("quantity"))
        return usage(project, 1, *DRIFT, "refresh", "--from-traces", "calls")

    large, small = (min(map(refresh, [keys] * repeats)) for keys in (20_000, 2_000))
    yield "`refresh` of a rename, ten times the keys of a map: time", _ratio(large, small)


def live_rows(root: Path, repeats: int) -> Rows:
    requests, at_once, latency = 800, 8, 0.04
    calls = [{"tool": "ping", "args": {"n": n}, "result": {"up": 1}} for n in range(requests)]
    traffic.write_scenarios(root, calls, 100)
    with slow_tool(latency, lambda: {"up": 1}) as url:
        service = f'[services.slow]\nkind = "http"\nurl = "{url}"\nconcurrency = {at_once}\n'
        tool = '[tools.ping]\nservice = "slow"\ncall = "GET /ping"\n'
        (root / "drift.toml").write_text(service + tool)
        ours = usage(root, repeats, *DRIFT, "check", "--live")
    waiting = Usage(requests * latency / at_once, 0)
    yield "`check --live`: time against waiting for the tool", _ratio(ours, waiting)


def upstream_rows(root: Path, repeats: int) -> Rows:
    """Each answer differs from its saved one in a value, so all of them are judged."""
    calls = [{"tool": "ping", "args": {"n": n}, "result": "It is up"} for n in range(200)]
    traffic.write_scenarios(root, calls, 100)
    answers = traffic.searches()
    with slow_tool(0.04, lambda: next(answers)) as url:
        tool = f"def ping(n): return client.get('{url}', params={{'n': n}}).json() and 'It is up'"
        (root / "tools.py").write_text(f"import httpx\nclient = httpx.Client()\n{tool}")
        service = 'kind = "python"\ntools = ["tools:ping"]\ndefault = true\neffect = "read"'
        (root / "drift.toml").write_text(f"[services.app]\n{service}")
        without = usage(root, repeats, *DRIFT, "check", "--live")
        usage(root, 1, *DRIFT, "check", "--live", "--save-offline")
        ours = usage(root, repeats, *DRIFT, "check", "--live")
    yield (
        "`check --live` of a Python tool: time with saved answers against none",
        _ratio(ours, without),
    )


def _ratio(one: Usage, other: Usage) -> str:
    return f"{one.seconds / other.seconds:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument(
        "--exports", action="store_true", help="measure Parquet and coverage instead"
    )
    options = parser.parse_args()
    print("| Measure | Result |\n| --- | ---: |")
    sized = [partial(rows, count=options.calls) for rows in (trace_rows, record_rows)]
    exports = [partial(export_rows, count=options.calls)]
    for rows in exports if options.exports else [*sized, map_rows, live_rows, upstream_rows]:
        with tempfile.TemporaryDirectory() as root:
            for measure, result in rows(Path(root), repeats=options.repeats):
                print(f"| {measure} | {result} |", flush=True)


if __name__ == "__main__":
    main()
