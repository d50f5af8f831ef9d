import pytest

from indexer.models.server import endpoint as server_endpoint
from indexer.models.server import runners as server_runners
from indexer.models.server import session as server_session
from tests.model_servers.mock import MockServer, configure

NOTES = {
    "MEMORY.md": "- The kiln fires at 950 degrees\n",
    "memory/shop.md": "- The shop opens on Monday\n",
    "memory/clay.md": "- Clay comes from the river\n",
}


@pytest.fixture(autouse=True)
def short_pauses_and_no_hurry(monkeypatch):
    monkeypatch.setattr(server_session, "_SEARCH_SECONDS", 60)
    monkeypatch.setattr(server_endpoint, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(server_runners, "_gives_probabilities", {})  # an earlier mock may have had this port
    mock = MockServer()
    yield mock
    mock.stop()


@pytest.fixture
def second_server():
    mock = MockServer()
    yield mock
    mock.stop()


@pytest.fixture
def indexed(box, server):
    configure(box, server.url)
    box.index(NOTES)
    return box


@pytest.fixture
def embedded(indexed, server):
    indexed.ok("embed")
    server.asked.clear()
    return indexed
