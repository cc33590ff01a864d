"""`drift check --impact`."""

import pytest

from tests.support.agents import install, plan
from tests.support.project import call

LIVE = """
[services.app]
kind = "python"
dispatch = "tools:call_tool"
default = true
effect = "read"
"""
ORDER = {"id": 1, "status": "shipped", "total": 12.5, "city": "Oslo", "lines": 3}


def renamed(old, new, **values):
    return {new if key == old else key: value for key, value in (ORDER | values).items()}


def impacts(checked):
    return {s["path"][16:-5]: s["impact"] for s in checked.report["scenarios"] if "impact" in s}


def reading(project, name, field, phrase):
    asks, expected = plan(("order", {"id": 1}, field)), {"must_mention": [phrase]}
    project.scenario(name, call("order", ORDER, id=1), input=asks, expected=expected)


def test_a_renamed_field_breaks_only_the_runs_that_read_it(project):
    install(project, LIVE, order=renamed("total", "amount"), other=1)
    reading(project, "reads", "total", "12.5")
    reading(project, "ignores", "status", "shipped")
    reading(project, "was_broken", "status", "delivered")
    project.scenario("current", call("other", 1), input=plan(("other", {})))
    scenarios = {path: data for path, data in project.files().items() if "scenarios" in path}

    checked = project.check("--live", "--impact")

    assert (checked.code, impacts(checked)) == (
        1,
        {"reads": "fails", "ignores": "passes", "was_broken": None},
    )
    assert project.files().items() >= scenarios.items()


def test_a_record_that_has_moved_on_is_no_impact(project):
    install(project, LIVE, order=renamed("total", "amount", status="delivered"))
    reading(project, "ignores", "status", "shipped")

    assert impacts(project.check("--live", "--impact")) == {"ignores": "passes"}


def test_traces_of_other_records_show_it_too(project):
    install(project)
    reading(project, "reads", "total", "12.5")
    others = (call("order", renamed("total", "total_due", id=n), id=n) for n in range(5, 11))

    assert impacts(project.check("--traces", project.trace(*others), "--impact")) == {
        "reads": "fails"
    }


@pytest.mark.parametrize(
    "body", ["import time; time.sleep(600)", "import httpx; httpx.get('http://127.0.0.1:1')"]
)
def test_an_agent_that_hangs_or_cannot_reach_its_model_has_no_known_impact(project, body):
    install(project, "timeout = 5\n" + LIVE, order=renamed("total", "amount"))
    project.write("agent.py", f"def run(_): {body}")
    reading(project, "a", "total", "12.5")

    checked = project.check("--live", "--impact")

    assert (checked.code, impacts(checked)) == (1, {"a": None})


def test_an_agent_that_runs_past_its_script_fails_and_the_check_goes_on(project):
    install(project, LIVE, order=renamed("total", "amount"))
    project.write(
        "agent.py",
        """
        from mockdrift.testing import FakeModelProvider
        from tools import call_tool

        def run(_):
            order = call_tool("order", {"id": 1})
            return str(order.get("total") or FakeModelProvider().complete("What now?"))
        """,
    )
    reading(project, "a", "total", "12.5")

    checked = project.check("--live", "--impact")

    assert (checked.code, impacts(checked)) == (1, {"a": "fails"})


@pytest.mark.parametrize(("config", "advice"), [(LIVE, "Add [agent]"), (None, "drift init")])
def test_it_needs_an_agent(project, config, advice):
    if config:
        project.configure(config)
    reading(project, "a", "total", "12.5")

    ran = project.run("check", "--live", "--impact")

    assert (ran.code, "needs an agent" in ran.err, advice in ran.err) == (2, True, True)
