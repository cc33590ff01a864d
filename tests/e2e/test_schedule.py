"""What `drift schedule` prints and writes."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.project import Workspace
from tests.support.schedule_runners import git
from tests.support.schedule_tools import require

ROOT = Path(__file__).parents[2]
SCHEMAS = {"github": "github-workflows", "gitlab": "gitlab-ci", "azure": "azure-pipelines"}
ROLE = "arn:aws:iam::123456789012:role/ci/drift"
EVERYTHING = """
    scenarios = "recorded: #1"

    [agent]
    run = "agent:run"

    [gate]
    env = "prod"

    [services.shop]
    kind = "http"
    url = "${LOCAL_URL}"
    headers = { Authorization = "Bearer ${GITHUB_PAT}", Team = "${ON:-core}" }

    [services.files]
    kind = "mcp"
    command = ["${HOME}/server"]

    [services.aws]
    kind = "aws"
    region = "eu-west-1"

    [env.prod.services.shop]
    url = "${PROD_URL}"
"""


@pytest.fixture(params=["bare", "everything"])
def configured(request, project):
    """A project with no configuration, and one that uses all there is from a subfolder."""
    git(project.root, "init", "--initial-branch=it's")
    if request.param == "bare":
        return project
    inner = Workspace(project.root / "a: 'b' #c")
    inner.configure(EVERYTHING)
    inner.write("fixtures/get_order.fixture.json", "{}")
    return inner


def printed(project, *args, **env):
    """The GitHub workflows, by the end of their names."""
    ran = project.run("schedule", "github", *args, **env)
    assert ran.code == 0, ran.err
    return {re.sub("^drift-", "", doc["name"]): doc for doc in yaml.safe_load_all(ran.out)}


def step(workflow, start):
    steps = (step for job in workflow["jobs"].values() for step in job["steps"])
    return next(step for step in steps if step.get("name", "").startswith(start))


def secrets(part):
    return set(re.findall(r"secrets\.(\w+)", str(part)))


def installs(workflow):
    return step(workflow, "Install")["run"].splitlines()[2:-2]


@pytest.mark.parametrize("system", SCHEMAS)
def test_the_files_are_what_is_printed_and_fit_the_published_schema(project, configured, system):
    flags = ["--secret", "MODEL_KEY", "--install", 'make "deps: all" # {x}']
    documents = list(yaml.safe_load_all(configured.run("schedule", system, *flags).out))

    ran = configured.run("schedule", system, "--write", *flags)

    paths = [configured.root / line.removeprefix("wrote ") for line in ran.out.splitlines()]
    assert [yaml.safe_load(path.read_text()) for path in paths] == documents
    assert sorted(path.resolve() for path in paths) == sorted(project.root.rglob("*.yml"))
    transform = [] if system == "github" else ["--data-transform", SCHEMAS[system]]
    schema = ["--builtin-schema", f"vendor.{SCHEMAS[system]}", "--regex-variant", "nonunicode"]
    assert subprocess.run(["check-jsonschema", *schema, *transform, *paths]).returncode == 0


@pytest.mark.real_process
@pytest.mark.parametrize("role", [[], ["--aws-role", ROLE]], ids=["keys", "role"])
def test_the_workflows_pass_actionlint(project, configured, role):
    require("actionlint")
    ran = configured.run("schedule", "github", "--write", "--secret", "AWS_ACCESS_KEY_ID", *role)
    assert ran.code == 0

    assert subprocess.run(["actionlint"], cwd=project.root).returncode == 0


def test_each_job_gets_only_the_secrets_and_permissions_that_it_needs(project):
    project.configure(EVERYTHING)

    workflows = printed(project, "--secret", "MODEL_KEY")

    jobs = {
        (name, key): (secrets(job), job.get("permissions", workflow["permissions"]))
        for name, workflow in workflows.items()
        for key, job in workflow["jobs"].items()
    }
    live = {"PROD_URL", "DRIFT_GITHUB_PAT", "ON", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    writes = dict.fromkeys(["contents", "issues", "pull-requests"], "write")
    assert jobs == {
        ("pull-request", "check"): (set(), {"contents": "read"}),
        ("nightly", "scenarios"): ({"MODEL_KEY"}, {"contents": "read"}),
        ("weekly", "check"): (live | {"MODEL_KEY"}, {"actions": "read", "contents": "read"}),
        ("weekly", "propose"): (set(), writes),
        ("gate", "gate"): ({"MODEL_KEY"}, {"actions": "read", "contents": "read"}),
    }
    assert step(workflows["weekly"], "Check")["run"].count("--live --env prod") == 2
    steps = (s for w in workflows.values() for job in w["jobs"].values() for s in job["steps"])
    assert [s for s in steps if "${{" in s.get("run", "")] == []


@pytest.mark.parametrize(
    ("flags", "signed_in"),
    [([], ["weekly"]), (["--secret", "AWS_ACCESS_KEY_ID"], ["weekly", "gate", "nightly"])],
    ids=["tools", "agent too"],
)
def test_a_role_takes_the_place_of_the_aws_keys(project, flags, signed_in):
    project.configure(EVERYTHING)

    workflows = printed(project, "--aws-role", ROLE, *flags)

    assert {name for name in secrets(workflows) if "AWS" in name} == {"AWS_DEFAULT_REGION"}
    with_token = [
        name
        for name, workflow in workflows.items()
        for job in workflow["jobs"].values()
        if job.get("permissions", workflow["permissions"]).get("id-token") == "write"
    ]
    assert with_token == [name for name in workflows if ROLE in str(workflows[name])] == signed_in
    assert step(workflows["weekly"], "Sign in")["with"]["role-to-assume"] == ROLE


def test_no_job_waits_for_an_output_that_a_secret_could_mask(project):
    jobs = printed(project)["weekly"]["jobs"]

    assert "outputs" not in str(jobs)


def test_the_gitlab_job_joins_any_pipeline_of_a_merge_request_and_starts_none(project):
    documents = yaml.safe_load_all(project.run("schedule", "gitlab").out)

    [job] = [jobs["drift-pull-request"] for jobs in documents if "drift-pull-request" in jobs]

    sources = [rule["if"].split()[0] for rule in job["rules"]]
    assert sources == ["$CI_MERGE_REQUEST_IID", "$CI_COMMIT_BRANCH"]
    assert (job["stage"], job["needs"]) == (".post", [])


def test_the_gate_runs_the_tools_own_code_which_no_report_vouches_for(project):
    project.configure('[services.app]\nkind = "command"')
    project.write("fixtures/get_order.fixture.json", "{}")

    project.run("schedule", "github", "--write")

    assert b"drift check --offline" in project.files()[".github/workflows/drift-gate.yml"]


def test_jobs_that_would_lack_a_servers_node_packages_say_so(project):
    project.configure('[services.web]\nkind = "mcp"\ncommand = ["npx", "web"]')
    project.write("package.json", "{}")

    assert "npm ci" in project.run("schedule", "github").err


def test_a_project_without_fixtures_or_an_agent_gets_no_step_that_needs_them(project):
    workflows = printed(project)

    assert list(workflows) == ["weekly", "pull-request", "gate"]
    assert step(workflows["pull-request"], "Check")["run"] == "drift check --format github\n"


def test_traces_need_none_of_the_services_secrets(project):
    project.write("ci.toml", EVERYTHING)

    weekly = printed(project, "--traces", "s3://logs/*.gz", "--config", "ci.toml")["weekly"]

    assert secrets(weekly) == {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    command = "drift check --traces 's3://logs/*.gz' --since 7d --env prod --config ci.toml"
    assert command in step(weekly, "Check")["run"]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({}, []),
        (
            {"requirements.txt": "", "requirements-dev.txt": ""},
            ["pip install -r requirements.txt", "pip install -r requirements-dev.txt"],
        ),
        (
            {"pyproject.toml": "[project]\noptional-dependencies = {test = [], docs = []}"},
            ["pip install -e '.[test]'"],
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ndev = []"},
            ["pip install 'pip>=25.1'", "pip install --group=pyproject.toml:dev"],
        ),
        (
            {"uv.lock": "", "requirements.txt": ""},
            ["pip install uv", "uv sync --locked --active --inexact --all-extras"],
        ),
    ],
    ids=["nothing", "requirements", "extras", "groups", "a lock file wins"],
)
def test_jobs_install_what_the_project_declares(project, files, commands):
    for name, text in files.items():
        project.write(name, text)

    assert (
        installs(printed(project, **installed_from(project, "file:///clone"))["gate"]) == commands
    )


def installed_from(project, url):
    """Variables under which mockdrift seems to come from a git URL."""
    record = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}
    project.write("site/mockdrift-1.dist-info/METADATA", "Name: mockdrift\nVersion: 1\n")
    project.write("site/mockdrift-1.dist-info/direct_url.json", json.dumps(record))
    return {"PYTHONPATH": "site"}


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://ada:s3cret@git.example/md.git", "git+https://git.example/md.git@c0ffee"),
        ("ssh://git@git.example/md.git", "git+ssh://git@git.example/md.git@c0ffee"),
    ],
)
def test_an_undeclared_mockdrift_comes_from_its_own_commit(project, url, source):
    assert installs(printed(project, **installed_from(project, url))["gate"]) == [
        f"pip install {source}"
    ]


def test_write_is_repeatable_and_replaces_an_edit_only_by_force(project):
    project.write(".gitlab-ci.yml", "mine: {script: [make]}")
    project.run("schedule", "gitlab", "--write")
    written = project.files()
    assert (project.run("schedule", "gitlab", "--write").code, project.files()) == (0, written)

    (project.root / ".gitlab/drift-weekly.yml").unlink()
    project.write(".gitlab/drift-gate.yml", "# Edited")
    edited = project.files()
    assert (project.run("schedule", "gitlab", "--write").code, project.files()) == (2, edited)

    assert project.run("schedule", "gitlab", "--write", "--force").code == 0
    assert project.files() == written | {".gitlab-ci.yml": b"mine: {script: [make]}"}


@pytest.mark.parametrize(
    ("config", "flags"),
    [
        ('scenarios = "${{ github.token }}"', []),
        ('contracts = "a\\nb"', []),
        ('scenarios = "../elsewhere"', []),
        ("", ["--traces", "$(System.AccessToken)"]),
        ("", ["--traces", "-"]),
        ("", ["--traces", "logs", "--allow-writes"]),
        ("", ["--secret", "KEY=hunter2"]),
        ("", ["--wrap", "a\nb"]),
    ],
)
def test_what_no_job_could_safely_hold_is_refused(project, config, flags):
    project.configure(config)

    ran = project.run("schedule", "azure", "--write", *flags)

    assert (ran.code, list(project.files())) == (2, ["drift.toml"])
    assert "hunter2" not in ran.err


@pytest.mark.parametrize(("system", "role"), [("gitlab", ROLE), ("github", "${{ github.token }}")])
def test_a_role_that_no_job_could_assume_is_refused(project, system, role):
    ran = project.run("schedule", system, "--write", "--aws-role", role)

    assert (ran.code, project.files()) == (2, {})


def test_this_repositorys_workflows_come_from_the_command_in_its_manual(project):
    shutil.copytree(ROOT / "fixtures", project.root / "fixtures")
    for name in ("drift.toml", "pyproject.toml"):
        shutil.copy(ROOT / name, project.root)
    readme = (ROOT / "examples/support_agent/README.md").read_text()
    [command] = re.findall(r"(?m)^drift (schedule .*)", readme)

    project.run(*shlex.split(command))

    ours, theirs = (
        {path.name: path.read_text() for path in root.glob(".github/workflows/*")}
        for root in (ROOT, project.root)
    )
    assert ours == theirs != {}
