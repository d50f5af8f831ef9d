"""Cutting notes in worker processes."""

import os
import signal
import sys
from contextlib import closing
from functools import partial

import pytest

from indexer.errors import QmdError
from indexer.monitor import Monitor
from indexer.sources.collection import Collection
from indexer.store.catalog import Catalog
from indexer.support import workers
from indexer.support.cores import memory_quota
from indexer.support.workers import Job, run_on_cores
from indexer.writers import batch, changes, transcripts, update
from tests.helpers import REPOSITORY, catalog_rows
from tests.transcript_lines import append, as_jsonl, claude

QUESTIONS = ("why did we drop Redis", "数据库 迁移", "deploy", "amber flange 7")


@pytest.fixture
def in_workers(monkeypatch):
    """Any two jobs start three workers."""
    monkeypatch.setattr(workers, "worker_count", lambda: 3)
    monkeypatch.setattr(workers, "_LEAST_BYTES", 1)
    monkeypatch.setattr(workers, "_PARCEL_BYTES", 1)


def results(jobs, monitor=None):
    return run_on_cores(jobs, monitor or Monitor(), in_a_worker=abs)


def test_results_come_in_order_from_other_processes_which_then_end(in_workers):
    labels, pids = zip(*results(Job(number, 1, os.getpid) for number in range(40)), strict=True)
    assert labels == tuple(range(40))
    assert len(set(pids) - {os.getpid()}) == 3
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_little_work_or_one_huge_job_stays_in_this_process(monkeypatch):
    monkeypatch.setattr(workers, "worker_count", lambda: 2)
    assert {pid for _, pid in results([Job(0, 1000, os.getpid)] * 50)} == {os.getpid()}
    by_size = dict(results(Job(size, size, os.getpid) for size in (10**6, 10**8, 10**5)))
    assert [pid == os.getpid() for pid in by_size.values()] == [False, True, False]


def test_only_a_bounded_amount_of_work_is_ahead_of_the_caller(in_workers):
    jobs = iter([Job(0, workers._MOST_BYTES_AHEAD // 2, os.getpid)] * 100)
    with closing(results(jobs)) as outcomes:
        next(outcomes)
        assert len(list(jobs)) == 97


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        (partial(int, "kiln"), ValueError, "kiln"),
        (partial(signal.raise_signal, signal.SIGKILL), QmdError, "worker process ended with status -9"),
    ],
)
def test_a_failure_in_a_worker_reaches_the_caller(in_workers, work, error, message):
    with pytest.raises(error, match=message):
        list(results([Job(0, 1, os.getpid), Job(1, 1, work), Job(2, 1, os.getpid)]))


def test_where_no_worker_can_start_the_work_is_done_here_with_a_notice(in_workers, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    notices = []
    assert list(results([Job(0, 1, os.getpid)] * 2, Monitor(notify=notices.append))) == [(0, os.getpid())] * 2
    assert "one core does all the work" in notices[0]


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "CST-8"])
def test_workers_build_the_same_index(box, monkeypatch, request, zone):
    notes = sorted((REPOSITORY / "suites/notes").rglob("*.md"))[::6]
    box.index({f"{number}/{note.name}": note.read_text(encoding="utf-8") for number, note in enumerate(notes)})
    box.write("private.md", "---\nprivate: true\n---\namber flange 7")
    box.write("zoned.md", "- 2026-03-05T23:30Z fired")
    (box.root / "binary.md").write_bytes(b"\0" * 50)
    file = append(box.base / "past/talk.jsonl", as_jsonl(*(claude("user", f"amber flange {n}") for n in range(20))))
    box.ok("collection", "add", file.parent, "--transcripts")

    def rebuilt():
        told = box.ok("update", "--rebuild", TZ=zone)
        return told.out, told.err, catalog_rows(box.catalog), [box.json("search", each, TZ=zone) for each in QUESTIONS]

    on_one_core = rebuilt()
    request.getfixturevalue("in_workers")
    monkeypatch.setattr(transcripts, "_CHARS_IN_A_PART", 300)
    monkeypatch.setattr(Collection, "read", None)  # which only a worker still has
    assert rebuilt() == on_one_core


def test_workers_append_to_notes_and_report_one_that_cannot_be_read(box, in_workers, monkeypatch):
    box.index({"a.md": "- kiln\n", "b.md": "- glaze\n"})
    box.write("a.md", "- kiln\n- 滤网\n")
    box.write("b.md", "- glaze\n- flange\n")
    box.write("c.md", "soon a link")
    survey = update.survey

    def survey_and_replace(*arguments, **options):
        found = survey(*arguments, **options)
        (box.root / "c.md").unlink()
        (box.root / "c.md").mkdir()
        return found

    monkeypatch.setattr(update, "survey", survey_and_replace)
    told = box.ok("update")
    assert ("2 updated" in told.out, "Skipped c.md: it is not a regular file" in told.err) == (True, True)
    assert (box.files("滤网"), box.files("flange"), box.files("kiln")) == (["a.md"], ["b.md"], ["a.md"])


def test_the_newest_notes_are_committed_first_and_ids_follow_the_paths(box, monkeypatch):
    for name, seconds in (("a.md", 2000), ("b.md", 1000), ("c.md", 3000)):
        box.write(name, "kiln")
        os.utime(box.root / name, (seconds, seconds))
    monkeypatch.setattr(batch, "_BATCH_CHARS", 1)
    monkeypatch.setattr(changes, "_BYTES_THAT_TAKE_A_WHILE", 1)
    added = []
    add = Catalog.add
    monkeypatch.setattr(Catalog, "add", lambda *given: added.append(given[1]) or add(*given))
    box.ok("collection", "add", box.root)
    assert [(each.path, each.id) for each in added] == [("c.md", 3), ("a.md", 1), ("b.md", 2)]


def test_progress_counts_bytes_and_moves_within_a_transcript(box, monkeypatch):
    monkeypatch.setattr(transcripts, "_CHARS_IN_A_PART", 1)
    file = append(box.base / "past/talk.jsonl", as_jsonl(*(claude("user", f"amber flange {n}") for n in range(9))))
    seen = []
    original = changes.ChangeReader.changes

    def watched(reader, *arguments):
        return original(reader._replace(monitor=Monitor(progress=lambda *each: seen.append(each))), *arguments)

    monkeypatch.setattr(changes.ChangeReader, "changes", watched)
    box.ok("collection", "add", file.parent, "--transcripts")
    done, totals = zip(*seen, strict=True)
    assert (len(set(done)), sorted(done), {done[-1]}) == (10, list(done), set(totals))
    assert done[-2] == done[-1] > file.stat().st_size


def test_a_container_with_little_memory_gets_few_workers(tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text("0::/pod/app\n")
    (tmp_path / "pod/app").mkdir(parents=True)
    (tmp_path / "pod/app/memory.max").write_text("max\n")
    (tmp_path / "pod/memory.max").write_text(f"{1024**3}\n")
    monkeypatch.setattr(workers, "core_count", lambda: 16)
    monkeypatch.setattr(workers, "memory_quota", partial(memory_quota, tmp_path, tmp_path / "cgroup"))
    assert workers.worker_count.__wrapped__() == 2
