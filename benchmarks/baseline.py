"""What one would write without mockdrift: `parse FILE`, `infer FILE` or `check RECORDED FILE`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def records(name: str) -> Iterator[Any]:
    with Path(name).open("rb") as file:
        yield from map(json.loads, file)


def parse(name: str) -> None:
    for _ in records(name):
        pass


def infer(name: str) -> dict[str, Any]:
    from genson import SchemaBuilder

    builders: dict[str, Any] = {}
    for call in records(name):
        if call["tool"] not in builders:
            builders[call["tool"]] = SchemaBuilder(schema_uri=None)
        builders[call["tool"]].add_object(call["result"])
    return {tool: builder.to_schema() for tool, builder in builders.items()}


def check(recorded: str, name: str) -> int:
    from jsonschema import Draft202012Validator

    checkers = {tool: Draft202012Validator(schema) for tool, schema in infer(recorded).items()}
    return sum(1 for c in records(name) for _ in checkers[c["tool"]].iter_errors(c["result"]))


if __name__ == "__main__":
    {"parse": parse, "infer": infer, "check": check}[sys.argv[1]](*sys.argv[2:])
