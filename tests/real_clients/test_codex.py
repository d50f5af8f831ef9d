"""What only the real Codex can show."""

import json

import pytest

from tests.helpers import QMD
from tests.real_clients.harness import Call, Say
from tests.real_clients.test_every_client import ASKED, DECIDED, set_up


@pytest.fixture
def codex(prepared):
    return prepared("codex")


def kept(home):
    home.qmd("update")
    return [file.read_text() for file in (home.folder / ".local/share/qmd/conversations").rglob("*.md")]


def test_the_printed_settings_give_the_first_turn_its_tools_every_time(home, codex):
    config = codex.folder / "config.toml"
    config.write_text(config.read_text().replace("[model_providers", home.qmd("setup", "codex") + "[model_providers"))
    assert ["memory_search" in codex.tools_in(codex.converse("Hello")[0]) for _ in range(8)] == [True] * 8


def test_codex_works_when_qmd_is_gone(home, codex):
    set_up(home, codex)
    for file in (codex.folder / "config.toml", codex.folder / "hooks.json"):
        file.write_text(file.read_text().replace(QMD, str(home.folder / "gone")))
    assert "memory_search" not in codex.tools_in(codex.converse("Hello", Say("Hello."))[0])


def test_the_agent_saves_from_its_sandbox_and_does_not_find_its_own_conversation(home, codex):
    (codex.folder / "AGENTS.override.md").write_text("Be terse.\n")
    set_up(home, codex)
    save = Call("memory_save", {"text": "The job queue is drained on Fridays."})
    first, *_, last = codex.converse(ASKED, save, Call("memory_search", {"query": "job queue"}), Say("Saved."))
    assert "memory_search" in json.dumps(first["input"]), "the rules were hidden"
    found = json.dumps(last["input"][-1])
    assert ("Fridays" in found, ASKED in found) == (True, False), found


def test_a_turn_that_is_taken_back_is_forgotten_and_an_archived_thread_is_not(home, codex):
    set_up(home, codex)
    with codex.app_server() as server:
        thread = server.ask("thread/start")["thread"]["id"]
        codex.model.steps[:] = [Say(DECIDED)]
        server.turn(thread, ASKED)
        regretted = server.turn(thread, "Use carrier pigeons.")
        assert "pigeons" in kept(home)[0]
        server.ask("thread/revert", threadId=thread, beforeTurnId=regretted)
        server.turn(thread, "Use a second worker.")
        server.ask("thread/archive", threadId=thread)
    (copy,) = kept(home)
    assert (copy.count(DECIDED), copy.count("second worker"), "pigeons" in copy) == (1, 1, False)


def test_a_subagent_is_left_out(home, codex):
    set_up(home, codex)
    arguments = json.dumps({"message": "Count the pigeons."})
    pause = {"name": "exec_command", "arguments": json.dumps({"cmd": "sleep 4"})}
    codex.converse(ASKED, {"name": "spawn_agent", "namespace": "multi_agent_v1", "arguments": arguments}, pause)
    assert len(list(codex.folder.rglob("rollout-*"))) == 2
    (copy,) = kept(home)
    assert (ASKED in copy, "pigeons" in copy) == (True, False)
