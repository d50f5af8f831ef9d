"""The stamp on a corrected table row, and what reads past it."""

import pytest

from indexer.errors import QmdError
from indexer.notes.corrected import has_the_mark
from indexer.notes.links import links_in
from indexer.notes.parse import parse_note
from qmd.memory.tables import split_row
from tests.qmd.memory.test_revisions import DAY, revised

HEAD = "| Thing | Updated |\n|---|---|\n"
STAMP = "[2026-12-23 corrected]"
STAMPED = f"{HEAD}| [2026-01-05 corrected] Shop | 80 |"
SEMANTIC = ".brain/SEMANTIC.md"
HISTORY = "memory/transcripts/corrections-2026-12.md"


@pytest.mark.parametrize(
    ("head", "row", "expected"),
    [
        (HEAD, "| Shop | 80 |", f"| {STAMP} Shop | 81 |"),
        (HEAD, "|Shop|80|", f"|{STAMP} Shop|81|"),
        (HEAD, "| 商店端口 | 80 |", "| [2026-12-23 更正] 商店端口 | 81 |"),
        (HEAD, "| 80 | 2026-01-05 |", f"| {STAMP} 81 | 2026-01-05 |"),
        (HEAD, "| 2026-01-05 | 80 |", f"| {STAMP} 2026-01-05 | 81 |"),
        (HEAD, "| | 80 |", f"| {STAMP} | 81 |"),
        (HEAD, "| a \\| b | 80 |", f"| {STAMP} a \\| b | 81 |"),
        (HEAD, "| [[shop\\|Shop]] | 80 |", f"| {STAMP} [[shop\\|Shop]] | 81 |"),
        (HEAD, "| [[shop|Shop]] 80 |", f"| {STAMP} [[shop|Shop]] 81 |"),
        (HEAD, "|(shop.md)|80|", f"|{STAMP} (shop.md)|81|"),
        (HEAD, "| [2026-01-05 corrected](shop.md) | 80 |", f"| {STAMP} [2026-01-05 corrected](shop.md) | 81 |"),
        (HEAD, "| [2026-01-05 更正] Shop | 80 |", f"| {STAMP} Shop | 81 |"),
        ("Thing | Port\n---|---\n", "Shop | 80", f"{STAMP} Shop | 81"),
        ("名称 | 端口\n---|---\n", "[2026-01-05 更正] 商店 | 80", "[2026-12-23 更正] 商店 | 81"),
        ("- Ports\n\n  | A | B |\n  |-|-|\n", "  | Shop | 80 |", f"  | {STAMP} Shop | 81 |"),
        (
            "> | Port | Confidence |\n> |-|-|\n",
            "> | 80 | 0.9 (2026-01-05) |",
            f"> | {STAMP} 81 | 0.9 (2026-12-23) |",
        ),
    ],
)
def test_the_stamp_opens_the_first_cell_and_dates_the_row(head, row, expected):
    text = revised(head + row, "80", "81", day=DAY)
    assert text == head + expected
    entry = parse_note(text, "MEMORY.md").entries[-1]
    assert (has_the_mark(entry.text), entry.day, bool(entry.header)) == (True, DAY, True)
    assert split_row(expected) == split_row(row.replace("80", "81").replace("(2026-01-05)", f"({DAY})"))
    assert links_in(text) == links_in(head + row)


@pytest.mark.parametrize(
    ("was", "new"),
    [
        ("Shop", "Till"),
        ("Shop", "[2026-01-05 corrected] Till"),
        ("Shop", "| Till | 80 |"),
        ("[2026-01-05 corrected] Shop", "Till"),
        ("| [2026-01-05 corrected] Shop | 80 |", "| [2026-01-05 corrected] Till | 80 |"),
    ],
)
def test_a_second_correction_replaces_the_stamp(was, new):
    assert revised(STAMPED, was, new, day=DAY) == f"{HEAD}| {STAMP} Till | 80 |"


def test_the_same_cells_are_no_correction():
    with pytest.raises(QmdError, match="says that already"):
        revised(STAMPED, "80", "| Shop | 80 |", day=DAY)


def test_forgetting_leaves_no_bare_stamp():
    assert revised(STAMPED, "Shop | 80") == HEAD.rstrip()
    with pytest.raises(QmdError, match="would say nothing"):
        revised(STAMPED, "Shop")


def test_a_corrected_row_leads_the_older_logs_and_a_logs_row_is_not_stamped(box):
    logs = {f"memory/2026-12-0{day}.md": f"- Paid the flat's rent of 900, {day} days late\n" for day in (1, 2, 3)}
    box.index({"MEMORY.md": f"{HEAD}| Flat's rent | 900 |\n", "memory/2026-11-01.md": f"{HEAD}| Gas | 70 |\n", **logs})
    box.ok("memory", "correct", "MEMORY.md#L3", "950", "--was", "900", "--apply")
    box.ok("memory", "correct", "memory/2026-11-01.md#L3", "75", "--was", "70", "--apply")
    first = box.json("memory_search", "flat's rent")["results"][0]
    assert (first["snippet"], first["date"]) == (f"| {STAMP} Flat's rent | 950 |", str(DAY))
    assert box.read("memory/2026-11-01.md") == f"{HEAD}| Gas | 75 |\n"


def test_erasing_takes_the_states_before_each_stamp(box):
    box.index({"MEMORY.md": f"{HEAD}| Rent | 900 |\n"})
    box.ok("memory", "correct", "MEMORY.md#L3", "950", "--was", "900", "--apply")
    box.ok("memory", "correct", "MEMORY.md#L3", "975", "--was", "950", "--apply")
    box.write("MEMORY.md", box.read("MEMORY.md").replace(f"{STAMP} ", ""))
    box.ok("memory", "forget", "MEMORY.md#L3", "--was", "Rent | 975", "--erase", "--apply")
    assert "Rent" not in box.read(HISTORY)


def test_the_brain_knows_a_stamped_entity_and_keeps_the_stamp(box):
    (box.root / "memory").rmdir()
    box.ok("init", "--layout", "brain")
    box.ok("memory", "entity", "Atlas", "--property", "port=8080")
    box.ok("memory", "correct", SEMANTIC, "8081", "--was", "8080", "--apply")
    box.ok("memory", "entity", "Atlas", "--property", "host=nas")
    (row,) = (line for line in box.read(SEMANTIC).split("\n") if "Atlas" in line)
    assert row.startswith(f"| {STAMP} Atlas |  | port=8081, host=nas |")


@pytest.mark.parametrize(("head", "site"), [("Password | Site", "bank"), ("密码 | 网站", "招商银行的网上银行账户")])
def test_a_secret_in_the_first_cell_stays_covered(box, head, site):
    box.index({"MEMORY.md": f"| {head} |\n|---|---|\n| Kiln@2026xq | shop |\n"})
    box.ok("memory", "correct", "MEMORY.md#L3", site, "--was", "shop", "--apply")
    assert box.recalled(site).endswith(f"] {'•' * 11} | {site} |")
