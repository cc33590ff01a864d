"""Stands in for `gh api`, `gh run list` and `gh run download`, against the loopback host.

It starts dozens of times in a test, and curl is quicker to start than urllib is to import.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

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
    command = ["curl", "--disable", "--fail", "--globoff", "--no-progress-meter"]
    command += ["--request", args.method] if args.method else []
    command += ["--data-binary", "@-"] if fields else []
    url = f"{os.environ['HOST_URL']}/{path}"
    return subprocess.check_output([*command, url], input=json.dumps(fields).encode())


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
        import io
        import zipfile

        zipfile.ZipFile(io.BytesIO(ask(f"zip/{run}/{args.name}"))).extractall(args.dir)
    case _:
        parser.error("unknown command")
