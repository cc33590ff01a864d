"""A plan as the files of one CI system."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.filters import do_indent

from mockdrift._store.files import fault_in, read_text, write
from mockdrift._workflows.schedule.plan import Plan

_FOLDERS = {"github": ".github/workflows", "gitlab": ".gitlab", "azure": ".azure-pipelines"}
_NOT_IN_A_FILTER = re.compile(r"[~^: \[\]\\]")
"""Azure's schema refuses these in a trigger's paths, so a wildcard stands in for each."""


def render_files(system: str, plan: Plan) -> dict[Path, str]:
    """The text of each file, by its path in the repository."""
    return {path: _render(template, plan) for path, template in _templates(system, plan).items()}


def render_setup(system: str, plan: Plan) -> list[str]:
    """What is left for the user to do, as lines."""
    steps = _render(f"{system}/setup.txt", plan, paths=list(_templates(system, plan)))
    return [*steps.splitlines(), *plan.advice]


def save(top: Path, texts: dict[Path, str], *, force: bool) -> dict[Path, bool]:
    """Write the files, or none if that would lose an edit. Return whether each one changed."""
    placed = {top / path: text for path, text in texts.items()}
    for path, text in placed.items():
        if not force and path.exists() and read_text(path)[0].splitlines() != text.splitlines():
            raise fault_in(
                path,
                "differs from what would be written",
                "Compare it with the output without --write, or replace it with --force.",
            )
    return {path: write(path, text) for path, text in placed.items()}


def _templates(system: str, plan: Plan) -> dict[Path, str]:
    if system == "cron":
        return {plan.folder / "drift.crontab": "cron/crontab"}
    jobs = ["weekly", "pull-request", "gate", *["nightly"] * bool(plan.commands.pytest)]
    return {Path(_FOLDERS[system], f"{plan.name}-{job}.yml"): f"{system}/{job}.yml" for job in jobs}


def _render(template: str, plan: Plan, **more: object) -> str:
    # Braces belong to the CI systems and to the shell.
    environment = Environment(
        loader=PackageLoader(__package__),
        variable_start_string="[[",
        variable_end_string="]]",
        block_start_string="[%",
        block_end_string="%]",
        comment_start_string="[#",
        comment_end_string="#]",
        line_statement_prefix="%",
        undefined=StrictUndefined,
    )

    def render(name: str, **given: object) -> str:
        return environment.get_template(name).render(given).strip()

    environment.filters |= {
        "sh": lambda word: shlex.quote(str(word)),
        "yaml": lambda value: _scalar(str(value)),
        "nested": lambda text, width: do_indent(text.strip(), width),
        "path_filter": lambda path: _NOT_IN_A_FILTER.sub("?", str(path)),
        "from_folder": lambda path: os.path.relpath(plan.top / path, plan.top / plan.folder),
    }
    environment.globals |= {
        "plan": plan,
        "flags": "",
        "programs": Path(sys.executable).parent,
        "script": lambda name, **given: render(f"{name}.sh", **given),
    }
    return render(template, **more) + "\n"


def _scalar(text: str) -> str:
    """Text in YAML, with quotes only if it needs them."""
    plain = re.fullmatch(r"[\w.][\w./*-]*", text) and yaml.safe_load(text) == text
    return text if plain else json.dumps(text, ensure_ascii=False)
