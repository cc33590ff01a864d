"""Stands in for `gh api`, `gh run list` and `gh run download`, against the loopback host."""

import argparse
import io
import json
import os
import subprocess
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

parser = argparse.ArgumentParser()
parser.add_argument("words", nargs="+")
for flag in ("--jq", "--method", "--workflow", "--branch", "--limit", "--json", "--name", "--dir"):
    parser.add_argument(flag)
for flag in ("--all", "--paginate", "--silent"):
    parser.add_argument(flag, action="store_true")
parser.add_argument("-f", "-F", dest="fields", action="append", default=[])
args = parser.parse_intermixed_args()


def ask(path):
    pairs = (field.partition("=")[::2] for field in args.fields)
    fields = {key: Path(text[1:]).read_text() if text[0] == "@" else text for key, text in pairs}
    body = json.dumps(fields).encode() if fields else None
    return urlopen(Request(f"{os.environ['HOST_URL']}/{path}", body, method=args.method)).read()


def show(answer):
    if not args.silent:
        subprocess.run(["jq", "-r", args.jq or "."], input=answer, check=True)


match args.words:
    case ["api", path]:
        show(ask(path))
    case ["run", "list"]:
        runs = json.loads(ask(f"repo/actions/workflows/{args.workflow}/runs"))["workflow_runs"]
        show(json.dumps([run | {"databaseId": run["id"]} for run in runs]).encode())
    case ["run", "download", run]:
        zipfile.ZipFile(io.BytesIO(ask(f"zip/{run}/{args.name}"))).extractall(args.dir)
    case _:
        parser.error("unknown command")
