import json
import re
import shutil
import socket
from pathlib import Path

import numpy as np
import onnx
import pytest

from indexer.errors import CancelledError
from indexer.models.backends import Models
from indexer.models.export.convert import MIN_CORRELATION
from indexer.models.local.manifest import GRAPH_FILE, MANIFEST, read_manifest
from indexer.models.local.reference import load_reference
from indexer.models.spec import Host
from indexer.monitor import Monitor
from indexer.store.paths import IndexPaths
from indexer.store.vectors import VectorTable
from indexer.support.cores import cpu_quota
from indexer.support.locks import file_lock
from indexer.writers.embed import embed
from tests.helpers import EXAMPLES

LINES = [
    line
    for file in sorted((EXAMPLES / "workspace").glob("memory/*.md"))
    for line in file.read_text().split("\n")
    if len(line) > 15
]
OTHER_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def models(variables):
    return Models(Host(Path(variables["QMD_MODEL_DIR"])))


@pytest.mark.models
def test_the_int8_embedder_agrees_with_sentence_transformers(models):
    manifest = read_manifest(Path(models.embedder.location))
    assert manifest["runtime"] == "onnx"
    texts = [*LINES, " ".join(LINES[:10])]  # the last is wider than the window of attention
    expected = load_reference("embed", manifest["weights"], "cpu").model.encode(texts, normalize_embeddings=True)
    assert (models.embedder.load().result().embed_documents(texts) * expected).sum(axis=1).min() >= 0.995


@pytest.mark.models
def test_the_reference_embedder_leaves_room_for_its_prompt(models):
    embedder = load_reference("embed", read_manifest(Path(models.embedder.location))["weights"], "cpu")
    embedder.model.max_seq_length = 32
    text = "kiln " * 8
    assert embedder._fits(text)
    embedder.model.prompts = {"document": "a long prompt " * 10}
    assert not embedder._fits(text)


@pytest.mark.models
def test_the_int8_reranker_agrees_with_sentence_transformers(models):
    manifest = read_manifest(Path(models.reranker.location))
    assert manifest["runtime"] == "onnx"
    rerankers = load_reference("rerank", manifest["weights"], "cpu"), models.reranker.load().result()
    scores = [
        np.concatenate([each.score(question, LINES) for question in ("why was Redis dropped?", "登录问题的原因")])
        for each in rerankers
    ]
    assert np.corrcoef(*scores)[0, 1] >= MIN_CORRELATION


@pytest.mark.models
def test_the_default_models_have_graphs_of_their_own(models):
    """A traced graph gives much the same answers, more slowly."""
    for model in models.both:
        graph = onnx.load(Path(model.location, GRAPH_FILE), load_external_data=False).graph
        assert "MultiHeadAttention" in {node.op_type for node in graph.node}


@pytest.mark.models
def test_a_vector_does_not_depend_on_its_batch_mates(models):
    embedder = models.embedder.load().result()
    assert np.array_equal(embedder.embed_documents(LINES)[3], embedder.embed_documents(LINES[3:4])[0])


@pytest.mark.models
def test_the_end_of_a_text_beyond_the_models_limit_still_counts(models):
    embedder, filler = models.embedder.load().result(), "╬╪╫" * 300
    first, second = embedder.embed_documents([filler + " amber flange", filler + " 滤网已经更换"])
    assert first @ second < 0.9999


@pytest.mark.models
def test_only_new_text_is_embedded(box):
    box.index({"a.md": "- one\n- two\n", "wide.md": "：─" * 1500}, embed=True)
    box.index({"a.md": "- one\n- two\n- three\n"})
    assert "Embedded 1 entry" in box.ok("embed").out
    (box.root / "a.md").rename(box.root / "b.md")
    box.ok("update")
    assert "already have embeddings" in box.ok("embed").out


@pytest.mark.models
def test_a_stopped_run_resumes(box, models):
    box.index({"a.md": "".join(f"- item {number}\n" for number in range(60))})
    assert embed(IndexPaths(box.catalog), models.embedder, Monitor(), stop_at=0.0) == (31, 29, 0)
    assert "Pending:  29" in box.ok("status").out
    assert "Embedded 29" in box.ok("embed").out


@pytest.mark.models
def test_a_cancelled_run_frees_its_lock(box, models):
    def cancel():
        raise CancelledError

    box.index({"a.md": "one"})
    with pytest.raises(CancelledError):
        embed(IndexPaths(box.catalog), models.embedder, Monitor(check=cancel))
    with file_lock(IndexPaths(box.catalog).embed_lock, wait=False) as is_free:
        assert is_free
    assert embed(IndexPaths(box.catalog), models.embedder, Monitor()) == (1, 0, 0)


@pytest.mark.models
def test_progress_shows_on_a_terminal_alone(box):
    box.index({"a.md": "".join(f"- item {number}\n" for number in range(200))})
    assert re.search(r"Embedding [█░]+ \d+%", box.ok("embed", terminal=True).err)
    assert not box.ok("embed", "-f").err


@pytest.mark.models
def test_many_revisions_do_not_pile_up(box, models):
    box.index({"a.md": "revision 0", "b.md": "steady"}, embed=True)
    for number in range(300):
        box.index({"a.md": f"revision {number}"}, embed=True)
    assert len(VectorTable(IndexPaths(box.catalog).vectors, models.embedder.spec.id).keys()) == 2
    assert box.json("status")["bytes"] < 400_000


@pytest.mark.models
def test_a_table_of_many_fragments_is_read_in_silence(box, models):
    box.index({"a.md": "one"}, embed=True)
    table = VectorTable(IndexPaths(box.catalog).vectors, models.embedder.spec.id)
    vector = next(table.blocks())[1]
    for key in range(120):
        table.add(np.array([key]), vector)
    with box.start("vsearch", "one", QMD_DAEMON="0") as process:
        assert process.communicate()[1] == ""


@pytest.mark.models
def test_searching_and_embedding_use_no_network(example, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    example.index({"new.md": "a new note"}, embed=True)
    example.ok("pull")
    assert example.json("memory_search", "new note")["warnings"] == attempts == []


@pytest.mark.models
def test_a_search_never_fetches_a_model(example):
    reply = example.json("memory_search", "why PostgreSQL", QMD_MODEL_DIR=str(example.base / "none"))
    assert "keywords alone" in reply["warnings"][0]
    assert "PostgreSQL" in reply["results"][0]["snippet"]
    assert not (example.base / "none").exists()


@pytest.mark.models
def test_a_missing_model_folder_is_a_plain_error(box):
    box.index({"a.md": "one"})
    assert "does not exist" in box.fails("embed", QMD_EMBED_MODEL="./no/such/folder")


@pytest.mark.models
def test_another_embedder_is_announced_and_kept_apart(example):
    other = {"QMD_EMBED_MODEL": OTHER_EMBEDDER}
    assert "no vectors" in example.ok("vsearch", "database choice", **other).err
    assert "the embedding model is now" in example.ok("embed", **other).err
    assert "database" in example.json("vsearch", "database choice", **other)[0]["file"]
    assert not example.ok("vsearch", "database choice").err


@pytest.mark.models
def test_another_reranker_gives_its_own_scores(example):
    example.ok("pull", QMD_RERANK_MODEL=OTHER_RERANKER)
    argv = "query", "why did we drop Redis?", "--explain"
    scores = [
        example.json(*argv, **chosen)[0]["explain"]["rerankScore"]
        for chosen in ({}, {"QMD_RERANK_MODEL": OTHER_RERANKER})
    ]
    assert 0 != scores[0] != scores[1] != 0
    assert f"⚠ calibration: the scale of {OTHER_RERANKER}" in example.ok("doctor", QMD_RERANK_MODEL=OTHER_RERANKER).out


@pytest.mark.models
def test_a_local_model_whose_export_disagrees_runs_on_sentence_transformers(example, models):
    """One huge row flattens the rest of an int8 embedding table. The model is also of another width."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    example.ok("pull", QMD_EMBED_MODEL=OTHER_EMBEDDER)
    home = models.host.home(models.embedder.spec._replace(source=OTHER_EMBEDDER))
    model = SentenceTransformer(str(home / read_manifest(home)["weights"]), device="cpu")
    model[0].auto_model.get_input_embeddings().weight.data[5] = 1e4
    model.append(Dense(384, 256, bias=False, activation_function=None))
    model.save(str(example.base / "local"))
    shutil.copytree(models.host.home(models.reranker.spec), example.base / "models" / models.reranker.spec.id)
    chosen = {"QMD_EMBED_MODEL": str(example.base / "local"), "QMD_MODEL_DIR": str(example.base / "models")}
    assert "will run on sentence-transformers" in example.ok("embed", **chosen).err
    assert (
        json.loads(next((example.base / "models").glob(f"local-*/{MANIFEST}")).read_text())["runtime"]
        == "sentence-transformers"
    )
    assert "2026-12-21" in example.json("vsearch", "train ticket to Hangzhou", **chosen)[0]["file"]


def test_threads_follow_the_tightest_quota(tmp_path):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/cpu.max").write_text("150000 100000")
    (tmp_path / "job/step/cpu.max").write_text("max 100000")
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    assert cpu_quota(tmp_path, tmp_path / "cgroup") == 1.5
