import pytest

from indexer.notes.layers import is_memory, layer_of
from indexer.sources.collection import Collection
from qmd.config.layouts import CONVENTIONS, LAYOUTS, LOGS
from tests.helpers import REPOSITORY


@pytest.mark.parametrize(
    ("root", "path", "dated", "layer"),
    [
        ("/w", ".brain/WORKING.md", False, "working"),
        ("/w/.brain", "RAW.md", False, "raw"),
        ("/w/memory", "recent-work.md", False, "working"),
        ("/w", "state/HOLD.md", False, "working"),
        ("/w", "memory/decisions/2026-03-05_db.md", True, "semantic"),
        ("/w", "memory/archive/2026-03-05.md", True, "episodic"),
        ("/w", "40-EVOLUTION-LOG/pending/2026-03-05-a.md", True, "raw"),
        ("/w", "sessions/MEMORY.md", False, "raw"),
        ("/w", "40-EVOLUTION-LOG/reviewed/a.md", False, "episodic"),
        ("/w", "20-BRANCHES/tech/2026-03-05.md", True, "semantic"),
        ("/w", "topics/kiln.md", False, "semantic"),
        ("/w", "journal/kiln.md", False, "episodic"),
    ],
)
def test_layers(root, path, dated, layer):
    assert layer_of(Collection("c", root, CONVENTIONS), path, dated=dated, custom={"journal/**": "episodic"}) == layer


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("MEMORY.md", True),
        ("memory.markdown", True),
        ("USER.md", True),
        ("memory/2026-03-05.md", True),
        ("memory/archive/2026-03-05.md", True),
        ("memory/memory-leak.md", True),
        (".learnings/ERRORS.md", True),
        (".brain/SEMANTIC.md", True),
        ("state/HOLD.md", True),
        ("20-BRANCHES/tech/kiln.md", True),
        ("topics/kiln.md", True),  # by the user's rule
        ("AGENTS.md", False),
        ("users.md", False),
        ("skills/kiln/SKILL.md", False),
        ("guides/memory/kiln.md", False),
        ("MEMORY.old.md", False),
        ("memory/MEMORY.md", False),
        ("memory/MEMORY-2026-03.md", False),
        ("memory/MEMORY 副本.md", False),
        ("memory/backups/2026-03-05.md", False),
        ("memory/2026-03-05.sync-conflict-1.md", False),
        ("memory/kiln (conflicted copy).md", False),
    ],
)
def test_what_counts_as_memory(path, expected):
    assert is_memory(Collection("c", "/w", CONVENTIONS), path, {"topics/**": "semantic"}) is expected


def test_a_collection_that_is_the_memory_folder_is_all_memory():
    folder = Collection("c", "/w/memory", CONVENTIONS)
    assert [is_memory(folder, path, {}) for path in ("MEMORY.md", "kiln.md", "MEMORY.old.md")] == [True, True, False]


def test_the_indexer_and_the_engine_name_no_file_of_a_layout():
    paths = []
    for layout in LAYOUTS.values():
        paths += [*layout.starting_notes, *layout.starting_folders, *layout.vault_files]
    names = {path.removesuffix(".md").casefold() for path in paths} | {path.split("/")[0].casefold() for path in paths}
    names -= {LOGS, "state"}  # also ordinary words
    for package in ("indexer", "retrieval"):
        for file in (REPOSITORY / package).rglob("*.py"):
            source = file.read_text(encoding="utf-8").casefold()
            assert not [name for name in names if name in source], file
