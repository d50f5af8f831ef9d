"""Kills, a full disk and damage. `make crash-test` runs 200 kills."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.peaks import family_of
from indexer.store.catalog import Catalog
from indexer.store.lexical_folder import open_to_read
from indexer.store.vectors import VectorTable
from tests.end_to_end.processes import wait_until
from tests.helpers import catalog_rows, fresh_build

pytestmark = pytest.mark.models

KILLS = int(os.environ.get("QMD_TEST_KILLS", "9"))


def vectors(catalog):
    (table,) = catalog.with_suffix(".lance").glob("*.lance")
    blocks = VectorTable(table.parent, table.stem).blocks()
    return sorted((int(key), vector.tobytes()) for keys, rows in blocks for key, vector in zip(keys, rows, strict=True))


def churn(box, chance):
    box.write("MEMORY.md", "The anchor note never changes.")
    for number in chance.sample(range(12), 5):
        path = f"memory/2026-03-{number + 1:02}.md"
        if chance.random() < 0.2:
            (box.root / path).unlink(missing_ok=True)
        else:
            box.write(path, "".join(f"- 记录 {chance.random()}\n" for _ in range(5)))


def assert_recovers(box, notes):
    assert box.snapshot() == notes
    assert box.files("anchor") == ["MEMORY.md"]
    assert "anchor" in box.recalled("anchor note", "--no-rerank")
    box.index({}, embed=True)
    fresh = fresh_build(box, embed=True)
    assert catalog_rows(box.catalog) == catalog_rows(fresh)
    assert vectors(box.catalog) == vectors(fresh)
    assert "✗" not in box.ok("doctor").out
    shutil.rmtree(fresh.parent)


@pytest.mark.parametrize("victim", ["update", "embed", "resident"])
def test_kills_at_random_moments(box, victim):
    chance, landed = random.Random(victim), 0
    command, variables = "update" if victim == "update" else "embed", {"QMD_DAEMON": str(int(victim == "resident"))}

    def start():
        churn(box, chance)
        if victim == "resident":
            box.run("query", "load the models")
            box.write("memory/warm.md", f"- 记录 {chance.random()}\n")
            box.ok("update")
            box.run("embed")  # which loads LanceDB, or the run that is timed would be far longer than the others
        if command == "embed":
            box.write("memory/fresh.md", f"- 记录 {chance.random()}\n")
            box.ok("memory_search", "anchor", "--no-rerank")  # which leaves fresh vectors for `embed` to move
            churn(box, chance)
            box.ok("update")
        return box.snapshot(), time.monotonic(), box.start(command, **variables)

    box.index({"MEMORY.md": "first"}, embed=True)
    _, started, process = start()
    process.communicate()
    duration = time.monotonic() - started
    while landed < -(-KILLS // 3):
        resident = box.run("daemon", "start", "--json").json["pid"] if victim == "resident" else None
        notes, _, process = start()
        # Most of a cold run is loading, so half of the kills aim at its end, where it writes.
        time.sleep(duration * chance.uniform(chance.choice([0, 0.75]), 1))
        if process.poll() is None:
            os.kill(resident or process.pid, signal.SIGKILL)
            landed += 1
        process.communicate()
        assert process.returncode == 0 or not resident
        assert_recovers(box, notes)


_WITH_WORKERS_AND_SMALL_BATCHES = """
from indexer.support import workers
from indexer.writers import batch
from qmd import launcher

workers.worker_count = lambda: 2
workers._LEAST_BYTES = workers._PARCEL_BYTES = 5000
batch._BATCH_CHARS = 50_000
launcher.main()
"""


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="the workers are found through /proc")
def test_kills_of_an_update_or_of_its_workers(box):
    chance, landed = random.Random(0), 0
    box.index({"MEMORY.md": "The anchor note never changes."})

    def start():
        for number in range(60):
            box.write(f"memory/{number}.md", "".join(f"- 记录 {chance.random()}\n" for _ in range(50)))
        command = [sys.executable, "-P", "-c", _WITH_WORKERS_AND_SMALL_BATCHES, "update"]
        process = subprocess.Popen(command, cwd=box.root, env=box.env | {"QMD_DAEMON": "0"}, stderr=subprocess.PIPE)
        while len(family := family_of(process.pid)) < 3 and process.poll() is None:
            time.sleep(0.01)
        return process, family, time.monotonic()

    process, _, started = start()
    process.communicate()
    duration = time.monotonic() - started
    while landed < max(KILLS // 8, 2):
        process, family, _ = start()
        time.sleep(duration * chance.random())
        with suppress(ProcessLookupError, IndexError):
            os.kill(family[landed % 2], signal.SIGKILL)
        said = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL) or b"a worker process ended" in said
        landed += bool(process.returncode)
        wait_until(lambda family=family: not any(map(is_running, family)))
        assert box.files("anchor") == ["MEMORY.md"]
        box.ok("update")
        assert catalog_rows(box.catalog) == catalog_rows(fresh_build(box))
        assert "✗" not in box.ok("doctor").out


def test_a_stop_between_the_two_commits(box, monkeypatch):
    box.index({"MEMORY.md": "The anchor note.", "a.md": "- first\n- second\n", "gone.md": "soon deleted"}, embed=True)
    box.write("a.md", "- inserted\n- first\n- second\n")
    box.write("new.md", "brand new")
    (box.root / "gone.md").unlink()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Catalog, "add", lambda *_: signal.default_int_handler(0, None))
        box.call("update")
    assert open_to_read(box.catalog.with_suffix(".tantivy")).searcher().doc_freq("body", "insert") == 1
    assert box.files("inserted") == box.files("brand") == []
    assert "stopped half-way" in box.ok("doctor").out
    assert_recovers(box, box.snapshot())


def test_a_stop_inside_the_keyword_commit(box):
    """It has written its files, but not the list that names them. The next commit chooses the same names."""
    box.index({"MEMORY.md": "The anchor note.", "a.md": "- first\n"}, embed=True)
    before = shutil.copytree(box.catalog.parent, box.base / "before", ignore=shutil.ignore_patterns(".managed.json"))
    box.index({"a.md": "- second\n"})
    assert list(box.catalog.with_suffix(".tantivy").glob("*.del"))
    shutil.copytree(before, box.catalog.parent, dirs_exist_ok=True)
    box.ok("update")
    assert box.files("second") == ["a.md"]
    assert_recovers(box, box.snapshot())


@pytest.fixture
def small_disk(box):
    folder = box.base / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk here; the test with a file size limit still runs")
    box.env |= {"INDEX_PATH": str(folder / "index.sqlite"), "QMD_DAEMON": "0"}
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("spare", [0, 40_000, 90_000])
def test_a_full_disk(box, small_disk, spare):
    chance = random.Random(spare)
    churn(box, chance)
    box.index({}, embed=True)
    churn(box, chance)
    box.write("big.md", "".join(f"- line {number}\n" for number in range(150)))
    notes = box.snapshot()
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - spare))
    results = [box.run(command) for command in ("update", "embed")]
    assert any(result.status == 1 and "space" in result.err for result in results)
    assert "MEMORY.md" in box.run("search", "anchor").out
    assert "anchor" in box.run("memory_search", "anchor note").out
    (small_disk / "filler").unlink()
    assert_recovers(box, notes)


def test_writes_that_fail_half_way(box):
    churn(box, random.Random(0))
    box.index({}, embed=True)
    box.write("big.md", "".join(f"- line {number} {'padding ' * 50}\n" for number in range(100)))
    notes = box.snapshot()
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (36_000, 36_000)), "QMD_DAEMON": "0"}
    assert (
        box.run("update", **limited).status
        == box.run("memory", "save", "more", "--to", "big.md", **limited).status
        == 1
    )
    assert_recovers(box, notes)


def overwrite(pattern, start=0):
    def damage(folder):
        for file in folder.glob(pattern):
            data = file.read_bytes()
            file.write_bytes(data[:start] + b"\xa5" * (len(data) - start))

    return damage


def delete(pattern):
    def damage(folder):
        for path in list(folder.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return damage


def flip_a_byte(folder):
    file = next(folder.glob("*.tantivy/*.idx"))
    data = bytearray(file.read_bytes())
    data[20] ^= 0xFF
    file.write_bytes(data)


DAMAGE = {
    "catalog deleted": delete("index.sqlite*"),
    "catalog overwritten": overwrite("index.sqlite"),
    "catalog's later pages overwritten": overwrite("index.sqlite", 16_384),
    "keyword index deleted": delete("*.tantivy"),
    "segment deleted": delete("*.tantivy/*.term"),
    "segment list overwritten": overwrite("*.tantivy/meta.json"),
    "segment byte flipped": flip_a_byte,
    "vectors deleted": delete("*.lance"),
    "vector data deleted": delete("*.lance/*/data/*"),
    "vector data overwritten": overwrite("*.lance/*/data/*"),
    "vector manifests overwritten": overwrite("*.lance/*/_versions/*"),
}


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("update_first", [True, False])
def test_damage_is_noticed_and_rebuilt(box, name, update_first):
    churn(box, random.Random(0))
    box.index({}, embed=True)
    time.sleep(0.02)
    DAMAGE[name](box.catalog.parent)
    report = box.call("doctor").out
    assert "✗" in report or "catalog: missing" in report
    assert "Next: `qmd" in report
    if update_first:
        box.index({}, embed=True)
        assert box.call("doctor").status == 0
    assert_recovers(box, box.snapshot())
