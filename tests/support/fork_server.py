"""Imports mockdrift and its libraries once, and forks for each command that a client asks for.

A fork takes the client's streams, folder and environment, runs the program as `__main__`, and
leaves through the interpreter's own exit, so threads are joined and exit handlers run.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

# What is imported only inside functions, and pytest.
LIBRARIES = [
    "anthropic",
    "boto3",
    "deepdiff",
    "genson",
    "graphql",
    "httpcore",
    "jsonschema",
    "pytest",
    "yaml",
]
# mockdrift must find these absent until a project asks for them, and pytest must be the one to
# import its plugin. Modules that need one of them are left for the fork to import.
HELD_BACK = [
    "agents",
    "distributed",
    "langchain_core",
    "langgraph",
    "pydantic_ai",
    "pytest",
    "strands",
]


def preload():
    # The bytecode that this leaves speeds up the real processes too.
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    sys.modules.update(dict.fromkeys(HELD_BACK))
    package = importlib.import_module("mockdrift")
    for module in pkgutil.walk_packages(package.__path__, "mockdrift.", onerror=lambda _: None):
        if not module.name.endswith((".__main__", ".worker", ".trials")):  # These are run.
            with suppress(Exception):  # A broken module fails again, in the test that needs it.
                importlib.import_module(module.name)
    for name in HELD_BACK:
        del sys.modules[name]
    for name in (*LIBRARIES, *sys.argv[2:]):
        importlib.import_module(name)
    sys.dont_write_bytecode = setting
    assert threading.active_count() == 1, "An import started a thread, so forking is unsafe."


def spare(names):
    """Keep the collector and the exit away from these modules, or each fork would copy them all."""
    kept = [sys.modules[name] for name in names]
    kept.append(kept)  # A frozen cycle is never freed.
    gc.freeze()
    gc.enable()

    @atexit.register
    def hide():  # The exit tears down only what it finds in `sys.modules`.
        for name in names:
            sys.modules.pop(name, None)


def accept(listener):
    """Returns a client's connection, in a fork. The server itself ends when its input does."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with listener:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            client, _ = listener.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return client
            client.close()
    sys.exit()


def supervise(client):
    """Returns in a further fork, whose exit code goes to the client, and which dies with it."""
    if not (child := os.fork()):
        return

    def kill_when_abandoned():
        client.recv(1)
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    try:
        threading.Thread(target=kill_when_abandoned).start()
        client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os._exit(0)


def take_over(client):
    """Stand where the client stands, and return its arguments."""
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    with client.makefile("rb") as request:
        args, folder, env = marshal.load(request)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    return args


def run(args):
    """What `python *args` does, for `script ...`, `-m module ...` and `-P -m module ...`."""
    if args[:2] == ["-P", "-m"]:
        sys.argv = args[2:]
        runpy.run_module(args[2], run_name="__main__", alter_sys=True)
    elif args[0] == "-m":
        sys.argv = args[1:]
        sys.path.insert(0, str(Path.cwd()))
        runpy.run_module(args[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = args
        sys.path.insert(0, str(Path(args[0]).resolve().parent))
        runpy.run_path(args[0], run_name="__main__")


if __name__ == "__main__":
    at_start = set(sys.modules)
    gc.disable()  # Imports make little garbage, and looking for it takes a third of their time.
    preload()
    sys.executable = str(Path("python").absolute())  # What a command starts is forked too.
    spare(sys.modules.keys() - at_start)
    with accept(socket.socket(fileno=int(sys.argv[1]))) as client:
        args = take_over(client)
        supervise(client)
    run(args)
