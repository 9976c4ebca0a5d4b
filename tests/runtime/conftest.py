import pytest
from till import Till

from planexec_kit.runtime import journal


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Syncing guards against a power cut. A killed process loses nothing without it."""
    monkeypatch.setattr(journal, "sync", lambda descriptor: None)


@pytest.fixture
def till():
    return Till()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"
