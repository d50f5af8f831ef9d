"""Running an exported model on ONNX Runtime: one text a call, on as many threads as there are cores."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from indexer.models.interface import Embedder, Floats, Reranker, surely_fits, unit_length
from indexer.models.local.lean_tokenizer import LeanTokenizer, Tokens
from indexer.models.local.manifest import GRAPH_FILE, TOKENIZER_FILE, VOCABULARY_FOLDER, Manifest
from indexer.models.spec import QUIET_ENVIRONMENT, Role
from indexer.models.threads import map_on_cores


class WholeTokenizer:
    """The `tokenizers` library's own tokenizer, for a model that has no `LeanTokenizer`."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)

    def encode(self, text: str, pair: str | None = None) -> Tokens:
        encoding = self.tokenizer.encode(text, pair)
        return encoding.ids, encoding.type_ids


class _Network:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        os.environ.update(QUIET_ENVIRONMENT)
        kind = LeanTokenizer if (folder / VOCABULARY_FOLDER).is_dir() else WholeTokenizer
        self.tokenizer = kind(folder, manifest["max_tokens"])
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # done at export
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(folder / GRAPH_FILE), options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.run("ready")  # so that a graph which cannot run fails while it loads

    def run(self, text: str, pair: str | None = None) -> Floats:
        columns = dict(zip(("input_ids", "token_type_ids"), self.tokenizer.encode(text, pair), strict=True))
        feed = {name: np.array([columns[name]], dtype=np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, feed)[0].reshape(-1)
        return output


class OnnxEmbedder(Embedder):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._network = _Network(folder, manifest)
        self._max_tokens: int = manifest["max_tokens"]
        self._query_prompt: str = manifest["query_prompt"]
        self._document_prompt: str = manifest["document_prompt"]

    def embed_query(self, text: str) -> Floats:
        return unit_length(self._network.run(self._query_prompt + text))

    def _embed_pieces(self, texts: Sequence[str], *, background: bool) -> Floats:
        prompted = [self._document_prompt + text for text in texts]
        return unit_length(np.stack(map_on_cores(self._network.run, prompted, background=background)))

    def _fits(self, text: str) -> bool:
        text = self._document_prompt + text
        if surely_fits(text, self._max_tokens):
            return True
        token_ids, _ = self._network.tokenizer.encode(text)
        return len(token_ids) < self._max_tokens


class OnnxReranker(Reranker):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._network = _Network(folder, manifest)

    def score(self, question: str, passages: Sequence[str]) -> Floats:
        logits = map_on_cores(lambda passage: self._network.run(question, passage)[0], passages)
        return np.array(logits, dtype=np.float32)


def load_onnx(role: Role, folder: Path, manifest: Manifest) -> Embedder | Reranker:
    if role == "embed":
        return OnnxEmbedder(folder, manifest)
    return OnnxReranker(folder, manifest)
