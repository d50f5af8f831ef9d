"""Keeping a question's secrets from the models that run on a server."""

from indexer.store.catalog import Catalog
from retrieval.engine import Engine
from retrieval.query.question import Question, read_question
from retrieval.request import Ranking, Request


class CoveringEngine(Engine):
    """It covers a question whole. Cut short, or on one line and without its dates, a secret may not look like one."""

    def rank(self, catalog: Catalog, request: Request) -> Ranking:
        if request.mode != "keyword":
            question = request.question
            covered = question._replace(text=self.reranker.cover(question.text), meanings=self._meanings(question))
            request = request._replace(question=covered)
        return super().rank(catalog, request)

    def _meanings(self, question: Question) -> tuple[str, ...]:
        replacements: dict[str, str] = {}
        for wording in question.wordings:
            covered = self.embedder.cover(wording)
            if covered != wording:
                meaning = read_question(wording, question.today).meanings[0]
                replacements[meaning] = read_question(covered, question.today).meanings[0]
        return tuple(replacements.get(meaning, meaning) for meaning in question.meanings)
