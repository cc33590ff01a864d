"""`drift demo`: a small project, its tools on loopback, and the commands that a user would type."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from mockdrift._cli import options
from mockdrift._cli.console import Exit, show
from mockdrift._reports.terminal import dim, inert, styled
from mockdrift._store.files import show_path, write
from mockdrift.errors import MockdriftError

_PROJECT = Path(__file__).with_name("demo_project")


@click.command(epilog=options.examples("demo"))
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
def demo(folder: Path | None) -> Exit:
    """See a tool drift and the repair, in a small project.

    Writes the project to DIR, by default a new drift-demo folder. Needs no account or network.
    """
    names = (Path(f"drift-demo{f'-{n}' if n > 1 else ''}") for n in range(1, sys.maxsize))
    folder = folder or next(name for name in names if not name.exists())
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MockdriftError("is not an empty folder", file=folder, next_step="Name a new one.")
    for source in sorted(_PROJECT.rglob("*.*")):
        if source.suffix != ".pyc":
            write(folder / source.relative_to(_PROJECT), source.read_text(encoding="utf-8"))

    with _shop(folder, release=1) as run:
        where = inert(show_path(folder))
        _step(1, f"{where} has a support agent and six scenarios. Learn what its tools return.")
        run("infer")
        _step(2, "The shop's API is running on loopback. Ask it whether the recordings are right.")
        run("check", "--live", "--save-offline")
    with _shop(folder, release=2) as run:
        _step(3, "The shop ships release 2. Replayed tests would stay green; this does not.")
        run("check", "--live", expect=Exit.DRIFT)
        _step(4, "Repair the recordings from production's traces, which never saw our test orders.")
        run("refresh", "--from-traces", "production.jsonl")
        _step(5, "Correct that line of shop_tools.py, and ask the shop again.")
        tool = folder / "shop_tools.py"
        write(tool, tool.read_text(encoding="utf-8").replace("days_late", "delay_days"))
        run("check", "--live", "--save-offline")
    show(f"\nThe project is yours to try things on: see {where}/README.md.\n")
    return Exit.CLEAN


def _step(number: int, text: str) -> None:
    show("\n" * (number > 1) + styled(f"{number}. {text}", "magenta", bold=True) + "\n")


@contextmanager
def _shop(folder: Path, release: int) -> Iterator[Callable[..., None]]:
    """Start the shop, and give a function that runs `drift` against it."""
    server = [sys.executable, "shop.py", "--release", str(release), "--port", "0"]
    with subprocess.Popen(server, cwd=folder, stdout=subprocess.PIPE, text=True) as shop:
        try:
            assert shop.stdout
            url = shop.stdout.readline().strip()
            env = {**os.environ, "SHOP_URL": url, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

            def run(*args: str, expect: Exit = Exit.CLEAN) -> None:
                show(f"\n{dim('$')} {styled(' '.join(['drift', *args]), bold=True)}\n")
                command = [sys.executable, "-m", "mockdrift", *args]
                if (code := subprocess.call(command, cwd=folder, env=env)) != expect:
                    raise MockdriftError(f"the demo expected exit code {expect:d}, and got {code}")

            yield run
        finally:
            shop.terminate()
