from pathlib import Path

from agent import run
from langchain_core.tracers.context import collect_runs


def lines_of(runs):
    for traced in runs:
        yield traced.model_dump_json(fallback=str) + "\n"
        yield from lines_of(traced.child_runs)


with collect_runs() as collector:
    print(run("Where is order 1001?", {"customer": "anna"}))
Path("trace.json").write_text("".join(lines_of(collector.traced_runs)))
