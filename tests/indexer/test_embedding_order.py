"""A first `embed` is useful from its first seconds."""

import pytest

from indexer.models.interface import Embedder
from indexer.writers import embed, embedding_steps

pytestmark = pytest.mark.models

NOTES = {
    "MEMORY.md": "- Marta is allergic to peanuts.\n",
    "memory/2026-03-01.md": "- The van got new tyres.\n",
    "memory/2026-03-09.md": "- The glaze ran.\n- The kiln was fired.\n",
    "docs/2026-04-01.md": "- A digest of the news.\n",
    "docs/guide.md": "- The spare key is in the garage.\n",
}
ORDER = ["kiln", "glaze", "peanuts", "tyres", "digest", "garage"]


def test_the_memory_comes_first_and_each_part_is_used_as_it_lands(box, monkeypatch):
    box.index(NOTES)
    monkeypatch.setattr(embed, "_STEP_ENTRIES", 1)
    monkeypatch.setattr(embedding_steps, "_SAVE_ROWS", 1)
    embed_documents = Embedder.embed_documents
    texts = []

    def watched(embedder, step, **options):
        if len(texts) == 3:
            by_meaning = box.ok("query", "玛尔塔对什么食物过敏", "--no-rerank", "--files")
            assert "MEMORY.md" in by_meaning.out.split("\n")[0]
            assert "3 entries have no vector" in by_meaning.err
            assert box.files("where is the spare key", "--no-rerank", command="query")[0] == "docs/guide.md"
        texts.extend(step)
        return embed_documents(embedder, step, **options)

    monkeypatch.setattr(Embedder, "embed_documents", watched)
    box.ok("embed")
    assert [word for text in texts for word in ORDER if word in text] == ORDER
