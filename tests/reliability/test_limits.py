import os
import sys
import tracemalloc

import pytest

from indexer.errors import CancelledError
from indexer.limits import MAX_COLLECTION_BYTES
from indexer.monitor import Monitor
from indexer.notes.retirement import may_retire
from indexer.sources.collection import Collection
from indexer.store.paths import IndexPaths
from indexer.writers import survey
from indexer.writers.reading import Recipe
from indexer.writers.update import update
from qmd.config.layouts import CONVENTIONS
from tests.costs import cost_of


def test_a_file_over_the_limit_is_refused_by_name(box):
    os.truncate(box.write("huge.md", "x"), 100 * 1024**2 + 1)
    assert "Skipped huge.md: it is over the limit of 100 MB" in box.index({"a.md": "kiln"}).err
    assert box.files("kiln") == ["a.md"]
    assert "100 MB" in box.fails("memory_get", "huge.md")
    assert "huge.md" in box.json("memory_search", "kiln")["warnings"][0]


def test_beyond_the_workspace_limit_the_largest_files_are_left_out(box, monkeypatch):
    monkeypatch.setattr(survey, "MAX_COLLECTION_BYTES", 1000)
    assert "Skipped big.md: the workspace is over the limit" in box.index({"a.md": "kiln", "big.md": "kiln " * 200}).err
    assert box.files("kiln") == ["a.md"]


def test_deep_folders_are_refused_by_name(box):
    assert "limit of 64 folders" in box.index({"d/" * 70 + "a.md": "kiln", "a.md": "kiln"}).err


@pytest.mark.parametrize(
    "text",
    [
        "> " * 5000 + "amber flange",
        "".join("  " * depth + "- x\n" for depth in range(300)) + "  " * 300 + "- amber flange",
        "---\na0: &a0 [x, x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
        + "---\namber flange",
        "```py\n" * 5000 + "amber flange",
        "[" * 100_000 + " amber flange",
        "#" + " heading" * 20_000 + "\n\namber flange",
    ],
    ids=["quotes", "lists", "aliases", "fences", "brackets", "heading"],
)
def test_awkward_markdown_is_still_searchable(box, text):
    box.index({"a.md": text})
    assert "amber flange" in box.recalled("amber flange")


@pytest.mark.slow
def test_a_match_at_the_end_of_a_huge_line_is_shown_and_output_is_bounded(box):
    box.index({"line.md": "padding words " * 1_500_000 + "amber flange"})
    assert "amber flange" in box.json("search", "amber flange")[0]["snippet"]
    assert box.recalled("amber flange", "--budget", 200).endswith("amber flange")
    fetched = box.ok("get", "line.md", "-l", 1)
    assert (len(fetched.out) < 200_000, "were cut" in fetched.err) == (True, True)
    assert box.json("memory_get", "line.md")["truncated"] is True


@pytest.mark.models
def test_a_huge_note_does_not_overflow_the_reranker(box):
    box.index(
        {
            "big.md": "A routine paragraph that says the same thing again and again.\n\n" * 85_000
            + "The amber flange is cracked.\n"
        },
        embed=True,
    )
    result = box.ok("query", "which flange is cracked?")
    assert ("amber flange" in result.out, result.err) == (True, "")


@pytest.mark.models
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured on Linux alone")
def test_embedding_memory_does_not_grow_with_the_entries(box):
    def peak_megabytes(first, count):
        box.index({f"memory/{first}.md": "".join(f"- {number}\n" for number in range(first, first + count))})
        cost = cost_of(box, "embed")
        assert f"Embedded {count} entries" in cost.output
        return cost.megabytes

    small = peak_megabytes(0, 500)
    assert peak_megabytes(500, 5000) < small * 1.15


def test_a_collection_just_past_the_limit_is_refused_before_any_note_is_read(box):
    box.index({"a.md": "kiln"})
    for number in range(11):
        with (box.root / f"{number}.md").open("wb") as file:
            file.truncate(MAX_COLLECTION_BYTES // 11 + number)
    said = []

    def stop(message):
        said.append(message)
        raise CancelledError

    notes = Collection("workspace", str(box.root), CONVENTIONS)
    with pytest.raises(CancelledError):
        update(IndexPaths(box.catalog), lambda: [notes], Recipe(), Monitor(notify=stop, progress=pytest.fail))
    assert "over the limit of 1 GB, which leaves out 1 of its largest files; ignore some" in said[0]


def test_an_update_names_a_hundred_skipped_files_and_counts_the_rest(box, monkeypatch):
    monkeypatch.setattr(survey, "MAX_COLLECTION_BYTES", 8)
    told = box.index({f"{number}.md": "kiln" for number in range(132)}).err
    assert told.count(".md: the workspace is over the limit") == 100
    assert ("30 more files have problems" in told, "Skipped 130 file(s)" in told) == (True, True)


def test_looking_for_retired_text_takes_little_more_memory_than_the_note():
    text = "The gasket，并且更换了滤网。\n" * 100_000 + "OUTDATED"
    tracemalloc.start()
    try:
        assert may_retire(text)
        assert tracemalloc.get_traced_memory()[1] < 5 * len(text)
    finally:
        tracemalloc.stop()
