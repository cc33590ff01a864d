"""A failure is not drift and is not recorded, and drift is not taken for a failure."""

import textwrap

import pytest

from tests.support.project import call
from tests.support.servers import Reply

ORDER = {"id": 1, "status": "shipped", "total": 12.5}
RENAMED = {"id": 1, "status": "shipped", "amount": 12.5}
PYTHON = '[services.app]\nkind = "python"\ntools = ["tools:order"]\neffect = "read"\n'


def python_tool(project, api, body, recorded=ORDER):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    project.write("tools.py", f'import os, httpx\nURL = "{api.url}"\ndef order(id):\n{body}\n')
    project.configure(PYTHON)
    project.scenario("a", call("order", recorded, id=1))


def http_tools(project, api, names, settings=""):
    tables = (f'[tools.{name}]\nservice = "s"\ncall = "GET /{name}"\n' for name in names)
    project.configure(
        f'[services.s]\nkind = "http"\nurl = "{api.url}"\n{settings}\n{"".join(tables)}'
    )
    project.scenario("a", *(call(name, ORDER) for name in names))
    api.routes |= {f"GET /{name}": ORDER for name in names}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(402, {"fehler": "Guthaben"}),
        Reply(432, ORDER),
        Reply(451),
        Reply(200, ""),
    ],
    ids=str,
)
def test_an_answer_that_says_nothing_of_the_tool_is_unverified(project, api, reply):
    http_tools(project, api, ["order"])
    api.routes["GET /order"] = reply
    files = project.files()

    assert (project.check("--live").code, project.run("refresh", "--live").code) == (3, 3)
    assert project.files() == files


@pytest.mark.parametrize(
    ("status", "words", "code"),
    [
        (402, "Bestellung 1: leider nichts", 3),
        (304, "Bestellung 1: leider nichts", 3),
        (404, "Bestellung 1: leider nichts", 3),
        (410, "Service unavailable, try again later", 1),
    ],
)
def test_the_status_behind_a_result_outranks_its_words(project, api, status, words, code):
    body = f'return "Order 1 has shipped" if httpx.get(URL).is_success else "{words}"'
    python_tool(project, api, body, "Order 1 has shipped")
    api.routes["GET /"] = Reply(status)
    files = project.files()

    assert (project.check("--live").code, project.run("refresh", "--live").code) == (code, code)
    assert project.files() == files


@pytest.mark.parametrize(("body", "code"), [('{"id": 1, "sta', 3), ("", 3), ("id=1", 1)])
def test_half_an_answer_that_a_tool_cannot_parse_is_no_drift(project, api, body, code):
    python_tool(project, api, "return httpx.get(URL).json()")
    api.routes["GET /"] = body

    checked = project.check("--live")

    assert (checked.code, "cut off" in str(checked.reason("order"))) == (code, code == 3)


def test_a_404_in_a_tools_ordinary_work_is_no_failure(project, api):
    python_tool(project, api, f'httpx.get(URL + "/tracking")\nreturn {RENAMED}')

    assert project.check("--live").alarms == [("order", "field-renamed", "$.total")]


def test_a_spent_quota_that_a_tool_swallows_is_not_recorded_as_a_scenario(project, api):
    python_tool(project, api, "return httpx.get(URL).text")
    project.configure(PYTHON + '[agent]\nrun = "agent:run"')
    project.write("agent.py", "import tools\ndef run(question): return tools.order(2)")
    api.routes["GET /"] = Reply(402, "Guthaben aufgebraucht")
    files = project.files()

    assert (project.run("record", "Where is it?", "--name", "b").code, project.files()) == (
        3,
        files,
    )


@pytest.mark.parametrize(
    "body",
    ["raise MemoryError", 'raise OSError(28, "Kein Platz")', "import sdk; sdk.connect()"],
)
def test_what_this_machine_lacks_is_no_drift(project, api, body):
    python_tool(project, api, f'import sys; sys.path.append("site-packages")\n{body}')
    sdk = 'import os\ndef connect(): assert os.getenv("SHOP_API_KEY"), "Falta SHOP_API_KEY"'
    project.write("site-packages/sdk.py", sdk)

    assert project.check("--live").statuses == {"order": "unverified"}


def test_an_unset_key_excuses_only_its_own_tool_and_none_that_was_let_in(project, api):
    source = f"""
        import os, httpx
        def a(): os.getenv("CACHE_KEY"); return 1
        def b(): return {{}}["total"]
        def c(): os.getenv("CACHE_KEY"); return httpx.get("{api.url}").json()["total"]
        order = [a, b, c]
    """
    project.write("tools.py", source)
    project.configure(PYTHON)
    project.scenario("a", *(call(name, 1) for name in "abc"))
    api.routes["GET /"] = RENAMED

    assert project.check("--live").statuses == {"a": "current", "b": "stale", "c": "stale"}


def test_a_refresh_repairs_what_it_can_beside_an_outage(project, api):
    http_tools(project, api, ["up", "down"])
    api.routes |= {"GET /up": RENAMED, "GET /down": Reply(401)}

    assert (project.run("refresh", "--live").code, project.recorded("a")) == (3, [RENAMED, ORDER])


def test_a_refresh_says_why_it_kept_a_recording_and_accept_takes_the_failure(project, api):
    http_tools(project, api, ["order"])
    api.routes["GET /order"] = Reply(422, {"detail": "Use /v2"})

    ran = project.run("refresh", "--live")

    assert (ran.code, project.recorded("a")) == (1, [ORDER])
    assert "kept tests/scenarios/a.json: the fresh answer is a failure" in ran.out
    assert project.run("refresh", "--live", "--accept").code == 0
    assert project.recorded("a")[0]["type"] == "http_422"


@pytest.mark.parametrize("kind", ["http", "python"])
def test_a_refresh_renews_the_fixtures_of_what_it_repairs(project, api, kind):
    http_tools(project, api, ["order"])
    if kind == "python":
        python_tool(project, api, 'return httpx.get(URL + "/order").json()')
    project.run("check", "--live", "--save-offline")
    files = project.files()

    api.routes["GET /order"] = {"fehler": "Aus"}
    assert (project.run("refresh", "--live").code, project.files()) == (1, files)

    api.routes["GET /order"] = RENAMED
    assert (project.run("refresh", "--live", "--dry-run").code, project.files()) == (1, files)
    assert project.run("refresh", "--live").code == project.check("--offline").code == 0


def test_a_service_that_hangs_is_given_up_on(project, api):
    names = [f"t{n}" for n in range(30)]
    http_tools(project, api, names, "timeout = 0.05\nconcurrency = 1")
    api.routes |= {f"GET /{name}": lambda _: api.stopping.wait() for name in names}

    checked = project.check("--live")

    assert set(checked.statuses.values()) == {"unverified"}
    assert set(api.lines) <= {"GET /t0", "GET /t1", "GET /t2"}


def test_a_search_that_is_posted_is_told_to_say_that_it_reads(project, api):
    http_tools(project, api, ["search", "create_order"])
    project.configure((project.root / "drift.toml").read_text().replace("GET", "POST"))

    checked = project.check("--live")

    assert [
        ('effect = "read"' in reason, "--allow-writes" in reason)
        for reason in map(checked.reason, ["search", "create_order"])
    ] == [(True, False), (False, True)]


def test_a_secret_with_wide_spaces_is_not_quoted_with_an_outage(project, api):
    project.scenario("a", call("order", {"data": {"order": ORDER}}))
    project.configure(
        f'services.s = {{ kind = "http", url = "{api.url}", headers.Key = "${{KEY}}" }}\n'
        'tools.order = { service = "s", call = "query { order { id } }" }'
    )
    secret = "hush now,  little baby"
    api.routes["POST /"] = {
        "errors": [{"message": f"Who is {secret}?", "extensions": {"code": "UNAUTHENTICATED"}}]
    }

    checked = project.check("--live", KEY=secret)

    assert (checked.code, "hush" in checked.reason("order")) == (3, False)
