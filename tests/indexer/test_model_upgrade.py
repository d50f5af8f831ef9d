"""A model that an earlier release prepared: it runs as it is, and is upgraded where that is possible."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from indexer.errors import CancelledError
from indexer.models.backends import Models
from indexer.models.local import child
from indexer.models.spec import FORM, MANIFEST, VOCABULARY_FOLDER, Host
from indexer.monitor import Monitor
from indexer.support.locks import file_lock

pytestmark = pytest.mark.models

TEXTS = ["The kiln is fired on Fridays.", "釉料里要多加石英。"]


class Earlier:
    """A folder of models whose embedder has neither a `form` nor a vocabulary."""

    def __init__(self, current, folder):
        self.current = current.embedder
        self.host = Host(folder)
        self.embedder = Models(self.host).embedder
        self.home = Path(self.embedder.location)
        self.notices = []
        shutil.copytree(self.current.location, self.home, ignore=shutil.ignore_patterns(VOCABULARY_FOLDER))
        self.host.home(current.reranker.spec).symlink_to(current.reranker.location)
        manifest = json.loads((self.home / MANIFEST).read_text())
        del manifest["form"]
        for key in ("files", "checksums"):
            manifest[key] = {name: value for name, value in manifest[key].items() if (self.home / name).exists()}
        (self.home / MANIFEST).write_text(json.dumps(manifest))

    @property
    def manifest(self):
        return self.host.manifest(self.embedder.spec)

    def move_weights(self, weights):
        (self.home / MANIFEST).write_text(json.dumps(self.manifest | {"weights": str(weights)}))

    def prepare(self):
        self.embedder.prepare(Monitor(notify=self.notices.append))

    def export_at_once(self, _, arguments, *__):
        shutil.copytree(self.current.location, arguments[-1], dirs_exist_ok=True)


@pytest.fixture
def earlier(box, variables):
    folder = box.base / "models"
    yield Earlier(Models(Host(Path(variables["QMD_MODEL_DIR"]))), folder)
    shutil.rmtree(folder)


def test_embed_upgrades_it_offline_while_it_is_in_use(box, earlier):
    running = earlier.embedder.load().result()
    before = running.embed_documents(TEXTS)
    chosen = {"QMD_MODEL_DIR": str(earlier.host.folder), "HF_HUB_OFFLINE": "1"}
    box.index({"a.md": TEXTS[0]}, embed=True)
    assert box.json("memory_search", "When is the kiln fired?", **chosen)["warnings"] == []
    assert "form" not in earlier.manifest
    upgrade = box.ok("embed", **chosen)
    assert "upgrading" in upgrade.err
    assert "already have embeddings" in upgrade.out
    assert earlier.manifest["form"] == FORM
    assert (earlier.home / VOCABULARY_FOLDER).is_dir()
    assert np.array_equal(running.embed_documents(TEXTS), before)
    assert earlier.embedder.load().result() is not running
    assert {path.suffix for path in earlier.host.folder.iterdir()} == {"", ".lock"}
    assert not box.ok("pull", **chosen).err


def test_without_its_weights_it_stays_as_it_is(box, earlier):
    earlier.move_weights(box.base / "gone")
    earlier.prepare()
    assert ("form" in earlier.manifest, earlier.notices) == (False, [])


def test_nobody_waits_for_an_upgrade(earlier):
    with file_lock(earlier.home.with_suffix(".lock")):
        earlier.prepare()
    assert ("form" in earlier.manifest, earlier.notices) == (False, [])


def test_damaged_weights_do_not_replace_it_and_are_tried_once(box, earlier):
    weights = box.base / "weights"
    weights.mkdir()
    (weights / ("0" * 64)).write_text("This has another hash.")
    earlier.move_weights(weights)
    earlier.prepare()
    earlier.prepare()
    _, failure = earlier.notices
    assert "is damaged); `qmd pull --refresh` tries again" in failure
    assert "form" not in earlier.manifest


def test_an_export_that_would_run_on_sentence_transformers_does_not_replace_it(earlier, monkeypatch):
    def export_badly(_, arguments, *__):
        manifest = {"runtime": "sentence-transformers", "reason": "MemoryError"}
        Path(arguments[-1], MANIFEST).write_text(json.dumps(manifest))

    monkeypatch.setattr(child, "run", export_badly)
    earlier.prepare()
    assert "keeps its slower form (MemoryError)" in earlier.notices[-1]
    assert earlier.manifest["runtime"] == "onnx"


@pytest.mark.parametrize("stopped_at", [".aside", ""])
def test_an_upgrade_that_stops_at_either_rename_loses_nothing_and_resumes(earlier, monkeypatch, stopped_at):
    rename = Path.rename

    def stop(source, target):
        if target.suffix == stopped_at:
            raise CancelledError
        return rename(source, target)

    monkeypatch.setattr(child, "run", earlier.export_at_once)
    monkeypatch.setattr(Path, "rename", stop)
    with pytest.raises(CancelledError):
        earlier.prepare()
    assert "form" not in earlier.manifest
    assert earlier.embedder.load().result().embed_documents(TEXTS).shape == (2, 384)
    monkeypatch.setattr(Path, "rename", rename)
    earlier.prepare()
    assert (earlier.embedder.location, earlier.manifest["form"]) == (str(earlier.home), FORM)
    assert not earlier.host.aside(earlier.embedder.spec).exists()
