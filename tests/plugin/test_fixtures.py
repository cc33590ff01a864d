"""The fixtures, and what the plugin does where nobody has asked for it."""

import pytest

from tests.support.agents import install, plan, really_called
from tests.support.project import call

ORDER = call("get_order", {"status": "shipped"}, id=1)


def test_a_test_of_ones_own_runs_once_for_each_scenario_with_no_configuration(project):
    install(project, get_order="real")
    (project.root / "drift.toml").unlink()
    project.scenario("good", ORDER, input=plan(("get_order", {"id": 1})), owner="billing")
    project.scenario("bad", ORDER, input=plan(("get_order", {"id": 2})), owner="billing")
    project.write(
        "test_own.py",
        """
        from agent import run
        from tools import call_tool

        def test_verified(scenario, replay):
            assert scenario.data["owner"] == "billing"
            replay.patch("tools:call_tool")
            replay.verify(run(scenario.input, seed=scenario.seed))

        def test_not_verified(scenario, replay):
            replay.patch("tools:call_tool")
            run(scenario.input, seed=scenario.seed)

        def test_restored():
            assert call_tool("get_order", {}) == "real"
        """,
    )

    tested = project.pytest()

    assert tested.names("FAILED") == ["test_not_verified[bad]", "test_verified[bad]"]
    assert (len(tested.names("PASSED")), tested.names("ERROR")) == (3, [])
    assert really_called(project) == ["get_order"]


def test_a_project_scripts_the_model_of_each_scenario_in_its_conftest(project):
    install(project)
    project.write(
        "agent.py",
        """
        import json, openai
        from tools import call_tool

        def run(question):
            ask = lambda: openai.OpenAI().chat.completions.create(model="m", messages=[])
            [use] = ask().choices[0].message.tool_calls
            call_tool(use.function.name, json.loads(use.function.arguments))
            return ask().choices[0].message.content
        """,
    )
    project.write(
        "tests/scenarios/conftest.py",
        """
        import pytest
        from mockdrift.testing import ScriptedTurn

        @pytest.fixture(autouse=True)
        def script(scenario, fake_model, fake_model_factory):
            assert fake_model_factory(ScriptedTurn.saying("")).__call__().remaining == 1
            calls = (ScriptedTurn.calling(c["tool"], c["args"]) for c in scenario.tool_calls)
            fake_model.script(*calls, ScriptedTurn.saying(scenario.data["says"]))
        """,
    )
    expected = {"tool_sequence": ["get_order"], "must_mention": ["on its way"]}
    project.scenario("a", ORDER, says="It is on its way.", expected=expected)

    tested = project.pytest()

    assert (tested.code, tested.names("PASSED")) == (0, ["a"])


def test_a_script_that_runs_out_is_reported_once_where_it_ran_out(project):
    project.write(
        "test_own.py",
        """
        import contextlib, httpx, pytest
        from mockdrift.testing import ScriptExhaustedError

        def ask():
            httpx.post("http://127.0.0.1:1/chat/completions", json={"model": "m", "messages": []})

        def ask_quietly():
            with contextlib.suppress(Exception):
                ask()

        @pytest.fixture
        def afterwards(fake_model):
            yield
            ask_quietly()

        def test_raised(fake_model):
            ask()

        def test_swallowed(fake_model):
            ask_quietly()

        def test_expected(fake_model):
            with pytest.raises(ScriptExhaustedError), fake_model:
                ask()

        def test_late(afterwards):
            pass
        """,
    )

    tested = project.pytest()

    assert [tested.names(outcome) for outcome in ("FAILED", "PASSED", "ERROR")] == [
        ["test_raised", "test_swallowed"],
        ["test_expected", "test_late"],
        ["test_late"],
    ]


def test_a_test_with_no_scenario_to_run_on_is_an_error_and_no_skip(project):
    project.write("test_own.py", "def test_it(scenario): pass")

    tested = project.pytest()

    assert (tested.code, "tests/scenarios: holds no scenarios" in tested.out) == (2, True)


def test_without_an_agent_nothing_is_collected_or_imported_and_no_name_is_taken(project):
    project.configure("misspelt = true")
    project.scenario("a", ORDER)
    project.write(
        "test_own.py",
        """
        import sys, pytest

        @pytest.mark.parametrize("scenario", [1])
        def test_light(scenario):
            assert not {"jsonschema", "click", "httpx", "botocore"} & sys.modules.keys()

        class TestOwnFixture:
            @pytest.fixture
            def scenario(self):
                return "mine"

            def test_mine(self, scenario):
                assert scenario == "mine"
        """,
    )

    tested = project.pytest(real=True)

    assert (tested.code, tested.names("PASSED")) == (0, ["test_light[1]", "test_mine"])


def test_a_configured_seam_is_replaced_though_the_test_forgets_to_ask(project):
    install(project, get_order="real")
    project.scenario("a", ORDER, input=plan(("get_order", {"id": 1})))
    project.write(
        "test_own.py",
        """
        from agent import run

        def test_it(scenario, replay):
            replay.verify(run(scenario.input, 0))
        """,
    )

    assert (project.pytest("test_own.py").code, really_called(project)) == (0, [])


def test_a_test_that_relies_on_a_misspelt_seam_never_reaches_the_real_tools(project):
    install(project, get_order="real")
    project.configure('[agent]\nrun = "agent:run"\nseam = "tools:call_tol"')
    project.scenario("a", ORDER, input=plan(("get_order", {"id": 1})))
    project.write(
        "test_own.py",
        """
        from agent import run

        def test_own(scenario, replay):
            run(scenario.input, seed=scenario.seed)
        """,
    )

    tested = project.pytest("test_own.py")

    assert (tested.names("FAILED"), really_called(project)) == (["test_own[a]"], [])
    assert "agent.seam" in tested.out


@pytest.mark.real_process
def test_collecting_imports_neither_the_replay_nor_the_judge(project):
    project.configure('[agent]\nrun = "bot:run"')
    project.scenario("a")
    conftest = """
        import sys
        def pytest_unconfigure():
            print({"pydantic", "yaml", "mockdrift._core.compare.rules"} & sys.modules.keys())
    """
    project.write("conftest.py", conftest)

    tested = project.pytest("--collect-only")

    assert (tested.code, tested.out.splitlines()[-1]) == (0, "set()")
