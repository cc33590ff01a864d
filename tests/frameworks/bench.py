"""Tools of a real framework, taken through all that mockdrift does with them, in this process."""

import importlib.util
import json
import os
import sys
from typing import NamedTuple

import pytest

from mockdrift._cli import running
from mockdrift._config.loading import load_config
from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.scenarios import Scenario
from mockdrift._store.ledgers import LedgerFile
from mockdrift._transports.base import ToolRequest
from mockdrift._transports.kinds.python.service import ToolHost
from mockdrift._usercode.discovery import load_tools
from mockdrift._usercode.loop import Loop
from mockdrift._workflows.agent.recording import RecordingRun
from mockdrift._workflows.agent.replay import ReplayRun
from mockdrift._workflows.live.ledger import Ledger
from mockdrift.testing import FakeModelProvider, ScriptedTurn
from tests.support.project import Checked

SERVICE = '[services.app]\nkind = "python"\ntools = ["app:tools"]\n'
_really_ran = []


def require(*modules):
    """Skip a module of tests whose framework is missing, unless CI has promised it."""
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    if missing and not os.environ.get("CI_REQUIRE_FRAMEWORKS"):
        pytest.skip(f"needs {', '.join(missing)}", allow_module_level=True)


def real(value):
    """What a tool under test returns or raises. It shows that the tool's own code ran."""
    _really_ran.append(value)
    return value


def failed(tool, kind, message, **args):
    return {"tool": tool, "args": args, "error": {"type": kind, "message": message}}


class Seen(NamedTuple):
    """What the model was given of the tools' results."""

    recording: list
    replay: list


class Bench:
    def __init__(self, project, run_agent, capsys):
        self._project, self._run_agent, self._capsys = project, run_agent, capsys
        self._config = load_config(project.write("drift.toml", SERVICE))
        self._ledger = Ledger(self._config, "run", LedgerFile(project.root, "run"))

    def listed(self, tools):
        """Each tool's name and effect."""
        sys.modules["app"].tools = tools
        return {name: tool.effect for name, tool in load_tools(["app:tools"], "tools").items()}

    def live(self, tools, name, args=None, context=None, factory=None):
        vars(sys.modules["app"]).update(tools=tools, factory=factory)
        with Loop() as loop:
            service = ToolHost({"tools": ["app:tools"], "context": factory and "app:factory"}, loop)
            return service.call(ToolRequest(name, name, args or {}, context=context))

    def replay(self, tools, *calls, context=None):
        """What the model sees of these recordings."""
        sys.modules["app"].tools = tools
        _really_ran.clear()
        with ReplayRun(self._config, Scenario("a.json", tuple(map(_call_of, calls)))) as replay:
            replay.patch()
            seen = self._run(tools, calls, context)
        assert (replay.faults, len(replay.made), _really_ran) == ([], len(calls), [])
        return seen

    def round_trip(self, tools, *calls, context=None, or_skipped=False):
        """The model makes these calls in one turn. Assert that they are recorded as given, that
        the tools and their trace are then found unchanged, and that a replay runs none.

        With `or_skipped`, the trace may hold the results in a form that cannot be judged.
        """
        sys.modules["app"].tools = tools
        _really_ran.clear()
        with RecordingRun(self._config, Scenario("a.json", ()), self._ledger) as recorder:
            recorder.patch()
            seen = self._run(tools, calls, context)
        recorded = sorted(recorder.calls_in([]), key=_key)
        assert (recorder.faults, len(recorded)) == ([], len(calls)), seen
        assert recorded == sorted(map(_call_of, calls), key=_key), recorded

        self._project.scenario("a", *calls, context=context)
        self._assert_quiet("spans.json", calls, or_skipped)
        self._assert_quiet(self._project.trace(*self._afresh(tools, calls, context)), calls)
        return Seen(seen, self.replay(tools, *calls, context=context))

    def _run(self, tools, calls, context):
        turn = ScriptedTurn.calling(calls[0]["tool"], calls[0]["args"])
        for call in calls[1:]:
            turn = turn.and_calling(call["tool"], call["args"])
        with (
            FakeModelProvider(turn, ScriptedTurn.saying("Done.")) as model,
            (self._project.root / "spans.json").open("w") as trace,
        ):
            self._run_agent(tools, context, trace)
        return [result.value for result in model.requests[-1].tool_results]

    def _afresh(self, tools, calls, context):
        for call in calls:
            try:
                yield {**call, "result": self.live(tools, call["tool"], call["args"], context)}
            except Exception as error:
                assert "error" in call, error  # noqa: PT017
                yield failed(call["tool"], type(error).__name__, str(error), **call["args"])

    def _assert_quiet(self, trace, calls, or_skipped=False):
        self._capsys.readouterr()
        code = running.run(["check", "--traces", trace, "--format", "json"])
        printed = self._capsys.readouterr()
        assert printed.out, printed.err
        checked = Checked(code, json.loads(printed.out))
        assert checked.report["findings"] == [], (trace, checked.alarms)
        statuses = {checked.statuses[call["tool"]] for call in calls}
        assert or_skipped or statuses == {"current"}, checked.report["tools"]


def _call_of(call):
    error = Failure(**call["error"]) if "error" in call else None
    return Call(call["tool"], call["args"], call.get("result"), error)


def _key(call):
    return call.tool, call.args_key
