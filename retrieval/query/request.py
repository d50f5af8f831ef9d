"""What the engine is asked."""

from collections.abc import Callable
from datetime import date
from typing import Literal, NamedTuple

from indexer.store.catalog import Document, Filters
from retrieval.query.question import Question, read_query, read_question

Mode = Literal["keyword", "vector", "hybrid"]


def read_for(mode: Mode, text: str, today: date, intent: str | None = None) -> Question:
    """Parses a query. Quotes and `-word` count in a keyword search, and a hybrid one takes `lex:` and `vec:` lines."""
    if mode == "hybrid":
        return read_query(text, today, intent)
    return read_question(text, today, syntax=mode == "keyword")


class Request(NamedTuple):
    question: Question
    filters: Filters = Filters()
    mode: Mode = "hybrid"
    rerank: bool = True
    files: int = 0
    """The search goes on until this many files are among the hits."""
    stop_at: float | None = None
    """The deadline, on the monotonic clock. A model that is not ready by then is left out, with a warning."""
    is_visible: Callable[[Document], bool] = bool
    is_secret: Callable[[Document, str], bool] = lambda _document, _word: False
    """Tells whether a lower-case word is part of a secret in a note."""
    for_passages: bool = False
    """True if the hits will be read as an answer. A list of files must keep the hits that repeat another."""
    respell: bool = True
    """True if a long word that no note holds may be respelt."""

    @property
    def reranks(self) -> bool:
        """The reranker cannot reckon with dates. Where a question names one, it is not worth an agent's wait."""
        return self.rerank and self.mode == "hybrid" and not (self.for_passages and self.question.spans)
