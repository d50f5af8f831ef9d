"""How much the reranker reads, and what its view of an entry does for the entry's file."""

from datetime import date

import numpy as np
import pytest

from indexer.models.interface import Reranker
from indexer.store.catalog import open_catalog
from retrieval.engine import Engine
from retrieval.query.question import read_question
from retrieval.query.request import Request
from retrieval.reply.files import best_files
from retrieval.settings import Settings
from tests.quick_vectors import Vectors
from tests.retrieval.in_memory import InMemory

pytestmark = pytest.mark.slow

QUESTION = read_question("How hot does the kiln get", date(2026, 1, 1))
FIRINGS = {f"firing-{number}.md": f"The kiln gets hot for glaze {number}\n" for number in range(30)}


class Scripted(Reranker):
    def __init__(self, logit_of):
        """`logit_of` takes a passage, and how many were read before it."""
        self._logit_of = logit_of
        self.read = []

    def score(self, question, passages):
        logits = [self._logit_of(text, place) for place, text in enumerate(passages, len(self.read))]
        self.read += passages
        return np.array(logits, np.float32)


def ranked(box, notes, reranker, question=QUESTION, **request):
    box.index(notes)
    vectors = Vectors(box)
    vectors.embed()
    engine = Engine(vectors.paths, vectors.model, InMemory("rerank", reranker), Settings(), ())
    with open_catalog(vectors.paths.catalog) as catalog:
        return engine.rank(catalog, Request(question, **request))


@pytest.mark.parametrize("place", [0, 4, 12])
def test_the_entry_that_the_reranker_likes_leads(box, place):
    reranker = Scripted(lambda _, at: 9.0 if at == place else -9.0)
    ranking = ranked(box, FIRINGS, reranker, for_passages=True)
    assert place < len(reranker.read) == len(set(reranker.read)) <= Settings().rerank_depth
    assert ranking.hits[0].entry.text.strip() == reranker.read[place]


def test_only_entries_with_a_chance_are_read(box):
    reranker = Scripted(lambda *_: 0.0)
    question = read_question("thermocouple serial zq81xv of the kiln", date(2026, 1, 1))
    ranked(box, {**FIRINGS, "a.md": "Thermocouple serial of the kiln: zq81xv"}, reranker, question, for_passages=True)
    assert ("zq81xv" in reranker.read[0], len(reranker.read) < Settings().rerank_depth) == (True, True)


def test_nothing_is_read_for_a_question_that_names_a_date(box):
    reranker = Scripted(lambda *_: -9.0)
    question = read_question("How hot did the kiln get last week", date(2026, 1, 1))
    assert ranked(box, FIRINGS, reranker, question, for_passages=True).hits
    assert not reranker.read


def test_files_are_read_to_the_end(box):
    reranker = Scripted(lambda *_: 9.0)
    ranked(box, FIRINGS, reranker, files=5)
    assert len(reranker.read) == len(FIRINGS)


def test_a_page_is_not_judged_by_one_entry(box):
    filler = "".join(f"Shelf {number} is empty\n\n" for number in range(8))
    match, other = "The kiln gets hot\n\n", "Nothing is here\n\n"
    notes = {"a.md": f"{match}{filler}{other}{filler}{other}", "b.md": f"{match}{filler}{match}{filler}{match}"}
    first, second = best_files(ranked(box, notes, Scripted(lambda *_: 0.0), files=5))
    assert (first.document.path, first.parts["file"] > second.parts["file"] + 0.5) == ("b.md", True)
