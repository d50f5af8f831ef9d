"""The history, the exports and the vault that commit 613a076 wrote."""

import shutil

import pytest

from tests.helpers import FIXTURES, bytes_under

STORED = FIXTURES / "history-613a076"
HISTORY = "memory/transcripts/corrections-2026-11.md"


@pytest.fixture
def earlier(box):
    shutil.copytree(STORED / "workspace", box.root, dirs_exist_ok=True)
    box.ok("update")
    return box


def test_the_history_opens_whole_and_is_searched(earlier):
    assert earlier.json("memory_get", HISTORY)["text"].strip() == earlier.read(HISTORY).strip()
    assert "rent is 900" in earlier.recalled("kiln rent", "--layer", "raw")
    assert "三号架" in earlier.recalled("釉料", "--layer", "raw")
    assert "balcony" not in earlier.recalled("Flat 12 balcony")


def test_a_record_is_erased_by_its_citation_and_the_others_stay(earlier):
    before = earlier.read(HISTORY)
    found = earlier.json("memory_search", "balcony", "--layer", "raw")["results"]
    (hit,) = (each for each in found if "balcony" in each["snippet"])
    earlier.ok("memory", "forget", hit["citation"], "--was", "balcony", "--erase", "--apply")
    assert b"balcon" not in bytes_under(earlier.base)
    second = before.split("<!-- qmd: was in")[2]
    assert earlier.read(HISTORY) == before.replace(f"<!-- qmd: was in{second}", "")


def test_erasing_a_fact_names_the_records_that_are_like_it(earlier):
    before = earlier.read(HISTORY)
    rent = earlier.json("memory", "forget", "MEMORY.md", "--was", "The kiln rent is 950", "--erase", "--apply")
    gate = earlier.json("memory", "forget", "MEMORY.md", "--was", "12", "--whole", "--erase")
    assert [copy["place"] for copy in rent["copies"]] == [f"{HISTORY}#L3-L7"]
    assert f"{HISTORY}#L8-L12" in [copy["place"] for copy in gate["copies"]]
    assert earlier.read(HISTORY) == before


@pytest.mark.parametrize("export", ["export.json", "export.md"])
def test_an_export_gives_back_every_byte(box, export):
    box.ok("memory", "import", STORED / export)
    notes = STORED / "workspace"
    assert box.snapshot() == {file.relative_to(notes).as_posix(): file.read_bytes() for file in notes.rglob("*.md")}


def test_the_vault_opens(earlier):
    shutil.copy(STORED / "30-VAULT.enc", earlier.root)
    shown = earlier.ok("memory", "vault", "get", "kiln", "--yes", QMD_VAULT_KEY_FILE=str(STORED / "vault.key"))
    assert shown.out == "not a real secret\n"
