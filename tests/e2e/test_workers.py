"""`--jobs` and `--scheduler`: the same report from anywhere, and no verdict from half a reading."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from tests.support.project import call, is_running

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},  # Its health route stays up.
}
IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}


@pytest.fixture
def released(project):
    """A project whose traces span a release that renamed a field, and hold a damaged line."""
    project.scenario("order", call("order", {"id": 1, "total": 5.5, "state": "open"}, n=1))
    calls = [
        {**call("order", {"id": n, key: 5.5, "state": "OPEN"}, n=n), "at": 1_800_000_000 + n}
        for n, key in enumerate(["total"] * 300 + ["amount"] * 100)
    ]
    text = [json.dumps(each) + "\n" for each in calls]
    project.write("trace.jsonl", "".join([*text[:350], "{oops}\n", *text[350:]]))
    return project


def outcomes(project, *where, **env):
    """The report of a check, and the files after an inference and then after a refresh."""
    before = project.files()
    code, report = project.check("--traces", "trace.jsonl", *where, **env)
    written = []
    for command in (["infer", "--accept"], ["refresh"]):
        ran = project.run(*command, "--from-traces", "trace.jsonl", *where, **env)
        written.append((ran, project.files()))
    for name in project.files():
        (project.root / name).unlink()
    for name, content in before.items():
        project.write(name, content)
    kept = [(ran, {n: c for n, c in files.items() if ".drift" not in n}) for ran, files in written]
    return code, {**report, "started_at": None}, kept


@pytest.fixture(scope="module")
def distributed():
    """Dask, able to send this file's functions to workers that cannot import it."""
    distributed = pytest.importorskip("distributed")
    pytest.importorskip("cloudpickle").register_pickle_by_value(sys.modules[__name__])
    with mock.patch.dict(os.environ):  # A cluster sets PYTHONHASHSEED, and leaves it set.
        yield distributed


@pytest.fixture
def cluster(distributed):
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def test_one_process_a_pool_and_a_cluster_agree(released, cluster):
    alone = outcomes(released, "--jobs", "1")

    assert (alone[0], alone[1]["skipped_records"][0]["first"]) == (1, "trace.jsonl:351")
    assert "last 100 calls" in alone[1]["notes"][0]
    assert outcomes(released, "--jobs", "5") == alone
    assert outcomes(released, "--scheduler", cluster.scheduler_address) == alone


def die_once_while_reading(mark):
    """Runs in a worker. The first to open the trace ends there and then."""

    def hook(event, args):
        if event == "open" and str(args[0]).endswith("trace.jsonl"):
            try:
                Path(mark).touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def test_the_shard_of_a_killed_dask_worker_is_read_by_another(released, cluster, tmp_path):
    expected = released.check("--traces", "trace.jsonl").report
    with cluster.get_client() as client:
        client.run(die_once_while_reading, str(tmp_path / "killed"))

    found = released.check("--traces", "trace.jsonl", "--scheduler", cluster.scheduler_address)

    assert (tmp_path / "killed").exists()
    assert found.report == {**expected, "started_at": found.report["started_at"]}


def stall_while_reading(mark):
    def hook(event, args):
        if event == "open" and str(args[0]).endswith("trace.jsonl"):
            Path(mark).write_text("reading")
            threading.Event().wait()

    sys.addaudithook(hook)


def test_a_scheduler_that_is_lost_half_way_verifies_nothing(released, distributed, tmp_path):
    os.mkfifo(mark := tmp_path / "mark")
    with (
        pytest.importorskip("dask.config").set({"distributed.comm.timeouts.connect": "5s"}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster,
    ):
        with cluster.get_client() as client:
            client.run(stall_while_reading, str(mark))
        options = ("--traces", "trace.jsonl", "--scheduler", cluster.scheduler_address)
        with ThreadPoolExecutor() as threads:
            running = threads.submit(released.run, "check", *options, **IMPATIENT)
            mark.read_text()
            cluster.sync(cluster.scheduler.close)
            ran = running.result()

    assert (ran.code, ran.out, ran.err.count("\n")) == (3, "", 1)


@pytest.mark.parametrize("has_scheduler", [False, True], ids=["no scheduler", "no workers"])
def test_a_cluster_that_cannot_work_verifies_nothing(released, distributed, has_scheduler):
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        if not has_scheduler:
            cluster.close()
        options = ("--traces", "trace.jsonl", "--scheduler", address)
        ran = released.run("check", *options, **IMPATIENT)

    assert (ran.code, ran.out, ran.err.count("\n")) == (3, "", 1)


STALL = """
    import os, signal, sys
    parent = os.getpid()

    def stall(event, args):
        if event == "open" and str(args[0]).endswith("trace.jsonl") and os.getpid() != parent:
            os.write(1, f"{os.getpid()}\\n".encode())
            signal.pause()

    sys.addaudithook(stall)
    from mockdrift._cli import main
    main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the hook reaches only forked workers")
@pytest.mark.parametrize(
    ("stop", "code", "lines"),
    [
        (lambda _, worker: os.kill(worker, signal.SIGKILL), 3, 1),
        (lambda drift, _: os.killpg(drift, signal.SIGINT), 130, 1),
        (lambda drift, _: os.kill(drift, signal.SIGKILL), -signal.SIGKILL, 0),
    ],
    ids=["a worker is killed", "Ctrl-C", "the command is killed"],
)
def test_a_stopped_pool_gives_no_verdict_and_leaves_no_process(released, stop, code, lines):
    command = [sys.executable, released.write("stalling.py", STALL), "check", "--jobs", "2"]
    with subprocess.Popen(
        [*command, "--traces", "trace.jsonl"],
        cwd=released.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as drift:
        workers = [int(drift.stdout.readline()) for _ in range(2)]
        stop(drift.pid, workers[0])
        out, err = drift.communicate(timeout=60)

    assert (drift.returncode, out, err.count("\n")) == (code, "", lines)
    # The output ends only when no worker holds it, which may be a moment before one has gone.
    assert lines == 0 or not any(map(is_running, workers))


def test_a_workers_complaint_about_a_file_is_the_commands(released):
    released.write("notes.txt", "Nothing to see.\n" * 9)

    ran = [released.run("check", "--traces", "notes.txt", "--jobs", jobs) for jobs in "12"]

    assert (ran[0].code, ran[0]) == (2, ran[1])


def test_standard_input_is_read_by_the_command_itself(released):
    text = (released.root / "trace.jsonl").read_text()

    assert released.check("--traces", "-", "--jobs", "2", stdin=text).stale == ["order"]


@pytest.mark.parametrize(
    "args",
    [
        "check --jobs 2",
        "infer --scheduler tcp://127.0.0.1:1",
        "refresh --live --jobs 2",
        "check --traces trace.jsonl --jobs 0",
        "check --traces trace.jsonl --jobs 2 --scheduler tcp://127.0.0.1:1",
    ],
)
def test_workers_without_traces_or_of_two_kinds_are_wrong_usage(released, args):
    assert released.run(*args.split()).code == 2
