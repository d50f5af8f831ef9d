"""The child process that exports a model as int8 ONNX and checks it against sentence-transformers."""

import shutil
from itertools import product, starmap
from pathlib import Path
from typing import Any

import numpy as np

from indexer.models.export import modernbert, roberta, traced
from indexer.models.local.child import describe
from indexer.models.local.lean_tokenizer import LeanTokenizer, write_lean_form
from indexer.models.local.manifest import ONNX, REFERENCE, TOKENIZER_FILE, VOCABULARY_FOLDER, Manifest, write_manifest
from indexer.models.local.onnx_runner import WholeTokenizer, load_onnx
from indexer.models.local.reference import load_reference, prompts_of
from indexer.models.spec import Role

MIN_COSINE = 0.99
MIN_CORRELATION = 0.97
_MAX_TOKENS = 512
_QUESTIONS = ["why did we change the database?", "登录问题是怎么解决的？", "who is allergic to nuts"]
_PROBES = [
    "We moved the orders table to PostgreSQL because we needed transactions across services.",
    "修复了登录页面的会话过期问题，原因是 cookie 的域名写错了。",
    "- 09:30 Deployed v2.3.1 to 10.0.3.17:8443",
    "The youngest child cannot eat peanuts or cashews.",
    "周末去爬山，山顶风很大，下午三点下山。",
    " ".join(f"Step {number} of the runbook checks the replica's lag before traffic moves." for number in range(16)),
]
_ODD_TEXTS = [
    "",
    "  It's\tＦＵＬＬ width,\r\n\n ﬁne and e\u0301 ",
    "👩🏽‍🚀 \U00010000\U00050000 Привет مرحبا 한국어 !\0!\x01!",
    "-" * 300 + "哈" * 700,
]


def main(role: Role, source: str, weights: str, destination: str) -> None:
    folder = Path(destination)
    reference = load_reference(role, weights, "cpu")
    expected = _answers(role, reference)
    manifest: Manifest = {"source": source, "role": role, "weights": weights, "runtime": ONNX}
    try:
        manifest |= _export(role, weights, folder)
        manifest["agreement"] = _agreement(role, folder, manifest, expected)
    except Exception as error:
        shutil.rmtree(folder)
        reference.model.save(str(folder / "weights"))
        manifest |= {"runtime": REFERENCE, "reason": describe(error), "weights": "weights"}
    write_manifest(folder, manifest)


def _answers(role: Role, runner: Any) -> Any:
    if role == "rerank":
        return np.concatenate([runner.score(question, _PROBES) for question in _QUESTIONS])
    return np.vstack([runner.embed_documents(_PROBES), *map(runner.embed_query, _QUESTIONS)])


def _agreement(role: Role, folder: Path, manifest: Manifest, expected: Any) -> float:
    found = _answers(role, load_onnx(role, folder, manifest))
    if role == "embed":
        agreement = float((found * expected).sum(axis=1).min())
        floor = MIN_COSINE
    else:
        agreement = float(np.corrcoef(found, expected)[0, 1])
        floor = MIN_CORRELATION
    if not agreement >= floor:
        raise ValueError(f"its int8 export agrees only to {agreement:.3f}, below {floor}")
    return round(agreement, 4)


def _export(role: Role, weights: str, folder: Path) -> Manifest:
    model = load_reference(role, weights, "cpu", attn_implementation="eager").model
    max_tokens = min(model.max_seq_length or _MAX_TOKENS, _MAX_TOKENS)
    _write_graph(role, model, max_tokens, folder)
    model.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    write_lean_tokenizer(folder, max_tokens)
    query_prompt, document_prompt = prompts_of(model)
    return {"max_tokens": max_tokens, "query_prompt": query_prompt, "document_prompt": document_prompt}


def _write_graph(role: Role, model: Any, max_tokens: int, folder: Path) -> None:
    """A hand-written graph is faster than a traced one, and more exact."""

    def tokens(*texts: str) -> Any:
        return model.tokenizer(*texts, return_tensors="pt", truncation=True)

    if role == "rerank" and roberta.suits(model):
        roberta.write(model, folder)
    elif role == "rerank":
        traced.write(model, tokens(_QUESTIONS[0], _PROBES[-1]), "scores", folder)
    elif modernbert.suits(model):
        modernbert.write(model, tokens(" ".join(_QUESTIONS + _PROBES)), max_tokens, folder)
    else:
        traced.write(model, tokens(_PROBES[-1]), "sentence_embedding", folder)


def write_lean_tokenizer(folder: Path, max_tokens: int) -> None:
    """Add the tokenizer's lean form, if it has one that gives exactly the same tokens."""
    whole = WholeTokenizer(folder, max_tokens)
    if not write_lean_form(whole.tokenizer, folder / VOCABULARY_FOLDER):
        return
    added = [token.content for token in whole.tokenizer.get_added_tokens_decoder().values()]
    texts = [*_PROBES, *_ODD_TEXTS, " ".join(added), "a".join(added)]
    cases = [*product(texts, [None]), *product(_ODD_TEXTS, texts)]
    if list(starmap(LeanTokenizer(folder, max_tokens).encode, cases)) != list(starmap(whole.encode, cases)):
        shutil.rmtree(folder / VOCABULARY_FOLDER)
