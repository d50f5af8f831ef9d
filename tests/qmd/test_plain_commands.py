"""The commonest calls go without Typer, and must answer as they would with it."""

import pytest

NOTES = {"MEMORY.md": "# Studio\n\n## None: of the shelves\n\n- The kiln is hot\n"}
PASSAGES_ONLY = {
    "retrieval.rank.reranker",
    "retrieval.reply.structure",
    "retrieval.reply.packer",
    "retrieval.listings.tasks",
}


def imports_of(box, *argv):
    result = box.run(*argv, PYTHONPROFILEIMPORTTIME="1", QMD_DAEMON="0")
    assert "The kiln is hot" in result.out
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


@pytest.mark.parametrize("flags", [[], ["--json"], ["--json", "--with-text"]])
def test_memory_search_answers_alike_with_and_without_typer(box, flags):
    box.index(NOTES)
    plain = box.ok("memory_search", "hot", *flags, "kiln")
    assert "None: of the shelves" in plain.out
    assert plain == box.ok("memory_search", "hot kiln", *flags, "--sort", "relevance")


def test_plain_searches_import_only_what_they_use(box):
    box.index(NOTES)
    recalling = imports_of(box, "memory_search", "kiln", "--json")
    assert "retrieval.reply.packer" in recalling
    assert "typer" not in recalling
    assert imports_of(box, "search", "kiln").isdisjoint(PASSAGES_ONLY)
