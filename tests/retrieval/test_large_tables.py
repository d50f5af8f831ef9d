"""LanceDB's index, on a few thousand vectors that count as too many to hold."""

import random
import shutil
from datetime import date

import pytest

from indexer.errors import DamagedIndexError
from indexer.store import lance, vector_index, vectors
from indexer.store.catalog import Filters, document_of, open_catalog
from indexer.store.snapshots import LargeTable
from retrieval.candidates import vectors as dense
from retrieval.candidates.subset import Subset
from tests.helpers import Sandbox
from tests.quick_vectors import DIMENSIONS, Vectors

pytestmark = pytest.mark.slow

QUESTIONS = [f"w{number} w{number + 50} w{number + 100}" for number in range(5)]
MOST_HELD_ROWS = 1000


def notes(days, month=3):
    chance = random.Random(month)

    def line(number):
        words = " ".join(f"w{chance.randrange(200)}" for _ in range(6))
        return f"- {words}{' #fifth' * (number % 5 == 0)}{' #rare' * (number == 0)}\n"

    return {f"memory/2026-{month:02}-{day:02}.md": "".join(map(line, range(150))) for day in range(1, days + 1)}


def make_large(monkeypatch):
    monkeypatch.setattr(vectors, "MOST_HELD_BYTES", MOST_HELD_ROWS * DIMENSIONS * 4)
    monkeypatch.setattr(dense, "_FEW_ENTRIES", 200)
    monkeypatch.setattr(dense, "_FIRST_LOOK", 256)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("large"))
    box.index(notes(28))
    index = Vectors(box)
    index.embed()
    return index


@pytest.fixture
def index(original, box, monkeypatch):
    """A table that grew large before it had an index, as in an earlier release."""
    shutil.copytree(original.box.root, box.root, dirs_exist_ok=True)
    make_large(monkeypatch)
    made = Vectors(box)
    assert made.embed() == (0, 0, 0)
    assert isinstance(made.snapshot().stored, LargeTable)
    return made


def opened(index):
    return index.table.connect().open_table(index.table.space)


def is_indexed(index):
    return vector_index.exists(opened(index)) and not index.file("copy").exists()


MARCH_3 = date(2026, 3, 3).toordinal()
CASES = {
    "everything": ({}, {}),
    "half of the days": ({"filters": Filters(since=date(2026, 3, 15))}, {}),
    "a common tag": ({"filters": Filters(tags=("fifth",))}, {}),
    "barred": ({"barred": set(range(1, 15))}, {}),
    "outside": ({}, {"without_documents": set(range(8, 29))}),
    "narrow: a rare tag": ({"filters": Filters(tags=("fifth", "rare"))}, {}),
    "narrow: a document": ({"filters": Filters(documents=(5,))}, {}),
    "narrow: a day": ({}, {"days": [(MARCH_3, MARCH_3)]}),
    "narrow: nothing": ({"filters": Filters(collections=("other",))}, {}),
}


def test_the_index_finds_what_an_exact_search_finds_within_any_filter(original, request, monkeypatch):
    def tops(index):
        return {
            name: [index.search(question, **scope).best(20, Subset(**limits)) for question in QUESTIONS]
            for name, (scope, limits) in CASES.items()
        }

    exact = tops(original)
    held = original.search(QUESTIONS[0])
    index = request.getfixturevalue("index")
    assert is_indexed(index)
    monkeypatch.setattr(lance, "blocks_of", lambda _: pytest.fail("a search read the whole table"))
    for name, found in tops(index).items():
        shared = sum(len(ours.keys() & theirs.keys()) for ours, theirs in zip(found, exact[name], strict=True))
        assert list(map(len, found)) == list(map(len, exact[name])) == [20 * ("nothing" not in name)] * 5
        assert shared >= (1 if "narrow" in name else 0.95) * sum(map(len, found)), name
    search = index.search(QUESTIONS[0])
    neighbours = [entry_id + 1 for entry_id in exact["everything"][0]]
    assert search.inspect(neighbours) == pytest.approx(held.inspect(neighbours), rel=0.1, abs=0.1)
    assert search.closest == pytest.approx(held.closest, abs=1e-5)


def test_a_line_that_is_repeated_crowds_out_no_other(index):
    index.embed({"memory/2026-04-01.md": "- w1 w2 w3\n" * 500})
    search = index.search("w1 w2 w3")
    with open_catalog(index.paths.catalog) as catalog:
        (shape,) = {each.shape for each in catalog.entries(search.best(500)).values()}
    others = search.best(20, Subset(without_shapes=[shape]))
    assert len(others) == 20
    assert others == search.best(20, Subset(without_documents=[29]))
    assert 29 not in map(document_of, others)


def test_new_vectors_are_found_before_they_are_indexed(index, monkeypatch):
    index.embed({"new.md": "- amber kiln\n"})
    assert vector_index.unindexed_rows(opened(index)) == 1
    assert index.best("amber kiln") == ["amber kiln"]
    monkeypatch.setattr(LargeTable, "__init__", lambda *_: pytest.fail("a fresh vector cost a reading of all keys"))
    index.top_up({"new.md": "- amber kiln\n- blue glaze\n"})
    assert index.best("blue glaze") == ["blue glaze"]
    index.box.index({"newer.md": "- red clay\n"})
    assert index.search("red clay").missing == 1


def test_the_index_follows_a_table_that_grows_and_shrinks(index, monkeypatch):
    monkeypatch.setattr(vectors, "_MOST_UNINDEXED_ROWS", 100)
    index.embed(notes(1, month=4))
    assert (vector_index.unindexed_rows(opened(index)), vector_index.training_of(opened(index)).rows) == (0, 4200)
    for month, days in ((5, 28), (3, 10), (3, 1)):
        if month == 3:
            shutil.rmtree(index.box.root / "memory")
        index.embed({**notes(days, month), "new.md": f"- amber kiln{days}\n"})
        assert index.best(f"amber kiln{days}") == [f"amber kiln{days}"]
        rows = len(index.table.keys())
        assert is_indexed(index) == (rows > MOST_HELD_ROWS) != index.file("copy").exists()
        assert rows <= MOST_HELD_ROWS or vector_index.training_of(opened(index)).suits(rows)
    assert rows == 151


def test_a_search_outlives_the_version_that_it_began_on(index):
    ids = list(index.search(QUESTIONS[1]).best(20, Subset(without_documents=[1])))
    expected = index.search(QUESTIONS[0]).inspect(ids)
    search = index.search(QUESTIONS[0])
    (index.box.root / "memory/2026-03-01.md").unlink()
    index.embed()
    index.table.upkeep(erase=True)
    assert search.inspect(ids) == pytest.approx(expected, abs=1e-4)
    assert len(search.best(20, Subset(without_documents=range(1, 15)))) == 20


def test_a_table_that_fails_during_a_search_is_reported(index):
    failures = []
    search = index.search(QUESTIONS[0], on_failure=failures.append)
    for file in index.file("lance").glob("data/*"):
        file.write_bytes(b"garbage")
    assert search.best(20, Subset(days=[(MARCH_3, MARCH_3)])) == {}
    assert [type(failure) for failure in failures] == [DamagedIndexError]


def test_a_damaged_index_costs_no_vector(index):
    for file in index.file("lance").glob("_indices/*/*"):
        file.write_bytes(b"garbage")
    with pytest.raises(DamagedIndexError):
        index.table.keys()
    assert index.embed() == (0, 0, 0)
    assert index.notices == ["the index of the vectors is damaged; building it again"]
    assert is_indexed(index)
    assert len(index.best(QUESTIONS[0], 20)) == 20
