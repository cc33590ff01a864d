"""`drift` on tools that are command lines."""

import json

from tests.support.project import call, is_running


def configure(project, *argv, service=""):
    project.configure(
        f'[services.cli]\nkind = "command"\n{service}\n'
        f'[tools.show]\nservice = "cli"\neffect = "read"\ncall = {json.dumps(argv)}'
    )


def test_unchanged_retyped_missing_and_offline(project):
    name = "a b; $(touch x).json"
    configure(project, "cat", "{file}")
    project.write(name, '{"id": 7}')
    project.scenario("a", call("show", {"id": 7}, file=name))
    project.scenario("b", {"tool": "show", "args": {"file": "no"}, "error": {"type": "exit_1"}})
    assert project.check("--live", "--save-offline").code == 0
    assert not (project.root / "x").exists()

    project.write(name, '{"id": "7"}')
    assert (project.check("--live").stale, project.check("--offline").code) == (["a"], 0)

    configure(project, "no-such-program", "{file}")
    assert "cannot run no-such-program" in project.check("--live").reason("show")


def test_an_argument_never_becomes_an_option(project):
    project.write("--help", "Hello")
    project.scenario("a", call("show", "Hello", file="--help"))

    configure(project, "cat", "{file}")
    assert project.check("--live").code == 3
    configure(project, "cat", "--", "{file}")
    assert project.check("--live").code == 0


def test_a_command_that_hangs_is_ended_with_its_children(project):
    configure(project, "sh", "-c", "sleep 600 & echo $$ $! >> pids; wait", service="timeout = 1")
    project.scenario("a", call("show", 1))

    assert project.check("--live").reason("show") == "no answer within 1 s"
    assert list(filter(is_running, (project.root / "pids").read_text().split())) == []


def test_braces_that_are_no_argument(project):
    configure(project, "sh", "-c", "echo ${N} | awk '{{print}}'", service='env = { N = "7" }')
    project.scenario("a", call("show", 7))

    assert project.check("--live").code == 0


def test_an_endless_answer_is_refused(project):
    configure(project, "yes")
    project.scenario("a", call("show", "y"))

    assert "larger than the limit" in project.check("--live").reason("show")
