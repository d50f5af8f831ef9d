"""The lean tokenizer gives the very tokens of the `tokenizers` library."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from indexer.models.backends import Models
from indexer.models.export.convert import write_lean_tokenizer
from indexer.models.local.lean_tokenizer import LeanTokenizer
from indexer.models.local.manifest import MANIFEST, TOKENIZER_FILE, VOCABULARY_FOLDER
from indexer.models.local.onnx_runner import load_onnx
from indexer.models.spec import Host
from tests.helpers import EXAMPLES

MAX_TOKENS = 96
SPECIAL = ["<s>", "</s>", "<unk>", "＜unk＞", " <mask>", "<pad>", "<|return|>", "<|reserved_200063|>", "<|", "▁", "Ġ"]
ODD = ["\0", "\x01", "\r\n", "\t", " ", "  ", "\u200d", "\u0301", "\ufeff", "\U00050000", "👩🏽‍🚀", "ﬁ", "㍿", "'S"]
WORDS = ["the", "database", "Redis", "登录", "问题", "哈哈", "ですね", "!!", "--", "2026", "000"]
TEXTS = st.lists(st.sampled_from(SPECIAL + ODD + WORDS) | st.text(max_size=6), max_size=40).map("".join)


@pytest.fixture(scope="module", params=["embedder", "reranker"])
def assert_same_tokens(request, model_variables):
    home = Path(getattr(Models(Host(Path(model_variables["QMD_MODEL_DIR"]))), request.param).location)
    lean = LeanTokenizer(home, MAX_TOKENS)
    whole = Tokenizer.from_file(str(home / TOKENIZER_FILE))
    whole.enable_truncation(MAX_TOKENS)

    def compare(text, pair=None):
        expected = whole.encode(text, pair)
        assert lean.encode(text, pair) == (expected.ids, expected.type_ids)

    return compare


@pytest.mark.models
def test_the_lines_of_the_suites(assert_same_tokens):
    notes = [*EXAMPLES.rglob("*.md"), *(EXAMPLES.parent / "suites").rglob("*.md")]
    lines = sorted({line for note in notes for line in note.read_text().split("\n")})
    assert len(lines) > 1000
    for line in lines[:: len(lines) // 1000]:
        assert_same_tokens(line)


@pytest.mark.models
@settings(max_examples=300)
@given(TEXTS, st.none() | TEXTS)
def test_odd_texts_and_pairs(assert_same_tokens, text, pair):
    assert_same_tokens(text, pair)


@pytest.mark.models
@pytest.mark.parametrize("unit", ["-", " ", "a", "哈", "登录问题", "\U00010000", "!\0"])
def test_a_long_unbroken_run(assert_same_tokens, unit):
    assert_same_tokens("why?", unit * 20_000)


def has_a_lean_form(folder, model):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / TOKENIZER_FILE))
    write_lean_tokenizer(folder, MAX_TOKENS)
    return (folder / VOCABULARY_FOLDER).exists()


@pytest.mark.parametrize(
    ("model", "is_lean"),
    [
        (models.BPE({"t": 0, "h": 1, "th": 2}, [("t", "h")]), True),
        (models.Unigram([("?", 0.0), ("t", -1.0), ("th", -1.5)], 0, False), True),
        (models.Unigram([("?", 0.0), ("t", -1.0)], 0, True), False),
        (models.BPE({"t": 0, "##h": 1, "th": 2}, [("t", "##h")], continuing_subword_prefix="##"), False),
        (models.WordPiece({"[UNK]": 0, "the": 1}, unk_token="[UNK]"), False),
    ],
)
def test_other_kinds_of_tokenizer_stay_whole(tmp_path, model, is_lean):
    assert has_a_lean_form(tmp_path, model) == is_lean


def test_a_lean_tokenizer_that_disagrees_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.models.local.vocabulary.Vocabulary.merges", lambda *_: [])
    assert not has_a_lean_form(tmp_path, models.BPE({"t": 0, "h": 1, "th": 2}, [("t", "h")]))


@pytest.mark.models
def test_a_model_without_a_lean_form_gives_the_same_vectors(tmp_path, variables):
    embedder = Models(Host(Path(variables["QMD_MODEL_DIR"]))).embedder
    home = Path(embedder.location)
    shutil.copytree(home, tmp_path / "whole", ignore=shutil.ignore_patterns(VOCABULARY_FOLDER))
    whole = load_onnx("embed", tmp_path / "whole", json.loads((home / MANIFEST).read_text()))
    texts = ["The kiln is fired on Fridays.", "釉料里要多加石英。" * 100]
    assert np.array_equal(whole.embed_documents(texts), embedder.load().result().embed_documents(texts))
