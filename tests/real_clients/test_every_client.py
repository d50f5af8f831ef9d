"""What `qmd setup --apply` promises, tried with each real client."""

import json
from pathlib import Path

import pytest

from tests.real_clients.harness import Call, Say, Shell

NAMES = sorted(file.stem for file in Path(__file__).with_name("drivers").glob("[!_]*.py"))
ASKED = "Which store should the job queue of the shop use?"
DECIDED = "We decided to move the job queue from Redis to Postgres, because Redis lost jobs at every restart."
QUESTION = "Why did we move the job queue from Redis to Postgres?"
REASON = "lost jobs at every restart"


def set_up(home, *drivers):
    for driver in drivers:
        home.qmd("setup", driver.name, "--apply")
        driver.after_setup()


@pytest.mark.parametrize("name", NAMES)
def test_a_client_remembers_and_can_be_put_back(home, prepared, name):
    client = prepared(name)
    before = client.settings()
    set_up(home, client)
    assert "nothing to change" in home.qmd("setup", name, "--apply")

    first = client.converse(ASKED, Shell("printf 'zz%s' leak # queue-probe"), Say(DECIDED))
    assert any(tool.endswith("memory_search") for tool in client.tools_in(first[0]))
    assert "zzleak" in json.dumps(first[-1])

    search = Call("memory_search", {"query": "queue-probe command"})
    opening, *_, searched = client.converse(QUESTION, search, Say("As we said."))
    assert REASON in json.dumps(opening), "no hook brought the decision"
    assert "queue-probe" in json.dumps(searched).replace("queue-probe command", ""), "the tool found no command"

    home.qmd("update")
    kept = "".join(file.read_text() for file in (home.folder / ".local/share/qmd/conversations").rglob("*.md"))
    assert (kept.count(ASKED), kept.count(DECIDED), kept.count(QUESTION), "zzleak" in kept) == (1, 1, 1, False)
    assert [each.get("unknownLines", {}) for each in json.loads(home.qmd("status", "--json"))["collections"]][-1] == {}
    assert "✗" not in home.qmd("doctor")

    home.qmd("setup", name, "--remove", "--apply")
    assert client.settings() == before
    (last,) = client.converse("And what else is new?", Say("Nothing."))
    assert REASON not in json.dumps(last)


@pytest.mark.parametrize(("speaker", "listener"), list(zip(NAMES, [*NAMES[1:], *NAMES[:1]], strict=True)))
def test_one_client_recalls_what_another_decided(home, prepared, speaker, listener):
    one, other = prepared(speaker), prepared(listener)
    set_up(home, one, other)
    one.converse(ASKED, Say(DECIDED))
    assert REASON in json.dumps(other.converse(QUESTION, Say("As we said."))[0])
