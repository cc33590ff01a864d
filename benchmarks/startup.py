"""Time the short runs that people wait for, beside another installed release of mockdrift."""

import argparse
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

import traffic
from run import DRIFT, RECORDINGS, usage

AGENT = """
def ping(n): return {"up": 1}
def call_tool(name, args): raise LookupError
def run(question): return "It is up."
"""
CONFIG = """
agent = { run = "agent:run", seam = "agent:call_tool" }
services.app = { kind = "python", tools = ["agent:ping"], default = true, effect = "read" }
"""
COLLECT = ("-m", "pytest", "--collect-only", "-q")
MEASURES = {
    "`check --traces` of 1,500 calls": ("suite", *DRIFT, "check", "--traces", "calls"),
    "`check --live` of one Python tool": ("tool", *DRIFT, "check", "--live"),
    "pytest's collection of 100 scenarios": ("suite", *COLLECT),
    "pytest's whole run of them": ("suite", "-m", "pytest", "-q"),
}


def write_projects(root: Path) -> None:
    for name in ("suite", "tool"):
        (root / name).mkdir(parents=True)
        (root / name / "agent.py").write_text(AGENT)
        (root / name / "drift.toml").write_text(CONFIG)
    traffic.write_scenarios(root / "suite", list(traffic.calls(RECORDINGS)), 100)
    traffic.write_lines(root / "suite/calls", traffic.calls(1_500, RECORDINGS))
    ping = {"tool": "ping", "args": {"n": 1}, "result": {"up": 1}}
    traffic.write_scenarios(root / "tool", [ping], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the Python that has the other release, and pytest")
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    pythons = (sys.executable, str(Path(shutil.which(options.other) or options.other).absolute()))
    times: dict[tuple[str, int], list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        roots = [Path(scratch, "ours"), Path(scratch, "other")]
        for root, python in zip(roots, pythons, strict=True):
            write_projects(root)
            usage(root / "suite", 1, *DRIFT, "infer", python=python)
        # In turns, so that a busy minute of the host does not fall on one side.
        for _, measure, side in product(range(options.repeats), MEASURES, (0, 1)):
            project, *args = MEASURES[measure]
            run = usage(roots[side] / project, 1, *args, python=pythons[side])
            times.setdefault((measure, side), []).append(run.seconds)
    print("| Measure | Seconds | The other's | Ratio |\n| --- | ---: | ---: | ---: |")
    for measure in MEASURES:
        ours, other = (min(times[measure, side]) for side in (0, 1))
        print(f"| {measure} | {ours:.2f} | {other:.2f} | {ours / other:.2f} |")


if __name__ == "__main__":
    main()
