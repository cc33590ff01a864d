"""Where the configuration is. pytest asks this in every project, so it imports nothing heavy."""

import re
from pathlib import Path

from mockdrift._store.files import read_text

_OURS = re.compile(r"(?m)^\s*\[+\s*tool\.drift\b")
_AGENT = re.compile(r"(?m)^\s*(?:\[\s*(?:tool\.drift\.)?agent\s*\]|agent\s*[.=])")


def find_config(folder: Path) -> Path | None:
    """The nearest `drift.toml`, or `pyproject.toml` with a `[tool.drift]`, from a folder upward."""
    for parent in (folder, *folder.parents):
        if (path := parent / "drift.toml").is_file():
            return path
        path = parent / "pyproject.toml"
        if path.is_file() and _OURS.search(read_text(path)[0]):
            return path
    return None


def may_name_an_agent(path: Path) -> bool:
    return bool(_AGENT.search(read_text(path)[0]))
