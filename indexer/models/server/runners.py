"""The embedder behind an OpenAI-compatible `/embeddings`, and the reranker behind a `/rerank`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.errors import BadTextError, QmdError
from indexer.models import probe
from indexer.models.interface import Embedder, Floats, Reranker, unit_length
from indexer.models.server.endpoint import Endpoint, FaultError, RefusedError
from indexer.models.server.sample import SAMPLE_TEXT, Sample
from indexer.models.spec import SERVER_BATCH, Server

_SHORTEST_SPLIT_TEXT = 32
_SHORTER_LENGTHS = (512, 128)
_LEAST_PROBABILITY = 1e-12

Numbers = NDArray[np.float64]

_gives_probabilities: dict[Server, bool] = {}
"""What each reranker's answer to the probe has shown."""


def _could_be_probabilities(scores: Numbers) -> bool:
    return bool(((scores >= 0) & (scores <= 1)).all())


def _batches(texts: Sequence[str], size: int = SERVER_BATCH) -> list[Sequence[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _numbers_in(rows: Any, field: str, count: int, endpoint: Endpoint) -> Numbers:
    """One field of each row of a reply, in the order in which the texts were sent."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) and field in row for row in rows):
        raise QmdError(endpoint.describe(f"gave no list of results with '{field}'; check its url and model"))
    if len(rows) != count:
        raise FaultError(endpoint.describe(f"gave {len(rows)} results for {count} texts"))
    places = [row.get("index", place) for place, row in enumerate(rows)]
    if any(place not in places for place in range(count)):
        raise QmdError(endpoint.describe("did not give each text's index once"))
    try:
        numbers = np.array([rows[places.index(place)][field] for place in range(count)], np.float64)
    except (ValueError, TypeError, OverflowError):
        raise FaultError(endpoint.describe(f"gave results whose '{field}' is uneven, or no number")) from None
    if not np.isfinite(numbers).all():
        raise FaultError(endpoint.describe(f"gave a result whose '{field}' is NaN, null or infinite"))
    return numbers


class ServerEmbedder(Embedder):
    """Documents arrive masked, since only their notes tell what in them is secret."""

    def __init__(self, endpoint: Endpoint, sample: Sample) -> None:
        self._endpoint = endpoint
        self._sample = sample
        self._sample_text = endpoint.server.document_prefix + SAMPLE_TEXT
        self.dimensions = 0
        """Known once the server has answered."""

    def sample_vector(self) -> Floats:
        """The vector of a fixed text. Raises unless the server works."""
        vector: Floats = self._request([self._sample_text])[0]
        return vector

    def check(self) -> None:
        """Raises unless the server answers, and with the model that made the stored vectors."""
        self._sample.check(self.sample_vector())

    def embed_query(self, text: str) -> Floats:
        endpoint = self._endpoint
        vectors = self._with_sample([endpoint.session.mask(text)], endpoint.server.query_prefix, self._sample.check)
        vector: Floats = vectors[0]
        return vector

    def _embed_pieces(self, texts: Sequence[str], *, background: bool) -> Floats:
        prefix = self._endpoint.server.document_prefix
        batches = _batches(texts, SERVER_BATCH - 1)
        return np.concatenate([self._with_sample(batch, prefix, self._sample.check_or_keep) for batch in batches])

    def _fits(self, text: str) -> bool:
        return True  # only the server knows

    def _with_sample(self, texts: Sequence[str], prefix: str, check: Callable[[Floats], None]) -> Floats:
        """The sample goes in the same request, so it shows which model answered and costs no round trip."""
        try:
            vectors = self._request([*(prefix + text for text in texts), self._sample_text])
        except RefusedError:
            vectors = np.vstack([self._embed(texts, prefix), self.sample_vector()])
        check(vectors[-1])
        return vectors[:-1]

    def _embed(self, texts: Sequence[str], prefix: str) -> Floats:
        """A refused request is sent again in halves: first of the batch, and then of the text."""
        try:
            return self._request([prefix + text for text in texts])
        except RefusedError as error:
            refusal = error
        if len(texts) > 1:
            middle = len(texts) // 2
            return np.concatenate([self._embed(half, prefix) for half in (texts[:middle], texts[middle:])])
        (text,) = texts
        if len(text) >= _SHORTEST_SPLIT_TEXT and not isinstance(refusal, FaultError):
            middle = len(text) // 2
            vectors = self._embed([text[:middle], text[middle:]], prefix)
            return unit_length(vectors.sum(axis=0, keepdims=True))
        self.sample_vector()  # which waits for a server that fails on everything, and raises if it goes on
        try:
            return self._request([prefix + text])
        except RefusedError as error:
            self.sample_vector()
            raise BadTextError(str(error)) from None

    def _request(self, texts: list[str]) -> Floats:
        endpoint = self._endpoint
        reply = endpoint.ask({"input": texts}, may_blame_texts=texts != [self._sample_text])
        rows = reply.get("data") if isinstance(reply, dict) else None
        vectors = _numbers_in(rows, "embedding", len(texts), endpoint)
        if vectors.ndim != 2:
            raise QmdError(endpoint.describe("did not give one vector for each text"))
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not lengths.all() or not np.isfinite(lengths).all():
            raise FaultError(endpoint.describe("gave a vector that is empty, all zeros or too large"))
        dimensions = vectors.shape[1]
        if self.dimensions not in (0, dimensions):
            raise QmdError(endpoint.describe(f"gave vectors of {self.dimensions} dimensions, and then {dimensions}"))
        self.dimensions = dimensions
        return np.asarray(vectors / lengths, np.float32)


class ServerReranker(Reranker):
    """Passages arrive masked, since only their notes tell what in them is secret."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._server = endpoint.server
        self._passages_field = "documents"

    def check(self) -> None:
        """Raises unless the server answers."""
        self._request(SAMPLE_TEXT, [SAMPLE_TEXT])

    def score(self, question: str, passages: Sequence[str]) -> Floats:
        question = self._endpoint.session.mask(question)
        scores = np.concatenate([np.empty(0), *(self._scores(question, batch) for batch in _batches(passages))])
        if len(scores) and self._are_probabilities(scores):
            probabilities = scores.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
            scores = np.log(probabilities / (1 - probabilities))
        return scores.astype(np.float32)

    def _are_probabilities(self, scores: Numbers) -> bool:
        """llama.cpp gives logits and most others probabilities, and no reply says which. A few logits may well lie
        between 0 and 1, but not those of a plain answer and of unrelated texts, so a probe of these decides.
        """
        if _could_be_probabilities(scores) != _gives_probabilities.get(self._server, False):
            probed = self._scores(probe.QUESTIONS[0], probe.ANSWERS)
            _gives_probabilities[self._server] = _could_be_probabilities(probed)
        return _gives_probabilities.get(self._server, False)

    def _scores(self, question: str, passages: Sequence[str]) -> Numbers:
        """A refused request is sent again with shorter texts."""
        for length in _SHORTER_LENGTHS:
            if max(map(len, [question, *passages])) <= length:
                continue
            try:
                return self._request(question, passages)
            except RefusedError:
                question = question[:length]
                passages = [passage[:length] for passage in passages]
        return self._request(question, passages)

    def _request(self, question: str, passages: Sequence[str]) -> Numbers:
        endpoint = self._endpoint
        texts = [self._server.document_prefix + passage for passage in passages]
        try:
            reply = endpoint.ask({"query": self._server.query_prefix + question, self._passages_field: texts})
        except RefusedError as error:
            if self._passages_field == "texts" or "missing field `texts`" not in str(error):
                raise
            self._passages_field = "texts"  # TEI's name for them
            return self._request(question, passages)
        if isinstance(reply, dict):
            scores = _numbers_in(reply.get("results", reply.get("data")), "relevance_score", len(texts), endpoint)
        else:
            scores = _numbers_in(reply, "score", len(texts), endpoint)
        if scores.ndim != 1:
            raise QmdError(endpoint.describe("did not give one score for each text"))
        return scores
