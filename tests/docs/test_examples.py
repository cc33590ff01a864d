"""Every example of the README and the manual, in the project that its reader has."""

import json
import re
import shutil

import pytest

from mockdrift._config.loading import load_config
from tests.support.models import KEY, completion
from tests.support.pages import ROOT, blocks_of, follow, is_shown
from tests.support.project import call
from tests.support.servers import Reply

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
AGENT = """
    import json, os, httpx, openai

    def get_order(order_id: int):
        return httpx.get(f"{os.environ['SHOP_URL']}/orders/{order_id}").json()

    TOOLS = [get_order]
    OFFER = [{"type": "function", "function": {"name": "get_order", "parameters": {}}}]

    def agent(question):
        messages = [{"role": "system", "content": "You are a shop assistant. Be brief."}]
        messages += [{"role": "user", "content": question}]
        while True:
            ask = openai.OpenAI().chat.completions.create
            said = ask(model="small", messages=messages, tools=OFFER).choices[0].message
            if not said.tool_calls:
                return said.content
            result = json.dumps(get_order(**json.loads(said.tool_calls[0].function.arguments)))
            messages += [said, {"role": "tool", "tool_call_id": "c0", "content": result}]
"""
SHOP = '[services.shop]\nkind = "http"\nurl = "${SHOP_URL}"\n'
ROUTE = '[tools.get_order]\nservice = "shop"\ncall = "GET /orders/{order_id}"\n'


def order(number, key="total", carrier="DHL"):
    return call("get_order", {"id": number, key: number + 0.5, "carrier": carrier}, order_id=number)


class Reader:
    """Has an agent, its model and its API on loopback, and traces."""

    def __init__(self, project, api):
        self.project, self.api = project, api
        self.env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": api.url, "SHOP_URL": api.url}
        project.libraries = ("openai.resources",)
        project.write("my_agent.py", AGENT)
        api.routes["GET /orders/1001"] = order(1001)["result"]
        api.routes["POST /chat/completions"] = lambda handler: (
            completion("It is on its way.")
            if b"tool_call_id" in handler.body
            else completion(calls=[("get_order", {"order_id": 1001})])
        )
        self.trace("traces", *map(order, range(10)))
        missing = {"tool": "get_order", "error": {"type": "http_404"}}
        self.trace(
            "this-week",
            *(missing | {"args": {"order_id": -n}} for n in (1, 2, 3)),
            *(call("search_orders", {"found": n}, text=str(n)) for n in (1, 2)),
            *(order(n, carrier="DHL" if n % 8 else None) for n in range(96, 191)),
        )

    def trace(self, folder, *calls):
        lines = (json.dumps(each | {"at": "2999-01-01T00:00:00Z"}) + "\n" for each in calls)
        self.project.write(f"{folder}/calls.jsonl", "".join(lines))

    def follow(self, blocks):
        """Where the page has them confirm a tool's effect, the reader does."""
        confirm = "; [ $? = 0 ] && perl -pi -e 's/^# effect/effect/' drift.toml\n"
        edit = r"(?m)^(drift init my_agent:agent).*\n", rf"\1{confirm}"
        follow([b._replace(text=re.sub(*edit, b.text)) for b in blocks], self.project, **self.env)

    def has_an_agent(self):
        self.follow(blocks_of("README.md", "An agent"))

    def has_a_scenario(self):
        self.project.configure(SHOP + ROUTE)
        self.project.scenario("shipped", order(1001))
        assert self.project.run("infer").code == 0

    def has_drift(self):
        self.has_a_scenario()
        self.api.routes["GET /orders/1001"] = order(1001, "amount")["result"]
        self.trace("traces", *(order(n, "amount") for n in range(10)))

    def has_an_outage(self):
        self.has_a_scenario()
        self.api.routes["GET /orders/1001"] = Reply(401)

    def has_a_mock(self):
        self.has_a_scenario()
        self.project.real = True  # A fork gets no SIGTERM.

    def has_mcp_2(self):
        pytest.importorskip("mcp.server.mcpserver")
        self.project.libraries = ("mcp",)


FOLLOWED = {
    ("README.md", "An agent"): None,
    ("README.md", "An MCP server"): None,
    ("README.md", "Traces"): None,
    ("docs/tutorial/first-finding.md", ""): None,
    ("docs/guides/agent.md", ""): None,
    ("docs/guides/ci.md", ""): Reader.has_a_scenario,
    ("docs/guides/gate.md", ""): Reader.has_an_agent,
    ("docs/guides/mcp-server.md", ""): Reader.has_mcp_2,
    ("docs/guides/refresh.md", ""): Reader.has_drift,
    ("docs/guides/scripted-model.md", ""): None,
    ("docs/guides/serve.md", ""): Reader.has_a_mock,
    ("docs/guides/traces.md", ""): None,
    ("docs/guides/unverified.md", ""): Reader.has_an_outage,
    ("docs/guides/writes.md", ""): Reader.has_a_scenario,
    ("docs/reference/commands.md", ""): Reader.has_an_agent,
    ("docs/reference/reports.md", ""): Reader.has_a_scenario,
}


@pytest.fixture
def reader(project, api):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    return Reader(project, api)


@pytest.mark.parametrize(("page", "section"), FOLLOWED)
def test_a_page_works_and_shows_what_is_printed(reader, page, section):
    if prepare := FOLLOWED[page, section]:
        prepare(reader)

    reader.follow(blocks_of(page, section))


def test_no_command_is_left_out():
    followed = [block for place in FOLLOWED for block in blocks_of(*place)]
    blocks = [block for page in PAGES for block in blocks_of(page)]

    left = [b for b in blocks if (b.commands or b.language == "python") and b not in followed]
    assert [block.file for block in left] == ["deps.py"]


def test_the_factory_makes_a_context(project):
    [factory] = (block for block in blocks_of("docs/reference/python-tools.md") if block.file)
    project.write(factory.file, factory.text)
    project.write("tools.py", "def get_name(ctx): return [ctx.customer, ctx.client.is_closed]")
    service = 'kind = "python"\ntools = ["tools:get_name"]\ncontext = "deps:context"'
    project.configure(f'[services.app]\n{service}\neffect = "read"')
    project.scenario("a", call("get_name", ["anna", False]), context={"customer": "anna"})

    assert project.check("--live").statuses == {"get_name": "current"}


def test_the_readmes_finding_is_the_demos(project):
    assert is_shown(blocks_of("README.md")[0].text, project.run("demo").out)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(block.text, id=page.stem)
        for page in PAGES
        for block in blocks_of(page)
        if block.language == "toml"
    ],
)
def test_a_configuration_is_valid(project, text):
    path = project.write("drift.toml", text + SHOP * ("[services.shop]" not in text))

    assert "shop" in load_config(path).services


def json_of(page):
    [text] = [block.text for block in blocks_of(page) if block.language == "json"]
    return text


def test_the_scenario_is_one(project):
    project.write("tests/scenarios/a.json", json_of("docs/reference/files.md"))

    assert (project.run("infer").code, project.check().statuses) == (0, {"get_order": "current"})


def test_the_trace_is_what_calls_prints(project):
    line = json_of("docs/reference/traces.md")

    assert project.run("calls", "-", stdin=line).out == line


def test_the_server_entry_starts_a_server(reader):
    reader.has_a_scenario()
    entry = json.loads(json_of("docs/guides/serve.md"))

    listed = reader.project.run("init", entry["command"], *entry["args"])

    assert (listed.code, "get_order" in listed.out) == (0, True)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("examples/*/README.md"))]
)
def test_links_outside_the_manual_lead_somewhere(page):
    """Building the manual checks those within it."""
    for path, anchor in re.findall(r"]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path).read_text())
        assert anchor in ["", *(heading.lower().replace(" ", "-") for heading in headings)]


def test_the_navigation_has_every_page():
    listed = re.findall(r"\S+\.md", (ROOT / "mkdocs.yml").read_text())

    assert sorted(ROOT / "docs" / page for page in listed) == PAGES[1:]
