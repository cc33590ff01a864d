"""The command line: read options, call a workflow, show the outcome."""

import atexit
import gc
import io
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Where it can, httpx imports a command line of its own, which costs as much as the rest of it.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Searching for cycles, while modules load and at exit, would slow a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from mockdrift._cli.running import run

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
