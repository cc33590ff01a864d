"""The git repository around a project."""

import subprocess
from pathlib import Path


def top_of(folder: Path) -> Path:
    """The root of the repository, or the folder itself if it is in none yet."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)


def default_branch(top: Path) -> str:
    """The remote's default branch if the clone knows it, and else the likeliest local one."""
    remote = _git(top, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    usual = _git(top, "branch", "--list", "--format=%(refname:short)", "main", "master")
    known = remote.removeprefix("origin/") or usual.partition("\n")[0]
    return known or _git(top, "branch", "--show-current") or "main"


def _git(top: Path, *args: str) -> str:
    try:
        done = subprocess.run(["git", *args], cwd=top, capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return done.stdout.strip()
