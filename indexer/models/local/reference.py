"""Running a model on sentence-transformers: the reference, the GPU path, and the way for models that do not export."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from indexer.models.interface import Embedder, Floats, Reranker, surely_fits, unit_length
from indexer.models.spec import QUIET_ENVIRONMENT, Role
from indexer.models.threads import wait_for_searches
from indexer.support.cores import core_count


def prompts_of(model: Any) -> tuple[str, str]:
    """What the model puts before a query, and before a document."""
    prompts = model.prompts or {}
    default = prompts.get(model.default_prompt_name) or ""
    of_documents = filter(None, map(prompts.get, ("document", "passage", "corpus")))
    return prompts.get("query") or default, next(of_documents, default)


class ReferenceEmbedder(Embedder):
    def __init__(self, model: Any) -> None:
        self.model = model
        self._lock = threading.Lock()  # its tokenizer is reconfigured on each call

    def embed_query(self, text: str) -> Floats:
        with self._lock:
            return unit_length(self.model.encode_query(text, show_progress_bar=False))

    def _embed_pieces(self, texts: Sequence[str], *, background: bool) -> Floats:
        if background:
            wait_for_searches()
        with self._lock:
            return unit_length(self.model.encode_document(list(texts), show_progress_bar=False))

    def _fits(self, text: str) -> bool:
        text = prompts_of(self.model)[1] + text
        limit = self.model.max_seq_length
        if limit is None or surely_fits(text, limit):
            return True
        with self._lock:
            return bool(len(self.model.tokenizer(text, verbose=False)["input_ids"]) < limit)


class ReferenceReranker(Reranker):
    def __init__(self, model: Any) -> None:
        self.model = model
        self._lock = threading.Lock()

    def score(self, question: str, passages: Sequence[str]) -> Floats:
        pairs = [(question, passage) for passage in passages]
        with self._lock:
            logits = self.model.predict(pairs, activation_fn=lambda scores: scores, show_progress_bar=False)
        return np.asarray(logits, dtype=np.float32)


def load_reference(role: Role, weights: str, device: str, **options: Any) -> ReferenceEmbedder | ReferenceReranker:
    os.environ.update(QUIET_ENVIRONMENT)
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    torch.set_num_threads(core_count())
    # Weights stored as bfloat16 run several times slower on most CPUs.
    arguments: dict[str, Any] = {
        "device": device,
        "local_files_only": True,
        "model_kwargs": {"dtype": torch.float32, **options},
    }
    if role == "embed":
        return ReferenceEmbedder(SentenceTransformer(weights, **arguments))
    return ReferenceReranker(CrossEncoder(weights, **arguments))
