"""Each framework's guide, followed word for word in an empty folder."""

import os
import re
import socket
import subprocess
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.frameworks.bench import require
from tests.support import forks

ROOT = Path(__file__).parents[2]
GUIDES = {
    "langchain": ("langchain", "langchain.agents", "langchain_openai"),
    "openai-agents": ("agents",),
    "pydantic-ai": ("pydantic_ai", "openai", "opentelemetry"),
    "strands": ("strands",),
}
BLOCK = re.compile(r"(?ms)(?:`(\S+)`:\n\n)?^```\w+\n(.*?)^```$")


class Block(NamedTuple):
    file: str
    """Where the guide says to save it. A block with none holds commands."""
    text: str

    @property
    def commands(self):
        lines = () if self.file else self.text.splitlines()
        return [line for line in lines if not line.startswith("pip install")]

    @property
    def script(self):
        if self.file:
            keep = f"[ -f {self.file} ] && mv {self.file} ..\n"
            return f"{keep}cat > {self.file} <<'END'\n{self.text}END\n"
        return "".join(f"{command}\necho $? >> ../codes\n" for command in self.commands)


def blocks_of(name):
    guide = (ROOT / f"docs/frameworks/{name}.md").read_text()
    return [Block(*found) for found in BLOCK.findall(guide)]


def promised_code(command):
    return told[1] if (told := re.search(r"# exits (\d)", command)) else "0"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_shows_the_files_of_its_example(name):
    example = (ROOT / "examples/frameworks" / name).glob("*.*")

    assert {block.file: block.text for block in blocks_of(name) if block.file} == {
        path.name: path.read_text() for path in example if path.is_file()
    }


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_works(name, project):
    require(*(module.partition(".")[0] for module in GUIDES[name]))
    blocks = blocks_of(name)
    script = "trap 'kill $(jobs -p) 2> /dev/null' EXIT\n" + "".join(b.script for b in blocks)
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    for key in ("OPENAI_API_KEY", "OPENAI_AGENTS_DISABLE_TRACING"):
        del env[key]

    done = subprocess.run(
        ["bash", "-c", script],
        cwd=project.root,
        env=forks.on_path(env, *GUIDES[name]) | {"SHOP_PORT": str(free_port())},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )

    print(done.stdout)
    commands = [command for block in blocks for command in block.commands]
    codes = (project.root.parent / "codes").read_text().split()
    assert list(zip(commands, codes, strict=True)) == [(c, promised_code(c)) for c in commands]
    assert project.recorded("shipped") == [{"id": 1001, "status": "shipped", "amount": 42.5}]
    written = (project.root.parent / "drift.toml").read_text()
    edited = re.sub(r"(?m)^# (?=\[agent]|run =|effect =)", "", written)
    assert tomllib.loads(edited) == tomllib.loads(project.files()["drift.toml"].decode())
    assert "$.total is now $.amount" in done.stdout
