"""The tests that the plugin collects, in real pytest runs."""

import json

import pytest

from tests.support.agents import install, plan, really_called
from tests.support.project import call
from tests.support.servers import Reply

ORDER = call("get_order", {"status": "Shipped"}, id=1)
ASKS = plan(("get_order", {"id": 1}))


@pytest.fixture(autouse=True)
def agent(project):
    install(project, get_order={"status": "real"}, refund={"id": 7})


def test_each_expectation_says_that_it_failed_and_how(project):
    expectations = {
        "all": {
            "tool_sequence": ["get_order"],
            "max_steps": 1,
            "must_not_call": ["refund"],
            "must_mention": ["SHIPPED", "Answer 7"],
            "my_own": 1,
        },
        "sequence": {"tool_sequence": ["get_order", "refund"]},
        "steps": {"max_steps": 0},
        "forbidden": {"must_not_call": ["get_order"]},
        "phrase": {"must_mention": ["delivered"]},
    }
    for name, expected in expectations.items():
        project.scenario(name, ORDER, input=ASKS, expected=expected, seed=7)

    tested = project.pytest()

    assert (tested.code, tested.names("PASSED"), really_called(project)) == (1, ["all"], [])
    for words in (
        "sequence - Failed: tool_sequence: refund was not called",
        "steps - Failed: max_steps: 1 tool calls, and 0 are allowed",
        "forbidden - Failed: must_not_call: get_order was called",
        "phrase - Failed: must_mention: 'delivered' is not in the answer",
    ):
        assert words in tested.out


def test_an_unrecorded_call_fails_though_the_agent_catches_everything(project):
    project.scenario("a", ORDER, input=plan(("get_order", {"id": 2})))

    tested = project.pytest()

    assert (tested.names("FAILED"), really_called(project)) == (["a"], [])
    assert 'unrecorded call: get_order {"id": 2}' in tested.out
    assert 'nearest recording: get_order {"id": 1}' in tested.out


def test_tags_are_markers_under_xdist_and_outside_testpaths(project):
    project.write("pytest.ini", "[pytest]\ntestpaths = unit\naddopts = --strict-markers")
    project.write("unit/test_other.py", "def test_other(): pass")
    project.scenario("quick", ORDER, input=ASKS, tags=["smoke", "needs review: 2"])
    project.scenario("deep/slow", ORDER, input=ASKS)

    assert project.pytest().names("PASSED") == ["quick", "slow", "test_other"]
    smoke = project.pytest("-m", "drift and smoke", "-p", "xdist", "-n2")
    assert smoke.names("PASSED") == ["quick"]
    assert "No check of these recordings is on record" in smoke.out


def test_an_async_agent_on_an_async_seam(project):
    project.write("tools.py", "async def call_tool(name, args): raise SystemExit")
    project.write(
        "agent.py",
        """
        import asyncio
        from tools import call_tool as ask

        async def run(question, context, asker=ask):
            found = await asyncio.gather(asker("get_order", {"id": 1}), asker(name="b", args={}))
            return f"{context['name']}: {found}"
        """,
    )
    expected = {"must_mention": ["Anna", "shipped"], "tool_sequence": ["get_order", "b"]}
    project.scenario("a", ORDER, call("b", 2), expected=expected, context={"name": "Anna"})

    assert project.pytest().names("PASSED") == ["a"]


def test_tools_that_are_imported_under_two_names_are_replaced_under_both(project):
    (project.root / "app").mkdir()
    (project.root / "tools.py").rename(project.root / "app/tools.py")
    project.configure('[agent]\nrun = "agent:run"\nseam = "app.tools:call_tool"')
    project.scenario("a", ORDER, input=ASKS, expected={"must_mention": ["shipped"]})

    assert project.pytest(PYTHONPATH="app").names("PASSED") == ["a"]
    assert really_called(project) == []


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        (
            "def call_tool(name, **args): 1 / 0",
            "cannot use tools:call_tool as call_tool(name, args)",
        ),
        ("def call_tool(name, args, session): 1 / 0", "missing a required argument: 'session'"),
        ("def other(name, args): 1 / 0", "drift.toml: agent.seam: cannot use"),
    ],
)
def test_a_seam_of_another_signature_is_refused_before_the_agent_runs(project, tools, words):
    project.write("tools.py", tools)
    project.scenario("a", ORDER, input=ASKS)

    tested = project.pytest()

    assert (tested.names("FAILED"), "noise" in tested.out) == (["a"], False)
    assert words in tested.out


def test_an_agent_that_goes_round_the_seam_fails(project):
    project.write("agent.py", "def run(_): return {'final': '', 'tool_calls': ['get_order']}")
    project.scenario("a", ORDER, expected={"tool_sequence": ["get_order"]})

    assert "no such call came through the seam" in project.pytest().out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"tool_calls": [', "a.json: line 1, column 17: not valid JSON"),
        ('{"tool_calls": []}', "a.json: 'input' is missing"),
        ('{"input": "", "tool_calls": [], "expect": {}}', "expect: unknown key"),
        ('{"input": "", "tool_calls": [], "tags": "smoke"}', "a.json: tags: must be a list"),
        (
            '{"input": "", "tool_calls": [], "expected": {"must_mentoin": ["a"]}}',
            "expected.must_mentoin: unknown key. Did you mean 'must_mention'?",
        ),
    ],
)
def test_a_bad_scenario_is_named(project, content, words):
    project.write("tests/scenarios/a.json", content)

    tested = project.pytest()

    assert (tested.code, words in tested.out) == (2, True)


def test_live_calls_the_reads_and_replays_the_writes(project):
    effects = '[tools.get_order]\neffect = "read"\n[tools.refund]\neffect = "write"'
    install(project, effects, get_order={"status": "real"})
    asks, expected = plan(("get_order", {"id": 1}), ("refund", {})), ["real", "replayed"]
    calls = ORDER, call("refund", "replayed")
    project.scenario("a", *calls, input=asks, expected={"must_mention": expected})
    project.scenario("unknown", call("mystery", 1), input=plan(("mystery", {})))

    tested = project.pytest("--drift-tools", "live")

    assert (tested.names("PASSED"), tested.names("FAILED")) == (["a"], ["unknown"])
    assert really_called(project) == ["get_order"]
    assert "`effect`, write or read, under [tools.mystery]" in tested.out


def test_the_summary_names_what_the_last_check_found_stale_and_a_check_that_is_too_old(project):
    project.scenario("a", ORDER, input=ASKS)
    project.check("--traces", project.trace(ORDER))
    assert "mockdrift =" not in project.pytest().out

    project.check("--traces", project.trace(ORDER | {"result": {"status": 3}}))
    tested = project.pytest()
    assert tested.code == 0
    assert "tests/scenarios/a.json is stale, by the check of" in tested.out

    for path in project.root.glob(".drift/runs/*.json"):
        report = json.loads(path.read_text()) | {"started_at": "2020-01-06T06:00:00Z"}
        path.write_text(json.dumps(report))
    assert "The last check of get_order is too old: 2020-01-06" in project.pytest().out


def test_the_summary_does_not_grow_with_the_suite(project):
    def record(status, *tools):
        for tool in tools:
            for name in "ab":
                project.scenario(f"{tool}{name}", call(tool, {"status": status}))

    repaired, stale = [f"repaired{n}" for n in range(20)], [f"stale{n}" for n in range(20)]
    record("Shipped", *repaired, *stale)
    project.check("--traces", project.trace(*(call(t, {"status": 3}) for t in repaired + stale)))
    record(3, *repaired)
    [path] = project.root.glob(".drift/runs/*.json")
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"started_at": "2020-01-06T06:00:00Z"})
    )
    for n in range(20):
        project.write(f".drift/runs/damaged{n}.json", "{")
    project.write("agent.py", "def run(_): return 'Done'")

    summary = project.pytest().out.partition("mockdrift =")[2].split("\n=")[0].splitlines()[1:]

    assert (len(summary), max(map(len, summary)) < 250) == (10, True), summary
    for words in ("17 more reports", "37 more scenarios", "40 scenarios had drift", "is too old"):
        assert words in "".join(summary)


@pytest.mark.parametrize(
    ("suite", "tags", "code", "passed"),
    [
        ("smoke", [["smoke"], []], 0, ["s0"]),
        ("smoke", [[], []], 0, ["s0", "s1"]),
        ("smoke", [["smoke", "skip"], []], 5, []),
        ("all", [["smoke"], ["skip"], []], 0, ["s0", "s2"]),
        ("all", [["skip"], ["skip"]], 5, []),
        ("all", [], 5, []),
    ],
)
def test_a_suite_passes_only_if_a_scenario_ran(project, suite, tags, code, passed):
    project.write("test_own.py", "def test_own(): pass")
    for n, own in enumerate(tags):
        project.scenario(f"s{n}", ORDER, input=ASKS, tags=own)

    tested = project.pytest("--drift-suite", suite)

    assert (tested.code, tested.names("PASSED")) == (code, [*passed, "test_own"])
    assert ("No scenario ran" in tested.out) == bool(code)


@pytest.mark.parametrize(("tags", "code"), [([], 0), (["xfail"], 5)])
def test_a_suite_counts_what_xdists_workers_ran_and_no_expected_failure(project, tags, code):
    project.scenario("a", ORDER, input=ASKS, tags=tags, expected={"max_steps": 0 if tags else 1})

    assert project.pytest("--drift-suite", "smoke", "-p", "xdist", "-n1").code == code


@pytest.mark.parametrize(
    "start", ["ThreadPoolExecutor().submit(late)", "threading.Thread(target=late).start()"]
)
def test_a_call_that_the_agent_left_to_the_background_still_counts(project, start):
    project.write(
        "agent.py",
        f"""
        import contextlib, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from tools import call_tool

        def late():
            time.sleep(0.2)
            with contextlib.suppress(Exception):
                call_tool("refund", {{}})

        def run(_):
            {start}
            return "Done"
        """,
    )
    project.scenario("a", ORDER)

    assert (project.pytest().names("FAILED"), really_called(project)) == (["a"], [])
    assert (project.run("record", "", "--name", "b").code, really_called(project)) == (2, [])


def test_a_thread_that_outlives_its_test_never_reaches_a_real_tool(project):
    project.write(
        "agent.py",
        """
        import threading
        from tools import call_tool

        go = threading.Event()
        thread = threading.Thread(target=lambda: go.wait() and call_tool("refund", {}), daemon=True)

        def run(_):
            thread.start()
            return "Done"
        """,
    )
    project.write(
        "tests/test_later.py",
        """
        def test_later():
            import agent
            agent.go.set()
            agent.thread.join()
            assert agent.call_tool("get_order", {}) == {"status": "real"}
        """,
    )
    project.scenario("a", ORDER)

    assert project.pytest().names("PASSED") == ["a", "test_later"]
    assert really_called(project) == ["get_order"]


def test_a_method_is_replaced_in_the_classes_that_override_it(project):
    project.write("base.py", "class Base:\n  def call(self, name, args): raise SystemExit")
    project.write(
        "agent.py",
        """
        import base, tools

        class Real(base.Base):
            def call(self, name, args):
                return tools.call_tool(name, args)

        def run(_):
            return Real().call("get_order", {"id": 1})["status"]
        """,
    )
    project.configure('[agent]\nrun = "agent:run"\nseam = "base:Base.call"')
    project.scenario("a", ORDER, expected={"must_mention": ["shipped"]})

    assert (project.pytest().code, really_called(project)) == (0, [])


def test_a_configured_write_that_nothing_stands_in_for_is_refused(project):
    project.write("some.py", "def get_order(id): ...")
    project.configure(
        '[agent]\nrun = "agent:run"\n[services.app]\nkind = "python"\ntools = ["some:get_order"]\n'
        '[tools.refund]\neffect = "write"'
    )
    project.scenario("a", ORDER, input=plan(("refund", {})))

    tested = project.pytest()

    assert (tested.code, really_called(project)) == (1, [])
    assert "nothing can stand in for refund" in tested.out


def test_live_is_not_green_without_an_answer_from_the_real_tool(project):
    install(project, '[tools.get_order]\neffect = "read"', get_order="down")
    masked = {"to": "user-3f2b8c1e@redacted.invalid"}
    project.scenario("down", ORDER, input=ASKS)
    project.scenario("masked", call("get_order", 1, **masked), input=plan(("get_order", masked)))

    tested = project.pytest("--drift-tools", "live")

    assert (tested.names("FAILED"), tested.names("PASSED")) == (["down"], [])
    assert "get_order met an outage" in tested.out
    assert "1 skipped" in tested.out


def test_a_project_in_a_subfolder_is_not_passed_over_in_silence(project):
    (project.root / "shop").mkdir()
    (project.root / "drift.toml").rename(project.root / "shop/drift.toml")

    assert "run `pytest shop`" in project.pytest().out


def test_scenarios_are_collected_through_a_symbolic_link(project, tmp_path):
    project.scenario("a", ORDER, input=ASKS)
    (tmp_path / "link").symlink_to(project.root)

    assert "1 passed" in project.pytest(str(tmp_path / "link/tests")).out


@pytest.mark.parametrize("client", ["httpx.get", "urllib.request.urlopen"])
def test_live_tools_fail_on_an_outage_that_the_tool_swallows(project, api, client):
    install(project, '[tools.get_order]\neffect = "read"')
    tools = f"""
        import contextlib, httpx, urllib.request

        def call_tool(name, args):
            with contextlib.suppress(OSError):
                {client}("{api.url}/" + str(args["id"]))
            return "No orders"
    """
    project.write("tools.py", tools)
    api.routes |= {"GET /1": Reply(503), "GET /2": {}}
    project.scenario("down", ORDER, input=ASKS)
    project.scenario("up", ORDER, input=plan(("get_order", {"id": 2})))

    tested = project.pytest("--drift-tools", "live")

    assert (tested.names("FAILED"), tested.names("PASSED")) == (["down"], ["up"])
    assert "get_order met an outage: the server failed (HTTP 503)" in tested.out


def test_an_error_of_the_configuration_is_shown_inert(project):
    project.write("agent.py", r"raise ValueError('no\n::error::way')")
    project.scenario("a", ORDER)

    tested = project.pytest()

    assert (tested.names("FAILED"), "\n::error::" in tested.out) == (["a"], False)


def test_a_users_property_may_have_a_name_that_is_no_string(project):
    project.scenario("order", ORDER, input=ASKS)
    project.write("test_own.py", "def test_own(record_property): record_property(404, 'seen')")

    assert project.pytest().code == 0
