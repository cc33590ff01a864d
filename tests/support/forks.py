"""Python programs started without the cost of their imports, as forks of a preloaded process."""

import atexit
import os
import re
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
# Tests rewrite a project's modules within the second, which cached bytecode would hide.
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}


def _read_at_start(env):
    return {name: env[name] for name in env if re.match("PYTHON|LANG$|LC_|TZ$", name)}


USUAL_START = _read_at_start(os.environ | NO_BYTECODE)


def python(env, *, real=False):
    """The command for a Python that is to run in `env`. Add a script, or `-m` and a module.

    It is a real one if `env` changes what Python reads as it starts, such as PYTHONPATH.
    """
    if real or "REAL_PROCESSES" in os.environ or _read_at_start(env) != USUAL_START:
        return [sys.executable]
    return [sys.executable, "-I", "-S", str(HERE / "fork_client.py"), _server()]


@cache
def _server():
    """Starts this process's server, and returns its address. Clients queue until it is ready."""
    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-P", HERE / "fork_server.py", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            cwd=folder.name,
            env=os.environ | NO_BYTECODE,
            # Pipes, since the forks keep the stream objects that Python makes for these.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    @atexit.register
    def stop():
        sys.stderr.write(server.communicate()[0])
        folder.cleanup()

    return address
