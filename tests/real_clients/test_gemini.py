"""What only Gemini CLI does, tried with the real client."""

import json

import pytest

from tests.real_clients.harness import Say, Shell
from tests.real_clients.test_every_client import ASKED, DECIDED, QUESTION, set_up


@pytest.fixture
def gemini(home, prepared):
    client = prepared("gemini")
    set_up(home, client)
    return client


def kept(home):
    home.qmd("update")
    (copy,) = (home.folder / ".local/share/qmd/conversations").rglob("*.md")
    return [line[2:] for line in copy.read_text().splitlines() if line.startswith("> ")]


def test_a_resumed_and_compressed_conversation_is_kept_once_and_not_recalled_to_itself(home, gemini):
    (home.project / "plan.txt").write_text("The words of a file.")
    opening, *_ = gemini.converse(f"{ASKED} See @plan.txt", Shell("ls missing"), Shell("ls plan.txt"), Say(DECIDED))
    assert "The words of a file." in json.dumps(opening)
    assert "qmd remembers this project" in json.dumps(opening), "the rules did not reach the model"

    gemini.options = ["--resume", "latest"]
    (resumed,) = gemini.converse(QUESTION, Say("As we said."))
    assert "Recalled notes" not in json.dumps(resumed)

    file = gemini.folder / "settings.json"
    settings = json.loads(file.read_text())
    settings["model"]["compressionThreshold"] = 0.0001
    file.write_text(json.dumps(settings))
    (compressed,) = gemini.converse("Go on.", Say("All is done."))
    assert ASKED not in json.dumps(compressed)
    first_turn = [f"{ASKED} See @plan.txt", "```sh", "ls plan.txt", "```", DECIDED]
    assert kept(home) == [*first_turn, QUESTION, "As we said.", "Go on.", "All is done."]


def test_a_recalled_mention_attaches_no_file(home, gemini):
    (home.project / "plan.txt").write_text("The words of a file.")
    gemini.converse(f"{ASKED} See @plan.txt", Say(DECIDED))
    request = json.dumps(gemini.converse("What else is new?", Say("Nothing.")))
    assert ("@plan.txt" in request, "The words of a file." in request) == (True, False)


def test_a_qmd_that_was_uninstalled_blocks_no_prompt(gemini):
    file = gemini.folder / "settings.json"
    file.write_text(file.read_text().replace("qmd hook", "gone hook"))
    assert ASKED in json.dumps(gemini.converse(ASKED, Say(DECIDED)))
