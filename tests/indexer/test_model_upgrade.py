"""A model that an earlier release exported does not run. It is exported again, and its vectors are kept."""

import json
import shutil
from pathlib import Path

import pytest

from indexer.errors import CancelledError, QmdError
from indexer.models.backends import Models
from indexer.models.local import child
from indexer.models.local.manifest import MANIFEST, has_another_form
from indexer.models.spec import Host
from indexer.monitor import Monitor

pytestmark = pytest.mark.models

QUESTION = "When is the kiln fired?"


@pytest.fixture
def current(variables):
    return Models(Host(Path(variables["QMD_MODEL_DIR"])))


@pytest.fixture
def earlier(box, current):
    """Models whose embedder has the first form, which had no number."""
    models = Models(Host(box.base / "models"))
    home = Path(shutil.copytree(current.embedder.location, models.embedder.location))
    Path(models.reranker.location).symlink_to(current.reranker.location)
    manifest = json.loads((home / MANIFEST).read_text())
    del manifest["form"], manifest["checksums"]
    (home / MANIFEST).write_text(json.dumps(manifest))
    yield models
    shutil.rmtree(models.host.folder)


def test_a_search_says_what_to_run_and_embed_exports_it_offline(box, earlier):
    chosen = {"QMD_MODEL_DIR": str(earlier.host.folder), "HF_HUB_OFFLINE": "1"}
    box.index({"a.md": "The kiln is fired on Fridays."}, embed=True)
    reply = box.json("memory_search", QUESTION, **chosen)
    assert reply["results"][0]["path"] == "a.md"
    assert reply["warnings"][0].endswith("was exported by another version of qmd; run `qmd pull`")
    assert "Next: `qmd pull`" in box.ok("doctor", **chosen).out
    export = box.ok("embed", **chosen)
    assert "preparing" in export.err
    assert "already have embeddings" in export.out
    assert box.json("memory_search", QUESTION, **chosen)["warnings"] == []
    assert {path.suffix for path in earlier.host.folder.iterdir()} == {"", ".lock"}
    assert not box.ok("pull", **chosen).err


@pytest.fixture
def quick_export(current, monkeypatch):
    def run(module, arguments, *_):
        if module.endswith("convert"):
            shutil.copytree(current.embedder.location, arguments[-1], dirs_exist_ok=True)

    monkeypatch.setattr(child, "run", run)


def test_a_model_that_is_in_use_can_be_prepared_again(earlier, quick_export):
    earlier.embedder.prepare(Monitor())
    running = earlier.embedder.load().result()
    before = running.embed_query(QUESTION).tolist()
    earlier.embedder.prepare(Monitor(), refresh=True)
    assert running.embed_query(QUESTION).tolist() == before


def test_a_failed_export_leaves_the_old_files(earlier, monkeypatch):
    def run(module, *_):
        if module.endswith("convert"):
            raise child.ChildError("MemoryError")

    monkeypatch.setattr(child, "run", run)
    with pytest.raises(QmdError, match=r"cannot prepare the model .*MemoryError"):
        earlier.embedder.prepare(Monitor())
    assert has_another_form(Path(earlier.embedder.location))


@pytest.mark.parametrize("stopped_at", ["old", "new"])
def test_an_export_that_stops_at_either_rename_resumes(earlier, quick_export, monkeypatch, stopped_at):
    rename = Path.rename

    def stop(source, target):
        if stopped_at in (source.name, target.name):
            raise CancelledError
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(CancelledError):
        patch.setattr(Path, "rename", stop)
        earlier.embedder.prepare(Monitor())
    assert not earlier.embedder.readiness()
    earlier.embedder.prepare(Monitor())
    assert earlier.embedder.load().result().embed_query(QUESTION).shape == (384,)
