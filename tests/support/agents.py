"""A small agent whose input is its plan, and whose real tools leave a trace."""

import json

CONFIG = """
[agent]
run = "agent:run"
seam = "tools:call_tool"
"""
TOOLS = """
    import json, pathlib

    def call_tool(name, args):
        with open("real.log", "a") as log:
            print(name, file=log)
        answer = json.loads(pathlib.Path("real.json").read_text())[name]
        if answer == "down":
            raise ConnectionError("refused")
        return answer
"""
AGENT = """
    import json
    from tools import call_tool

    def run(plan, seed):
        print("noise")
        results, calls = [], []
        for name, args, *field in json.loads(plan):
            calls.append({"tool": name, "args": args})
            try:
                result = call_tool(name, args)
                results.append(result[field[0]] if field else result)
            except BaseException as error:
                results.append(f"sorry: {type(error).__name__}")
        return {"final": f"Answer {seed}: {results}", "tool_calls": calls}
"""


def plan(*steps):
    """Each step is a tool's name, its arguments, and maybe the field that the agent reads."""
    return json.dumps(steps)


def install(project, config="", **real):
    project.write("tools.py", TOOLS)
    project.write("agent.py", AGENT)
    project.write("real.json", json.dumps(real))
    project.configure(CONFIG + config)


def really_called(project):
    return project.files().get("real.log", b"").decode().split()
