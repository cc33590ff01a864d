"""The other tests rely on a fork behaving as a new interpreter does."""

import pytest

PROGRAM = """
    import atexit, os, signal, sys, threading

    del os.environ["PATH"]  # That of a fork leads to more forks,
    os.environ.pop("PWD", None)  # and a shell corrects this on the way.
    print(__name__, sys.argv, sys.path, os.getcwd(), sorted(os.environ.items()))
    print(sys.stdin.read(), sys.dont_write_bytecode, signal.getsignal(signal.SIGCHLD))
    print("é", sys.stdout.isatty(), file=sys.stderr)
    unflushed = open(os.dup(2), "w")
    unflushed.write("left open")
    atexit.register(print, "exit handler")
    threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
"""


@pytest.mark.parametrize("start", [["program.py"], ["-m", "program"]], ids=["script", "module"])
@pytest.mark.parametrize(
    ("ending", "code"),
    [("", 0), ("sys.exit(3)", 3), ("sys.exit('No')", 1), ("signal.raise_signal(15)", -15)],
    ids=["return", "code", "message", "signal"],
)
def test_a_fork_sees_and_leaves_what_a_real_process_does(project, start, ending, code):
    project.write("program.py", f"{PROGRAM}    {ending}")

    forked, real = (
        project.python(*start, "a b", stdin="typed", real=real, MARK="é") for real in (False, True)
    )

    assert (forked, forked.code) == (real, code)


def test_a_process_is_real_on_request_and_when_pythons_own_settings_change(project, monkeypatch):
    monkeypatch.delenv("REAL_PROCESSES", raising=False)
    project.write("program.py", "import sys; print('mockdrift' in sys.modules, end='')")

    ways = [{}, {"real": True}, {"PYTHONPATH": "app"}]

    assert [project.python("program.py", **how).out for how in ways] == ["True", "False", "False"]
