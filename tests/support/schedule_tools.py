"""Programs that the tests of `drift schedule` need, and that pip does not install."""

import os
import shutil

import pytest


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        stop = pytest.fail if os.environ.get("CI_REQUIRE_TOOLS") else pytest.skip
        stop(f"not on PATH: {', '.join(missing)}")
