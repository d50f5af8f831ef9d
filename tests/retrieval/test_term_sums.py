"""Keyword evidence is the same, whether entries are looked up by id or all matches are scored at one go."""

from datetime import date

import pytest

from indexer.store.catalog import Filters, open_catalog
from indexer.store.lexical import LexicalReader
from indexer.store.paths import IndexPaths
from retrieval.candidates import term_sums
from retrieval.candidates.keywords import KeywordSearch
from retrieval.query.question import read_question

NOTES = {
    "kiln.md": "# Kiln\n\n" + "".join(f"- glaze {'dries ' * count}\n" for count in range(12)) + "- nothing\n",
    "2026-03-05.md": "- glaze for the shelf\n- shelf\n- other\n- shell\n- shelter\n",
}


@pytest.mark.parametrize("text", ["kiln glaze shelf", '"glaze dries" shelf', "shel"])
def test_both_ways_give_the_same_scores_and_masks(box, monkeypatch, text):
    box.index(NOTES)
    with open_catalog(box.catalog) as catalog:
        reader = LexicalReader(IndexPaths(box.catalog).lexical, catalog)
        first, *ids = sorted(catalog.entry_ids(Filters()))

    def evidence(occurrences_for_an_id, *earlier_ids):
        monkeypatch.setattr(term_sums, "OCCURRENCES_FOR_AN_ID", occurrences_for_an_id)
        question = read_question(text, date(2026, 4, 1), syntax=True)
        search = KeywordSearch(reader, question, question.wordings[0], Filters())
        search.inspect(earlier_ids)
        return *search.inspect(ids), search.in_context(ids)

    scores, masks, in_context = evidence(0)
    assert 0 < len(scores) < len(ids)
    assert evidence(1000) == (pytest.approx(scores), masks, in_context)
    assert evidence(0, first, ids[-1]) == (pytest.approx(scores), masks, in_context)
