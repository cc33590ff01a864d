"""A page of the manual, followed word for word."""

import os
import re
import socket
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.support import forks

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?ms)(?:`(\S+\.\w+)`:\n\n)?^```(\w+)\n(.*?)^```$")
# These need a package index. `.ci/run` runs them.
INSTALLING = ("pip install", "python3 -m venv")


class Block(NamedTuple):
    file: str
    """Where the page says to save it."""
    language: str
    text: str

    @property
    def commands(self):
        lines = self.text.splitlines() if self.language == "sh" else ()
        return [line for line in lines if line and not line.startswith(("#", *INSTALLING))]

    @property
    def script(self):
        if self.file:
            return f"cat > {self.file} <<'END'\n{self.text}END\n"
        return "".join(f"{command}\necho $? >> ../codes\n" for command in self.commands)


def blocks_of(page, section=""):
    text = (ROOT / page).read_text()
    text = text.split(f"# {section}\n")[1].split("\n##")[0] if section else text
    return [Block(*found) for found in BLOCK.findall(text)]


def promised_code(command):
    return told[1] if (told := re.search(r"# exits (\d)", command)) else "0"


def is_shown(text, printed):
    """In a page's text, `…` stands for anything."""
    return bool(re.search("(?s)" + ".*".join(map(re.escape, text.strip().split("…"))), printed))


def follow(blocks, project, **more):
    """Each command must exit as the page says, and print what it shows. Gives the output."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    script = "trap 'kill $(jobs -p) 2> /dev/null' EXIT\n" + "".join(b.script for b in blocks)
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env = env if project.real else forks.on_path(env, *project.libraries)
    done = subprocess.run(
        ["bash", "-c", script.replace("8765", port)],
        cwd=project.root,
        env=env | {"SHOP_PORT": port} | more,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    print(done.stdout)
    commands = [command for block in blocks for command in block.commands]
    codes = (log := project.root.parent / "codes").read_text().split()
    log.unlink()
    assert list(zip(commands, codes, strict=True)) == [(c, promised_code(c)) for c in commands]
    shown = [block.text for block in blocks if block.language == "text"]
    assert [text for text in shown if not is_shown(text, done.stdout)] == []
    return done.stdout
