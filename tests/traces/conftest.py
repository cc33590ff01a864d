import pytest

from mockdrift._traces import window


@pytest.fixture
def small_window(monkeypatch):
    """Lets a few records stand for a trace that is longer than the readers' memory."""
    monkeypatch.setattr(window, "SIZE", 3)
