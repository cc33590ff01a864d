"""The pass rate that each release had."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from mockdrift._store.files import format_json, read_json, write
from mockdrift._store.formats import decode

VERSION = 1


class Release(Struct):
    name: str
    passed: Annotated[int, Meta(ge=0)]
    total: Annotated[int, Meta(ge=0)]


class _Marks(Struct):
    releases: list[Release]


class Releases:
    """`release.json` among the contracts: the releases that the gate passed, oldest first."""

    def __init__(self, contracts: Path) -> None:
        self.path = contracts / "release.json"

    def load(self) -> list[Release]:
        if not self.path.exists():
            return []
        return decode(read_json(self.path), _Marks, VERSION, self.path).releases

    def mark(self, name: str, passed: int, total: int) -> None:
        stored = read_json(self.path)["releases"] if self.load() else []  # With any keys of theirs.
        others = [release for release in stored if release["name"] != name]
        releases = [*others, {"name": name, "passed": passed, "total": total}]
        write(self.path, format_json({"version": VERSION, "releases": releases}))
