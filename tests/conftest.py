import gc
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.project import Workspace
from tests.support.servers import Api

# mutmut runs the tests thousands of times.
EXAMPLES = 10 if "MUTANT_UNDER_TEST" in os.environ else 100
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=EXAMPLES
)
settings.load_profile("seeded")
# A run in the background ignores interrupts, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The SDKs stay for good once they are imported, so the collector is kept away from them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def clean_environment():
    """Nothing of the developer's accounts, proxies or terminal reaches a test."""
    monkeypatch = pytest.MonkeyPatch()
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "OTEL_", "SUPPORT_AGENT_")) or name.upper().endswith(
            ("_PROXY", "_COLOR")
        ):
            monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        # A test that names no server of its own must not reach AWS.
        "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
        "ANTHROPIC_BASE_URL": "http://127.0.0.1:1",
        "OPENAI_BASE_URL": "http://127.0.0.1:1/v1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }.items():
        monkeypatch.setenv(name, value)
    yield
    monkeypatch.undo()


@pytest.fixture
def project(request, tmp_path):
    real = request.node.get_closest_marker("real_process") is not None
    return Workspace(tmp_path / "my agént", real=real)


@pytest.fixture
def api():
    with Api() as server:
        yield server
