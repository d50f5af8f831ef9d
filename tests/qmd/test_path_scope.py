"""`--path`, in the forms that people type."""

import pytest

import qmd

SEPTEMBER = ["memory/2026-09-01.md", "memory/2026-09-02.md"]
MEMORY = [*SEPTEMBER, "memory/2026-10-01.md", "memory/decisions/glaze.md"]
OTHERS = ["MEMORY.md", "memory-old/a.md", "guides/fire/SKILL.md", "Plan [v2].md", "Plan v.md", "cafe\u0301/a.md"]


@pytest.fixture
def notes(box):
    box.index({path: f"The kiln of {path}" for path in (*MEMORY, *OTHERS)})
    return box


def found(memory, *paths, **options):
    return sorted(hit.path for hit in memory.search("kiln", paths=paths, limit=50, **options))


def test_the_forms_of_a_path(notes):
    (notes.base / "link").symlink_to(notes.root)
    forms = {
        "memory": MEMORY,
        "memory/": MEMORY,
        "./memory": MEMORY,
        "memory/*": MEMORY,
        "workspace/memory": MEMORY,
        "qmd://workspace/memory": MEMORY,
        f"{notes.root}/memory": MEMORY,
        f"{notes.base}/link/memory": MEMORY,
        "MEMORY.md": ["MEMORY.md"],
        "memory/2026-09-*.md": SEPTEMBER,
        f"{notes.root}/memory/2026-09-*": SEPTEMBER,
        "**/SKILL.md": ["guides/fire/SKILL.md"],
        "**/decisions/": ["memory/decisions/glaze.md"],
        "Plan [v2].md": ["Plan [v2].md"],
        "café": ["cafe\u0301/a.md"],
    }
    assert {path: found(notes.memory, path) for path in forms} == forms


def test_a_path_may_start_at_the_current_directory(notes):
    below = qmd.Memory(notes.root / "memory", env=notes.env)
    assert found(below, ".") == found(below, "memory") == found(below, "./memory") == MEMORY
    assert found(below, "2026-09-*") == SEPTEMBER
    assert found(below, "../guides") == ["guides/fire/SKILL.md"]


def test_get_and_memory_get_read_a_path_as_a_search_does(notes):
    notes.index({"memory/MEMORY.md": "The kiln of the folder"})
    below = qmd.Memory(notes.root / "memory", env=notes.env)
    forms = {
        "MEMORY.md": "The kiln of MEMORY.md",
        "workspace/MEMORY.md": "The kiln of MEMORY.md",
        f"{notes.root}/MEMORY.md": "The kiln of MEMORY.md",
        "./MEMORY.md": "The kiln of the folder",
        "./guides/fire/SKILL.md": "The kiln of guides/fire/SKILL.md",
        "2026-09-01.md": "The kiln of memory/2026-09-01.md",
    }
    for read in (below.get, below.memory_get):
        assert {path: read(path).text for path in forms} == forms
    assert below.memory_get("qmd/workspace/MEMORY.md").text == "The kiln of MEMORY.md"
    assert "Ambiguous reference a.md" in notes.fails("get", "a.md")


def test_python_takes_one_path_as_it_is(notes):
    for path in ("guides", notes.root / "guides"):
        assert [hit.path for hit in notes.memory.search("kiln", paths=path)] == ["guides/fire/SKILL.md"]


def test_several_paths_add_up_and_one_that_misses_is_named(notes):
    result = notes.ok("search", "kiln", "--path", "guides", "--path=MEMORY.md", "--path", "gone", "--json")
    assert sorted(hit["file"].rpartition("/")[2] for hit in result.json) == ["MEMORY.md", "SKILL.md"]
    assert "no indexed note matches the path 'gone'" in result.err


@pytest.mark.parametrize("command", ["search", "memory_search"])
def test_a_path_that_matches_nothing_is_an_error(notes, command):
    for path in ("mem", "memory/2025-*.md", "qmd://workspace/gone", str(notes.base / "home"), "[", "!memory/*"):
        assert f"no indexed note matches the path '{path}'" in notes.fails(command, "kiln", "--path", path)
    assert "is empty" in notes.fails(command, "kiln", "--path", "")
    assert "4,096 characters" in notes.fails(command, "kiln", "--path", "a" * 5000)
    assert "Collection not found: gone" in notes.fails(command, "kiln", "--path", "qmd://gone/memory")


def test_recall_finds_a_note_just_written_and_search_says_why_it_does_not(notes):
    notes.write("new/a.md", "The kiln is new")
    assert "the index is behind" in notes.fails("search", "kiln", "--path", "new")
    assert [hit["path"] for hit in notes.json("memory", "search", "kiln", "--path", "new")["results"]] == ["new/a.md"]


def test_a_folder_of_transcripts_is_recalled_when_it_is_named(notes):
    notes.write("memory/transcripts/a.md", "The kiln was mentioned")
    assert "mentioned" not in notes.recalled("kiln mentioned", "--path", "memory")
    assert "mentioned" in notes.recalled("kiln mentioned", "--path", "memory/transcripts")


def test_paths_among_several_collections(box):
    box.configure(
        "collections:\n  logs: {path: '{root}/memory'}\n  old: {path: '{root}/old', includeByDefault: false}\n"
    )
    box.index({"memory/a.md": "kiln one", "old/b.md": "kiln two"})
    assert found(box.memory, "memory") == found(box.memory, ".") == ["a.md"]
    assert found(box.memory, "qmd://old") == ["b.md"]
    assert "collections searched: logs" in box.fails("search", "kiln", "-c", "logs", "--path", "qmd://old")
    with pytest.raises(qmd.QmdError, match="no indexed note"):
        found(qmd.Memory(box.base / "home", env=box.env), ".")


@pytest.mark.models
def test_a_search_by_meaning_stays_within_the_path(example):
    question = "why did we pick that database?"
    assert set(example.files(question, "--path", "state", "--min-score", 0, command="vsearch")) == {
        "state/ACTIVE.md",
        "state/HOLD.md",
    }
