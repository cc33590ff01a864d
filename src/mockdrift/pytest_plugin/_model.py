"""Failing a test for what went wrong in its `fake_model`, and not its teardown."""

from collections.abc import Generator
from typing import Any

import pytest

from mockdrift._models.switchboard import SWITCHBOARD
from mockdrift.testing import FakeModelProvider


class ModelWatch:
    """A plugin for as long as one test has the fixture."""

    def __init__(self, model: FakeModelProvider) -> None:
        self._script = model._script

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        try:
            return (yield)
        finally:
            if problem := SWITCHBOARD.take_problem(self._script):
                raise problem
