"""Open items: finding, listing and ticking them."""

from datetime import date

import pytest

from indexer.text.token_cost import count_tokens
from qmd.memory import Workspace
from qmd.memory.open_items import OpenItem, open_items
from tests.helpers import TOKEN

NOTES = {
    "MEMORY.md": "# Memory\n\n## Home\n\n- [ ] Fix the garden gate\n- [x] Paint the shed\n- [ ]\n",
    "memory/2026-12-20.md": "# 2026-12-20\n\n## Shop\n\n- [ ] Renew the TLS certificate\n- [ ] 给房东打电话\n",
    "memory/2026-12-21.md": f"# 2026-12-21\n\n- [x] Renew the TLS certificate\n1. [ ] Revoke {TOKEN}\n",
    "memory/secret.md": "---\nprivate: true\n---\n- [ ] Buy the ring\n",
    "memory/transcripts/chat.md": "- [ ] Said in passing\n",
    "skills/release/SKILL.md": "# Release\n\n- [ ] Bump the version\n",
}


def items_of(box, **options):
    return open_items(Workspace(box.memory._open()), **options)


def test_open_items_are_those_of_memory_that_nothing_has_ticked(box):
    box.index(NOTES)
    gate, revoke, landlord = items_of(box)
    assert gate == OpenItem("MEMORY.md", 5, "Fix the garden gate", None, ("Memory", "Home"), "MEMORY.md#L5", True)
    assert revoke.text == "Revoke " + "•" * len(TOKEN)
    assert (landlord.text, landlord.day) == ("给房东打电话", date(2026, 12, 20))
    assert [item.text for item in items_of(box, everywhere=True) if not item.is_memory] == ["Bump the version"]


def test_the_list_cites_each_item_and_keeps_to_its_budget(box):
    box.index(NOTES)
    listed = box.json("memory", "todo")
    assert listed["text"].split("\n") == [
        "MEMORY.md#L5 Fix the garden gate (Home)",
        f"memory/2026-12-21.md#L4 Revoke {'•' * len(TOKEN)}",
        "memory/2026-12-20.md#L6 给房东打电话 (Shop)",
    ]
    assert listed["masked"]
    assert "1 more are in notes that are not memory" in listed["warnings"][0]
    assert "Bump the version" in box.ok("memory", "todo", "--everywhere").out
    short = box.json("memory", "todo", "--budget", 15)
    assert (len(short["items"]), short["total"]) == (1, 3)
    assert count_tokens(short["text"]) <= 15
    assert "2 open items did not fit" in short["warnings"][0]


def test_an_item_that_was_carried_over_is_listed_and_ticked_once(box):
    box.index({f"memory/2026-12-{day}.md": "- [ ] Call the bank\n" for day in (19, 20, 21)})
    assert box.ok("memory", "todo").out == "memory/2026-12-21.md#L1 Call the bank (open since 2026-12-19)\n"
    ticked = box.json("memory", "todo", "--tick", "memory/2026-12-21.md#L1", "--was", "bank")
    assert ticked["alsoClosed"] == ["memory/2026-12-20.md#L1", "memory/2026-12-19.md#L1"]
    assert box.ok("memory", "todo").out == "No open items.\n"


def test_a_tick_finds_an_item_that_has_moved_and_changes_one_byte(box):
    box.index({"TODO.md": "- [ ] Call the bank\n"})
    moved = "- [ ] Water the [ ] plants\r\n- [ ] 给房东打电话\r\n- [ ] Call the bank"
    file = box.write("TODO.md", moved.encode("utf-16"))
    assert "It had moved" in box.ok("memory", "todo", "--tick", "TODO.md#L1", "--was", "call the bank").out
    assert file.read_bytes() == moved.replace("[ ] Call", "[x] Call").encode("utf-16")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--tick", "TODO.md#L1"], "--was WORDS"),
        (["--tick", "TODO.md#L1", "--was", "dentist"], "no item of TODO.md holds"),
        (["--tick", "TODO.md#L1", "--was", "Pay"], "cite one of TODO.md#L2, TODO.md#L3"),
        (["--tick", "TODO.md#L3", "--was", "Pay"], "ticked already"),
    ],
)
def test_a_tick_in_doubt_changes_nothing(box, arguments, reason):
    box.index({"TODO.md": "- [ ] Call the bank\n- [ ] Pay the rent\n- [x] Pay the [ ] plumber\n"})
    before = box.snapshot()
    assert reason in box.fails("memory", "todo", *arguments)
    assert box.snapshot() == before
