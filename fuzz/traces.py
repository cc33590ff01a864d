"""Any bytes as a trace: read whole, read in shards, and then judged and learnt from."""

import json
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
from mutation import mutated

with atheris.instrument_imports(include=["mockdrift"]):
    from mockdrift._core.calls.call import Call
    from mockdrift._core.calls.policy import Policy
    from mockdrift._core.compare.judge import judge
    from mockdrift._core.contracts.contract import Traced, learn
    from mockdrift._core.protocols.routes import Route
    from mockdrift._traces.containers.sources import find_files
    from mockdrift._traces.reading import Options
    from mockdrift._traces.skipped import Skipped
    from mockdrift._traces.whole import read_runs
    from mockdrift._workflows.traces.gathering import Gathered
    from mockdrift._workflows.traces.summaries import Accumulator, ReadingPlan
    from mockdrift._workflows.traces.workers import ThisProcess
    from mockdrift.errors import InputError

ROUTES = {"get": Route("GET", "/{name}"), "post": Route("POST", "/{name}")}
FOLDER = tempfile.TemporaryDirectory()
TRACE = Path(FOLDER.name, "dynamodb.GetItem_1.json")


def summarise(job: ReadingPlan, shards: int) -> tuple[dict, Skipped]:
    workers = ThisProcess()
    workers.count = shards
    found = Gathered(job, find_files([str(TRACE)]), workers, None)
    found.ask(
        Accumulator.samples_since, {t: marks[-1] for t, marks in found.summary.latest.items()}
    )
    return found.summary.evidence, found.summary.stats.skipped


def run(data: bytes) -> None:
    TRACE.write_bytes(data)
    try:
        runs = read_runs([str(TRACE)], Options(ROUTES), Skipped())
        calls = [call for run in runs for call in run.calls]
        json.dumps([call.to_json() for call in calls])
        recorded = {call.tool: [Call(*call[:4])] for call in calls}
        job = ReadingPlan(Options(ROUTES), recorded, {}, None)
        (whole, skipped), (parts, skipped_in_parts) = summarise(job, 1), summarise(job, 3)
    except InputError:
        return
    assert (skipped.counts, skipped.places) == (skipped_in_parts.counts, skipped_in_parts.places)
    assert whole.keys() == parts.keys()
    for tool, evidence in whole.items():
        assert evidence.shapes == parts[tool].shapes
        judge(recorded.get(tool, []), evidence, Policy())
        learn(tool, recorded.get(tool, []), Traced().plus(evidence.shapes, Policy()), Policy())


def mutate(data: bytes, limit: int, seed: int) -> bytes:
    rng, lines = random.Random(seed), data.split(b"\n")
    row = rng.randrange(len(lines))
    if rng.random() < 0.1:
        lines.insert(rng.randrange(len(lines)), lines[row])
        return b"\n".join(lines)[:limit]
    if rng.random() < 0.8:
        for start, end in ((0, len(lines)), (row, row + 1)):
            with suppress(ValueError, RecursionError):
                record = json.loads(b"\n".join(lines[start:end]))
                lines[start:end] = [json.dumps(mutated(record, rng)).encode()]
                return b"\n".join(lines)[:limit]
    return atheris.Mutate(data, limit)


if __name__ == "__main__":
    atheris.Setup(sys.argv, run, custom_mutator=mutate)
    atheris.Fuzz()
