"""Open items: finding, listing and ticking them."""

from datetime import date

from qmd.memory import Workspace
from qmd.memory.open_items import OpenItem, open_items
from tests.helpers import TOKEN

NOTES = {
    "MEMORY.md": "# Memory\n\n## Home\n\n- [ ] Fix the garden gate\n- [x] Paint the shed\n- [ ]\n",
    "memory/2026-12-20.md": "# 2026-12-20\n\n## Shop\n\n- [ ] Renew the TLS certificate\n- [ ] 给房东打电话\n",
    "memory/2026-12-21.md": f"# 2026-12-21\n\n- [x] Renewed the TLS certificate\n1. [ ] Revoke {TOKEN}\n",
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
