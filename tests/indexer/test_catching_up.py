"""What `memory_search` indexes and embeds by itself, and in what time."""

import time

import pytest

from indexer.models.local.onnx_runner import OnnxEmbedder
from indexer.writers import changes
from qmd.index import opened
from tests.helpers import catalog_rows, fresh_build

LOG = "# Log\n\n## 2026-03-05\n\n" + "".join(f"- Routine check {number}.\n" for number in range(100))


@pytest.fixture
def large(box, monkeypatch):
    """The limits are scaled down, so that the log counts as large."""
    monkeypatch.setattr(changes, "_QUICKLY_CUT_BYTES", 1000)
    monkeypatch.setattr(opened, "_MOST_BYTES_UNDER_A_DEADLINE", 1000)
    monkeypatch.setattr(opened, "_MOST_BYTES_IN_A_SEARCH", 4000)
    box.index({"log.md": LOG})
    return box


def test_lines_appended_to_a_large_note_are_found_at_once(large):
    first = "- The amber flange cracked.\n"
    second = "\n## 2026-03-09\n\n- 换了新的法兰。\n"
    for added, question, line, day in ((first, "amber flange", 105, "03-05"), (first + second, "法兰", 109, "03-09")):
        large.write("log.md", LOG + added)
        reply = large.json("memory_search", question, QMD_DEADLINE="30")
        best = reply["results"][0]
        assert (best["endLine"], best["date"]) == (line, f"2026-{day}")
        assert "index_behind" not in reply["warningCodes"]
        assert large.json("status")["warnings"] == []
        assert large.ok("get", "log.md", "--no-line-numbers").out.rstrip().endswith((LOG + added).rstrip())
    assert "1 updated" in large.ok("update").out
    assert catalog_rows(large.catalog) == catalog_rows(fresh_build(large))


def test_an_edit_inside_a_large_note_waits_only_under_a_deadline(large):
    large.write("log.md", LOG.replace("Routine check 50", "The amber flange cracked"))
    assert "index_behind" in large.json("memory_search", "amber flange", QMD_DEADLINE="30")["warningCodes"]
    assert "amber flange" in large.recalled("amber flange")


def test_a_large_note_made_private_is_not_extended(large):
    large.write("log.md", f"---\nprivate: true\n---\n{LOG}- The amber flange cracked.\n")
    assert large.json("memory_search", "amber flange routine", QMD_DEADLINE="30")["results"] == []


@pytest.mark.models
def test_embedding_in_a_search_stops_when_its_time_is_up(box, monkeypatch):
    box.index({"MEMORY.md": "The anchor note."}, embed=True)
    box.write("log.md", LOG)
    embed_documents = OnnxEmbedder.embed_documents

    def slowly(*arguments, **options):
        time.sleep(0.6)
        return embed_documents(*arguments, **options)

    monkeypatch.setattr(OnnxEmbedder, "embed_documents", slowly)
    assert box.json("memory_search", "anchor", "--no-rerank")["warnings"][0].startswith("96 entries have no vector")


def test_damaged_bytes_appended_to_a_large_note_are_named(large):
    large.write("log.md", LOG.encode() + b"- The amber \0 flange cracked.\n")
    assert "doubtful_file" in large.json("memory_search", "amber flange")["warningCodes"]
