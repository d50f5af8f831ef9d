"""A failure of the machine is said, and costs no vector and no note."""

import errno
import os
import random
import resource
import shutil
import sys
from inspect import CO_GENERATOR

import pytest

from indexer.errors import QmdError
from indexer.store import lance, snapshots
from indexer.store.vectors import VectorTable
from tests.helpers import REPOSITORY, catalog_rows, fresh_build

pytestmark = pytest.mark.models

NOTES = {"MEMORY.md": "The anchor note.", "memory/2026-03-05.md": "- The kiln was fired.\n- The glaze ran.\n"}
FAULTS = int(os.environ.get("QMD_TEST_FAULTS", "25"))
CLOSING = ("close", "__exit__", "wait_merging_threads")  # the last is how Tantivy's writer is closed
STORAGE = tuple(str(REPOSITORY / folder) for folder in ("indexer/s", "indexer/writers", "qmd/index"))


def stored_keys(box):
    (table,) = box.catalog.with_suffix(".lance").glob("*.lance")
    return set(VectorTable(table.parent, table.stem).keys().tolist())


@pytest.fixture
def embedded(box):
    box.index(NOTES, embed=True)
    return box


class Saboteur:
    """Counts the calls that the storage code makes to anything, and fails the chosen one."""

    def __init__(self, step=None, error=None):
        self.steps, self._step, self._error = 0, step, error

    def __call__(self, frame, event, builtin):
        caller = frame if event == "c_call" else frame.f_back
        if event not in ("call", "c_call") or not caller.f_code.co_filename.startswith(STORAGE):
            return
        # No machine fails to let go of a file, or to resume a generator.
        name = builtin.__name__ if event == "c_call" else frame.f_code.co_name
        if name in CLOSING or (event == "call" and frame.f_code.co_flags & CO_GENERATOR):
            return
        self.steps += 1
        if self.steps == self._step:
            raise self._error

    def run(self, box, argv):
        sys.setprofile(self)
        try:
            return box.call(*argv)
        finally:
            sys.setprofile(None)


@pytest.mark.parametrize("argv", [["update"], ["embed"], ["memory_search", "kiln", "--no-rerank"]], ids=lambda a: a[0])
def test_an_error_at_any_step_loses_nothing(embedded, argv):
    chance = random.Random(argv[0])

    def attempt(saboteur):
        embedded.write("memory/new.md", f"- Batch {chance.random()} is drying.\n")
        if argv == ["embed"]:
            embedded.ok("update")
        notes = embedded.snapshot()
        saboteur.run(embedded, argv)
        assert embedded.snapshot() == notes
        return saboteur.steps

    keys = stored_keys(embedded)
    attempt(Saboteur())
    steps = attempt(Saboteur())
    for step in chance.sample(range(1, steps + 1), min(FAULTS, steps)):
        error = chance.choice([MemoryError(), *(OSError(n, os.strerror(n)) for n in (errno.EMFILE, errno.EIO))])
        attempt(Saboteur(step, error))
        assert stored_keys(embedded) >= keys, (step, error)
        assert embedded.files("glaze") == ["memory/2026-03-05.md"], (step, error)
    embedded.index({}, embed=True)
    assert catalog_rows(embedded.catalog) == catalog_rows(fresh_build(embedded))
    assert embedded.json("status")["needsEmbedding"] == 0


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (MemoryError(), "out of memory"),
        (ImportError("cannot map a library"), "cannot map a library"),
        (PermissionError(errno.EACCES, "Permission denied"), "Permission denied"),
        (RuntimeError("lance error: Too many open files (os error 24)"), "Too many open files"),
        (RuntimeError("rust future panicked"), "rust future panicked"),
    ],
)
def test_an_engine_that_cannot_run_proves_no_damage(embedded, monkeypatch, error, cause):
    def fail():
        raise error

    keys = stored_keys(embedded)
    embedded.write("memory/new.md", "- A new line.\n")
    with monkeypatch.context() as patch:
        patch.setattr(lance, "import_lancedb", fail)
        assert embedded.json("memory_search", "kiln")["warnings"] == []  # the copy answers
        next(embedded.catalog.parent.glob("*.lance/*.copy")).unlink()
        monkeypatch.setattr(snapshots, "_snapshots", {})
        assert cause in embedded.ok("memory_search", "kiln", "--json").out
        assert cause in embedded.fails("embed")
        assert cause in embedded.fails("cleanup")
    assert stored_keys(embedded) > keys
    assert "already have embeddings" in embedded.ok("embed").out


def test_too_few_descriptors(embedded):
    keys = stored_keys(embedded)
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)), "QMD_DAEMON": "0"}
    result = embedded.run("embed", **limited)
    assert "damaged" not in result.err
    assert result.status == 0 or "Too many open files" in result.err
    assert stored_keys(embedded) == keys


def test_a_search_leaves_damaged_vectors_to_embed(embedded):
    files = list(embedded.catalog.parent.glob("*.lance/*/data/*"))
    files[0].write_bytes(b"garbage")
    embedded.write("memory/new.md", "- A new line.\n")
    assert "run `qmd embed`" in embedded.json("memory_search", "kiln")["warnings"][0]
    assert all(file.exists() for file in files)
    with pytest.raises(QmdError, match="damaged"):
        stored_keys(embedded)


@pytest.mark.parametrize("is_left_empty", [False, True])
@pytest.mark.parametrize("meanwhile", [[["memory_search", "kiln", "--no-rerank"]], [["update"], ["embed"]]])
def test_the_vectors_of_a_folder_that_is_away_are_there_when_it_returns(embedded, meanwhile, is_left_empty):
    folder = embedded.root / "memory"
    away = folder.rename(embedded.base / "away")
    if is_left_empty:
        folder.mkdir()
    for argv in meanwhile:
        assert "fired" not in embedded.ok(*argv).out
    away.replace(folder)
    embedded.ok("update")
    assert "already have embeddings" in embedded.ok("embed").out


def test_cleanup_erases_the_vectors_of_a_folder_that_is_gone(embedded):
    shutil.rmtree(embedded.root / "memory")
    embedded.index({}, embed=True)
    assert len(stored_keys(embedded)) == 3
    embedded.ok("cleanup")
    assert len(stored_keys(embedded)) == 1


def test_a_rebuild_while_a_collection_is_away_keeps_its_vectors(box):
    box.configure("collections:\n  mem: {path: '{root}/memory'}\n")
    box.index(NOTES, embed=True)
    away = (box.root / "memory").rename(box.base / "away")
    box.fails("update", "--rebuild")
    box.ok("embed")
    away.rename(box.root / "memory")
    box.ok("update")
    assert "already have embeddings" in box.ok("embed").out
