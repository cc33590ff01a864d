"""Failures beneath the tools of all frameworks, in one live check."""

from pathlib import Path

import pytest

from tests.frameworks.bench import require
from tests.support.project import call
from tests.support.servers import Reply

require("langchain_core", "langchain_mcp_adapters", "agents", "pydantic_ai", "strands")

FRAMEWORKS = ("langchain", "openai", "pydantic", "strands")
TOOLS = '''
    import asyncio, os, pathlib, sys

    import agents, httpx, langchain_core.tools, pydantic_ai, strands
    from langchain_core.runnables import RunnableConfig
    from langchain_mcp_adapters.client import MultiServerMCPClient

    def tools_for(framework, tool):
        def raising() -> str:
            """Look up."""
            return httpx.get(os.environ["URL"]).raise_for_status().text

        def swallowing() -> str:
            """Look up."""
            try:
                return httpx.get(os.environ["URL"]).raise_for_status().text
            except httpx.HTTPError:
                return "Nothing found"

        for function in (raising, swallowing):
            function.__name__ = f"{framework}_{function.__name__}"
            yield tool(function)

    @langchain_core.tools.tool
    def renamed(config: RunnableConfig, number: int):
        """Takes a context, which is no excuse for refusing its arguments."""

    @langchain_core.tools.tool
    def signed_in(config: RunnableConfig):
        """Takes a context, and fails without one."""
        return config["configurable"]["customer"]

    shop = {"transport": "stdio", "command": sys.executable, "args": ["server.py"]}
    served = asyncio.run(MultiServerMCPClient({"shop": shop}).get_tools())
    pathlib.Path("server.py").write_text("")  # From now on it ends at once.

    TOOLS = [
        *tools_for("langchain", langchain_core.tools.tool),
        *tools_for("openai", agents.function_tool),
        *tools_for("pydantic", pydantic_ai.Tool),
        *tools_for("strands", strands.tool),
        renamed,
        signed_in,
        served,
    ]
'''
SERVICE = '[services.app]\nkind = "python"\ntools = ["tools:TOOLS"]\neffect = "read"\ntimeout = 300'


@pytest.mark.real_process
def test_an_outage_is_unverified_whoever_swallows_it(project, api):
    down = [f"{name}_{way}" for name in FRAMEWORKS for way in ("raising", "swallowing")]
    api.routes["GET /"] = Reply(401)
    project.configure(SERVICE)
    project.write("tools.py", TOOLS)
    project.write("server.py", Path(__file__).with_name("shop_server.py").read_text())
    project.scenario("down", *(call(name, "Shipped") for name in down))
    project.scenario("mcp", call("get_order", {"id": 1}, order_id=1))
    project.scenario("context", call("renamed", 1, id=1), call("signed_in", "anna"))

    checked = project.check("--live", URL=api.url)

    unverified = dict.fromkeys([*down, "get_order", "signed_in"], "unverified")
    assert checked.statuses == unverified | {"renamed": "stale"}, checked.report["findings"]
    assert all("401" in checked.reason(name) for name in down)
