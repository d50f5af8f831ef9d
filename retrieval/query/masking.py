"""Masks a question's secrets before it goes to a model on a server."""

from collections.abc import Callable

from retrieval.query.question import Question, Wording, read_question


def masked(question: Question, for_embedder: Callable[[str], str], for_reranker: Callable[[str], str]) -> Question:
    """Each text is masked whole. Cut short, or on one line and without its dates, a secret may not look like one."""

    def with_masks(wording: Wording) -> Wording:
        source = for_embedder(wording.source)
        if not wording.meaning or source == wording.source:
            return wording
        return wording._replace(meaning=read_question(source, question.today).wordings[0].meaning)

    return question._replace(text=for_reranker(question.text), wordings=tuple(map(with_masks, question.wordings)))
