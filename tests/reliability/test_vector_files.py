"""The files beside the table: a search needs nothing else, and nothing is lost with them."""

import os
import shutil

import numpy as np
import pytest

from indexer.errors import DamagedIndexError, QmdError
from indexer.store import block_file, lance, vectors
from indexer.store.catalog import Catalog, open_catalog
from indexer.store.entry_columns import entry_columns
from tests.helpers import bytes_under
from tests.quick_vectors import Vectors

pytestmark = pytest.mark.slow

NOTES = {"a.md": "- amber kiln\n- blue glaze\n", "b.md": "".join(f"- filler {number}\n" for number in range(40))}


@pytest.fixture
def index(box):
    box.index(NOTES)
    made = Vectors(box)
    made.embed()
    return made


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was called"))


def test_searches_and_their_new_vectors_need_no_lancedb(index, monkeypatch):
    index.embed({"a.md": "- amber kiln\n- green slip\n"})
    forbid(monkeypatch, lance, "import_lancedb")
    index.top_up({"c.md": "- red clay\n"})
    index.forget()
    assert index.best("red clay") + index.best("green slip") == ["red clay", "green slip"]
    assert index.snapshot().count == 43


def test_only_what_changed_is_read_again(index, monkeypatch):
    (before,) = index.snapshot().held
    index.search("amber")
    entry_keys = Catalog.entry_keys
    monkeypatch.setattr(Catalog, "entry_keys", lambda catalog, document: entry_keys(catalog, document))
    forbid(monkeypatch, lance, "blocks_of")
    assert index.embed({"c.md": "- red clay\n"}) == (1, 0, 0)
    index.top_up({"c.md": "- red clay\n- white slip\n"})
    assert index.best("red clay") + index.best("white slip") == ["red clay", "white slip"]
    assert index.snapshot().held[0] is before
    assert index.embed({"c.md": "- grey clay\n"}) == (1, 0, 0)
    assert index.embed() == (0, 0, 0)


@pytest.mark.parametrize("commits", [1, 4], ids=["logged", "too many to log"])
def test_the_entries_in_memory_follow_the_catalog(index, monkeypatch, commits):
    monkeypatch.setattr("indexer.store.commits._MOST_LOGGED_COMMITS", 3)
    for number in range(commits):
        index.box.index({"a.md": f"- #tag{number} revision\n", "c.md": "- new\n"})
    (index.box.root / "b.md").unlink()
    index.box.index({})
    with open_catalog(index.paths.catalog) as catalog:
        _, entries = entry_columns(catalog)
        assert list(zip(entries.ids, entries.keys, strict=True)) == [row[:2] for row in catalog.entry_keys()]
    assert entries.has_tags([f"tag{commits - 1}"]).tolist() == [True, False]


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[10] ^= 0xFF  # in a key, where no test of length would see it
    file.write_bytes(data)


SPOILERS = [os.unlink, flip_a_byte, lambda file: os.truncate(file, 100), lambda file: file.write_bytes(b"\xa5" * 99)]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_spoilt_copy_is_made_again_by_a_search(index, spoil, monkeypatch):
    expected = index.search("amber").best(50)
    spoil(index.file("copy"))
    index.forget()
    assert index.search("amber").best(50) == pytest.approx(expected, abs=1e-4)
    forbid(monkeypatch, lance, "import_lancedb")
    index.forget()
    assert index.search("amber").best(50) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("spoil", SPOILERS)
def test_spoilt_fresh_vectors_are_missed_and_embedded_again(index, spoil):
    index.top_up({"c.md": "- red clay\n"})
    spoil(index.file("fresh"))
    index.forget()
    assert index.search("red clay").missing == 1
    assert index.embed() == (1, 0, 0)
    assert index.best("red clay") == ["red clay"]


def test_a_stop_between_the_table_and_its_copy_hides_nothing(index, monkeypatch):
    index.search("amber")
    with monkeypatch.context() as patch, pytest.raises(pytest.fail.Exception):
        forbid(patch, block_file.BlockFile, "append")
        patch.setattr(vectors, "write_failure", lambda _, error: error)
        index.embed({"c.md": "- red clay\n"})
    assert index.best("red clay") == ["red clay"]
    assert index.embed() == (0, 0, 0)


def test_a_search_does_not_wait_for_a_writer_of_the_table(index, monkeypatch):
    (index.file("lance") / "data/half-written.lance").touch()
    forbid(monkeypatch, lance, "import_lancedb")
    with index.table.lock():
        assert index.best("amber kiln") == ["amber kiln"]


def test_fresh_vectors_enter_the_table_once(index):
    index.top_up({"c.md": "- red clay\n"})
    fresh = index.file("fresh").read_bytes()
    assert index.embed() == (0, 0, 0)
    assert not index.file("fresh").exists()
    index.file("fresh").write_bytes(fresh)  # as after a kill
    assert index.snapshot().count == len(index.table.keys()) == 43
    assert index.embed() == (0, 0, 0)
    assert len(index.table.keys()) == 43


def test_many_fresh_vectors_do_not_wait_for_embed(index):
    index.top_up({"c.md": "".join(f"- line {number}\n" for number in range(300))})
    assert not index.file("fresh").exists()
    assert len(index.table.keys()) == 342


def test_damage_that_leaves_no_trace_is_mended_once_a_check_has_met_it(index):
    (file,) = index.file("lance").glob("data/*")
    before = file.stat()
    file.write_bytes(b"\xa5" * 5000 + file.read_bytes()[5000:])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(DamagedIndexError):
        index.table.keys()  # as `doctor` does
    assert index.embed() == (42, 0, 0)
    assert "damaged" in index.notices[0]


def test_a_table_that_is_deleted_takes_its_files_with_it(index):
    index.top_up({"c.md": "- red clay\n"})
    shutil.rmtree(index.file("lance"))
    assert index.snapshot().count == 0
    assert index.embed() == (43, 0, 0)
    assert index.snapshot().count == 43


@pytest.mark.parametrize(
    ("vector", "cause"), [(np.ones(4), "4 dimensions"), (np.full(128, np.nan), "not a number"), (np.zeros(128), "zero")]
)
def test_a_search_stores_no_unusable_vector(index, monkeypatch, vector, cause):
    with monkeypatch.context() as patch, pytest.raises(QmdError, match=cause):
        patch.setattr(index.model, "embed_query", lambda _: vector.astype(np.float32))
        index.top_up({"c.md": "- red clay\n"})
    assert index.best("amber kiln") == ["amber kiln"]
    assert index.embed() == (1, 0, 0)


def test_a_table_can_be_emptied_and_filled_again(index):
    index.embed(dict.fromkeys(NOTES, ""))
    index.table.upkeep(erase=True)
    assert index.snapshot().count == 0
    index.top_up({"c.md": "- red clay\n"})
    assert index.best("red clay") == ["red clay"]


@pytest.mark.models
def test_cleanup_erases_a_deleted_vector_from_every_file(box):
    box.index({**NOTES, "old.md": "an old secret"}, embed=True)
    box.write("new.md", "a new secret")
    box.ok("memory_search", "secret", "--no-rerank")
    folder = box.catalog.with_suffix(".lance")
    (table,) = folder.glob("*.lance")
    for suffix in (".lance", ".copy", ".fresh"):
        file = table.with_suffix(suffix)
        (shutil.copytree if file.is_dir() else shutil.copy)(file, folder / f"other{suffix}")
    stored = vectors.VectorTable(folder, table.stem)
    before = {vector.tobytes() for block in stored.blocks() for vector in block.vectors}
    for name in ("old.md", "new.md"):
        (box.root / name).unlink()
    assert all(vector in bytes_under(folder) for vector in before)
    box.ok("cleanup")
    left = bytes_under(folder)
    assert (len(before), sum(vector in left for vector in before)) == (44, 42)
    assert sorted(file.name for file in folder.iterdir()) == [f"{table.stem}.copy", table.name]
