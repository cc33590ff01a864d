"""What a newcomer types, right or wrong, says what to type next."""

import re
import shlex

import pytest

from tests.support.project import call


def next_of(ran):
    """The arguments of the first command of ours in the last `Next:` line."""
    return shlex.split(re.findall(r"(?m)^Next: .*?drift ([^,`\n]+)", ran.out)[-1])


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("traces/", "drift record --from-traces traces/"),
        ("traces/a.json", "drift record --from-traces traces/a.json"),
        ("bot", "drift init bot:NAME"),
        ("bot.py", "drift init bot:NAME"),
        ("bot.py:agent", "drift init bot:agent"),
        ("./src/app/bot.py:agent", "drift init app.bot:agent"),
    ],
)
def test_init_of_a_file_or_a_folder(project, word, advice):
    for name in ("traces/a.json", "bot.py", "src/app/bot.py"):
        project.write(name, "{}")

    ran = project.run("init", word)

    assert (ran.code, advice in ran.err, "drift.toml" in project.files()) == (2, True, False)


@pytest.mark.parametrize("command", ["infer", "check --live", "gate", "record Hello --name a"])
def test_a_folder_with_no_project(project, command):
    ran = project.run(*command.split())

    assert ran.code > 1
    assert "`drift init" in ran.out + ran.err


def test_each_step_from_traces_names_the_next(project):
    trace = project.trace(*(call("order", {"total": n}, id=n) for n in range(1, 9)))

    step = next_of(project.run("record", "--from-traces", trace))
    assert step == ["infer", "--from-traces", trace]
    assert next_of(project.run(*step))[:2] == ["check", "--traces"]

    project.trace(*(call("order", {"amount": n}, id=n) for n in range(1, 9)))
    step = next_of(project.run("check", "--traces", trace))
    assert next_of(project.run("gate"))[:2] == step[:2] == ["refresh", "--from-traces"]
    assert "Next: review the diff" in project.run(*step).out


def test_traces_with_no_calls(project):
    trace = project.trace({"traceId": "1", "id": "2", "name": "step", "timestamp": 1})

    for command in ("calls", "record --from-traces"):
        ran = project.run(*command.split(), trace)
        assert (ran.code, "[traces.NAME]" in ran.out + ran.err) == (3, True)


def test_a_context_that_json_cannot_hold(project):
    source = """
        import dataclasses, socket
        @dataclasses.dataclass
        class Deps:
            link: socket.socket
        def get_points(ctx: Deps): return 1
    """
    project.write("bot.py", source)
    project.configure(
        '[services.app]\nkind = "python"\ntools = ["bot:get_points"]\neffect = "read"'
    )
    project.scenario("a", call("get_points", 1))

    ran = project.run("check", "--live")

    assert (ran.code, "Deps(link)" in ran.err) == (2, True)
