"""The interface of a loaded embedder and of a loaded reranker."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_SHORTEST_SPLIT_TEXT = 16
_SPECIAL_TOKENS = 4


class Embedder(ABC):
    """Turns texts into vectors of unit length."""

    @abstractmethod
    def embed_query(self, text: str) -> Floats: ...

    @abstractmethod
    def _embed_pieces(self, texts: Sequence[str], *, background: bool) -> Floats: ...

    @abstractmethod
    def _fits(self, text: str) -> bool: ...

    def embed_documents(self, texts: Sequence[str], *, background: bool = False) -> Floats:
        """A text beyond the model's limit is the mean of its pieces. `background` work pauses for searches."""
        pieces = [self._pieces(text) for text in texts]
        vectors = self._embed_pieces([piece for group in pieces for piece in group], background=background)
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        return unit_length(np.add.reduceat(vectors, starts))

    def _pieces(self, text: str) -> list[str]:
        if len(text) < _SHORTEST_SPLIT_TEXT or self._fits(text):
            return [text]
        middle = len(text) // 2
        return self._pieces(text[:middle]) + self._pieces(text[middle:])


class Reranker(ABC):
    @abstractmethod
    def score(self, question: str, passages: Sequence[str]) -> Floats:
        """Logits: above 0, a passage more likely than not answers."""


def surely_fits(text: str, max_tokens: int) -> bool:
    """No token is shorter than a byte, which spares short texts the tokenizer."""
    return len(text.encode()) < max_tokens - _SPECIAL_TOKENS


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)
