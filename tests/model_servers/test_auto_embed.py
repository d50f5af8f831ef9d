"""Embedding in the background. This process plays the resident one, and a mock server lets a test hold a job up."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from indexer.models.local import prepare
from indexer.store.paths import IndexPaths
from qmd.config.environment import Environment
from qmd.index.background import auto_embed, failures, jobs
from qmd.index.opened import Index
from qmd.mcp_server.searches import SearchCall
from tests.end_to_end.processes import wait_until
from tests.helpers import TOKEN
from tests.model_servers.mock import Answer, configure

pytestmark = pytest.mark.slow

BACKLOG = {"memory/backlog.md": "".join(f"- Backlog item {number}\n" for number in range(200))}
UNDER_WAY = "the vectors are being made in the background"


@pytest.fixture(autouse=True)
def resident(box, monkeypatch):
    del box.env["QMD_AUTO_EMBED"]
    monkeypatch.setattr(jobs, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(jobs, "_stopping", threading.Event())
    jobs.in_resident_process.set()
    yield
    jobs.in_resident_process.clear()
    jobs.stop()
    finish()


def finish():
    wait_until(lambda: not jobs.are_running())


def warning(box, *argv, **variables):
    return box.ok("vsearch", "oven", *argv, **variables).err


def pending(box):
    return box.json("status")["needsEmbedding"]


def is_backlog(asked):
    return any("Backlog" in text for text in asked.texts)


def over_mcp(box):
    call = SearchCall("memory_search", {"query": "pottery oven", "options": {}, "as_text": False}, ())
    return call.run(Index(Environment(box.root, box.env)))["structuredContent"]


@pytest.fixture
def held(embedded, server):
    """A job that has had one batch of 31, and waits for its second, until the event is set."""
    arrived, released = threading.Event(), threading.Event()

    def hold(asked):
        if is_backlog(asked) and sum(map(is_backlog, server.asked)) > 1:
            arrived.set()
            released.wait(60)

    server.rule = hold
    embedded.index(BACKLOG)
    assert (
        warning(embedded) == f"warning: 200 entries have no vector yet and are found by keywords alone; {UNDER_WAY}\n"
    )
    assert arrived.wait(60)
    yield released
    released.set()


def test_searches_share_one_job_which_has_no_deadline_and_takes_in_new_notes(embedded, server, held, monkeypatch):
    monkeypatch.setattr(auto_embed, "_STEP_SECONDS", 0)
    embedded.index({"memory/2026-12-23.md": f"- Written meanwhile, with {TOKEN}\n"})
    assert UNDER_WAY in warning(embedded)
    assert UNDER_WAY in warning(embedded, "--deadline", 60)
    assert [thread.name for thread in threading.enumerate()].count("qmd-job") == 1
    held.set()
    finish()
    assert (pending(embedded), warning(embedded)) == (0, "")
    assert sum("Backlog" in text for text in server.texts) == 200
    assert TOKEN not in str(server.texts)


def test_embed_takes_over_from_a_job(embedded, held):
    with ThreadPoolExecutor() as pool:
        command = pool.submit(embedded.ok, "embed")
        finish()
        assert "`qmd embed` is making the vectors" in warning(embedded)
        held.set()
    assert command.result().out == "✓ Done! Embedded 169 entries.\n"  # the job saved its one batch
    assert (pending(embedded), warning(embedded)) == (0, "")


def test_a_job_that_is_stopped_saves_its_work_and_has_not_failed(embedded, held):
    jobs.stop()
    finish()
    assert pending(embedded) == 169
    assert warning(embedded).endswith(f"{UNDER_WAY}\n")


def test_a_job_does_not_bring_back_an_index_that_was_deleted(embedded, held):
    embedded.catalog.unlink()
    held.set()
    finish()
    assert not [*embedded.catalog.parent.glob("index.sqlite"), *embedded.catalog.parent.glob("*failure*")]


@pytest.mark.parametrize("is_disk_full", [False, True])
def test_a_failure_is_told_and_tried_again_only_after_a_pause(embedded, server, monkeypatch, is_disk_full):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if is_disk_full:
        monkeypatch.setattr(failures, "write_atomically", refuse)
    server.rule = lambda asked: Answer(402, "out of credit") if is_backlog(asked) else None
    embedded.index(BACKLOG)
    warning(embedded)
    finish()
    server.asked.clear()
    for _ in range(3):
        told = warning(embedded)
        assert ("in the background failed" in told, "out of credit" in told, jobs.are_running()) == (True, True, False)
    assert not any(map(is_backlog, server.asked))
    assert bool(failures._unwritten) == is_disk_full

    server.rule = lambda asked: None
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    assert f"{UNDER_WAY}. The last try failed: " in warning(embedded)
    finish()
    embedded.index({"memory/more.md": "- One more\n"})
    assert warning(embedded).endswith(f"; {UNDER_WAY}\n")


@pytest.mark.parametrize("command", ["embed", "pull"])
def test_a_command_that_succeeds_ends_the_pause(embedded, server, command):
    server.rule = lambda asked: Answer(402, "out of credit") if is_backlog(asked) else None
    embedded.index(BACKLOG)
    warning(embedded)
    finish()
    assert "out of credit" in warning(embedded)
    server.rule = lambda asked: None
    embedded.ok(command)
    embedded.index({"memory/more.md": "- One more\n"})
    assert warning(embedded).endswith(f"; {UNDER_WAY}\n")


def test_a_job_gets_past_a_text_that_the_server_fails_on_and_is_not_started_for_it_again(embedded, server):
    server.rule = lambda asked: "- Backlog item 199" in asked.texts and Answer(500, "NaN")
    embedded.index(BACKLOG)
    assert UNDER_WAY in warning(embedded)
    finish()
    assert (pending(embedded), warning(embedded), jobs.are_running()) == (1, "", False)


def test_a_server_gets_nothing_before_the_first_embed_and_then_only_what_is_searched(box, server):
    config = configure(box, server.url)
    two_collections = f"/w'}}\n  other: {{path: '{box.root}/other'}}\nmodels"
    config.write_text(config.read_text().replace("'}\nmodels", two_collections))
    box.index({"w/a.md": "The kiln", "other/a.md": "The diary"})
    assert warning(box).endswith("; run `qmd embed`\n")
    assert over_mcp(box)["warnings"][0].endswith("; run `qmd embed`")
    assert (jobs.are_running(), server.asked) == (False, [])
    box.ok("embed", "-c", "w")
    box.index({"w/b.md": "The glaze"})
    assert UNDER_WAY in warning(box, "-c", "w")
    finish()
    assert ("glaze" in str(server.texts), "diary" in str(server.texts)) == (True, False)


def test_where_no_job_can_run_the_warning_says_what_to_do(embedded):
    embedded.index(BACKLOG)
    assert warning(embedded, QMD_AUTO_EMBED="0").endswith("alone; run `qmd embed`\n")
    lock = IndexPaths(embedded.catalog).embed_command_lock
    lock.unlink()
    lock.symlink_to(embedded.base / "missing/lock")  # even root cannot open it
    assert "the index cannot be written from here" in warning(embedded)
    jobs.in_resident_process.clear()
    assert warning(embedded).endswith("alone; run `qmd embed`\n")
    assert not jobs.are_running()


def test_only_an_mcp_server_fetches_the_models_and_it_tells_why_it_cannot(box):
    box.index({"MEMORY.md": "The kiln"})
    assert (warning(box).endswith("; run `qmd embed`\n"), jobs.are_running()) == (True, False)
    assert "the models are being fetched in the background" in over_mcp(box)["warnings"][0]
    finish()
    reply = over_mcp(box)
    assert (reply["warningCodes"], jobs.are_running()) == (["vectors_missing"], False)
    assert "in the background failed: cannot prepare the model" in reply["warnings"][0]


@pytest.mark.models
def test_one_search_over_mcp_leads_to_both_models_and_all_vectors(box, monkeypatch):
    prepared = Path(box.env["QMD_MODEL_DIR"])

    def link(host, spec, *_, **__):
        """In place of the download and export, which take minutes."""
        host.folder.mkdir(exist_ok=True)
        (host.folder / spec.id).symlink_to(prepared / spec.id)

    monkeypatch.setattr(prepare, "prepare", link)
    box.env["QMD_MODEL_DIR"] = str(box.base / "models")
    box.write("MEMORY.md", "- 窑炉在车库里。\n")
    assert over_mcp(box)["results"] == []
    finish()
    reply = over_mcp(box)
    assert ("窑炉" in reply["results"][0]["snippet"], reply["warnings"]) == (True, [])
