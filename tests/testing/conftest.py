import pytest

from tests.testing.sdks import NOWHERE, SDKS


@pytest.fixture(autouse=True)
def nowhere(monkeypatch):
    """A request that the fake misses finds a closed port on this machine."""
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL"):
        monkeypatch.setenv(name, NOWHERE)
    for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "testing")


@pytest.fixture(params=SDKS, ids=lambda sdk: sdk.__name__)
def sdk(request):
    """Each API, through a client that was built before any fake was entered."""
    return request.param()


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
