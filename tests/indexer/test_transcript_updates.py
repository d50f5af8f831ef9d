"""Transcripts that grow, break off or are rewritten."""

import os
import signal

import pytest

from indexer.sources import collection, lines
from indexer.store.catalog import Catalog
from indexer.support import workers
from indexer.writers import batch, changes, survey, transcripts
from qmd.index import freshness
from tests.helpers import catalog_rows
from tests.transcript_lines import append, as_jsonl, claude, claude_tool_result, codex, codex_line


def said(*messages):
    return as_jsonl(*(claude("user", message) for message in messages))


@pytest.fixture
def file(box):
    file = append(box.base / "sessions/talk.jsonl", said("the kiln is cold"))
    box.ok("collection", "add", file.parent, "--transcripts")
    return file


def cited(box, question):
    """The best passage, if there is one."""
    return [each["citation"] for each in box.json("memory_search", question, "--layer", "raw")["results"][:1]]


def unknown(box):
    return box.json("status")["collections"][-1]["unknownLines"]


def assert_is_as_if_read_afresh(box):
    rows = catalog_rows(box.catalog)
    counts = unknown(box)
    assert "✗" not in box.ok("doctor").out
    box.ok("update", "--rebuild")
    assert (rows, counts) == (catalog_rows(box.catalog), unknown(box))


def bytes_read():
    with open("/proc/self/io", encoding="ascii") as counters:
        return int(counters.readline().split()[1])


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="only Linux counts the bytes read")
def test_a_growing_file_costs_only_its_new_lines(box, file):
    append(file, as_jsonl(claude_tool_result("output " * 10_000)) * 100)
    box.ok("update")
    assert cited(box, "kiln") == ["talk.jsonl#L1"]
    append(file, said("the amber flange is cracked"))
    before = bytes_read()
    assert box.files("kiln") == ["talk.jsonl"], "it is still shown while the index is behind"
    assert cited(box, "amber flange") == ["talk.jsonl#L102"]
    assert "amber flange" in box.ok("memory_get", "talk.jsonl#L102").out
    assert bytes_read() - before < file.stat().st_size / 10
    assert_is_as_if_read_afresh(box)


def test_a_half_written_line_waits_and_a_whole_one_needs_no_newline(box, file):
    line = said("窑炉的温度是1260度")
    cut = line.index("温".encode()) + 1
    append(file, line[:cut])
    result = box.json("memory_search", "窑炉", "--layer", "raw")
    assert (result["results"], unknown(box), "index_behind" in result["warningCodes"]) == ([], {}, False)
    append(file, line[cut:-1])
    assert cited(box, "窑炉") == ["talk.jsonl#L2"]
    append(file, b"\n" + said("amber flange"))
    assert cited(box, "amber flange") == ["talk.jsonl#L3"]
    assert_is_as_if_read_afresh(box)


@pytest.mark.parametrize("how", ["shorter", "longer", "in the middle", "replaced and longer"])
def test_a_rewritten_file_is_read_afresh(box, file, how):
    padding = as_jsonl(claude_tool_result("x" * 9000))
    file.write_bytes(padding + said("the vault word is walrus") + padding)
    box.ok("update")
    redacted = file.read_bytes().replace(b"walrus", b"redact")
    if how == "replaced and longer":
        append(file.with_name("new"), redacted + padding).replace(file)
    else:
        file.write_bytes({"shorter": said("redact"), "longer": said("redact") + padding * 3}.get(how, redacted))
    box.ok("update")
    assert (box.files("walrus"), box.files("redact")) == ([], ["talk.jsonl"])
    assert_is_as_if_read_afresh(box)


def test_lines_that_are_not_understood_are_counted(box, file, monkeypatch):
    monkeypatch.setattr(lines, "MAX_TRANSCRIPT_LINE_BYTES", 5000)
    odd = [{"type": "hologram"}, {"type": "response_item", "payload": {"type": "dream"}}, {"type": ["a b"]}, {}]
    odd += [{"type": "user", "message": 5}, {"type": "message", "message": {"role": {}}}]
    append(file, as_jsonl(*odd) + b'{"type": "us\n\n[1]\n' + b'{"a":' * 990 + b"\n" + said("x" * 12_000))
    box.ok("update")
    append(file, as_jsonl(odd[0]) + said("amber flange"))
    assert cited(box, "amber flange") == ["talk.jsonl#L14"]
    assert unknown(box) == {
        "not JSON": 3, "hologram": 2, "other": 1, "message/no-role": 1, "response_item/dream": 1,
        "untyped": 1, "user/no-content": 1, "over 32 MB": 1,
    }  # fmt: skip
    assert "Unknown lines:\n      not JSON: 3\n" in box.ok("status").out


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + said("窑炉的温度是一千二百度，明天开窑").replace(b"\n", b"\r\n"),
        said("窑炉的温度是一千二百度，明天开窑").decode().encode("gb18030"),
        said("窑炉的温度是一千二百度，明天开窑@").replace(b"@", b"\\ud83d\\u0000"),
        as_jsonl(claude("user", "窑炉的温度是一千二百度，明天开窑", at="0001-01-01T00:00:00+14:00")),
    ],
    ids=["BOM and CRLF", "GB18030", "half a surrogate", "an impossible time"],
)
def test_messy_lines_are_read(box, file, data):
    file.write_bytes(data)
    assert "窑炉的温度是一千二百度" in box.recalled("窑炉的温度", "--layer", "raw")


def test_utf_16_is_refused_by_name(box, file):
    file.write_bytes(said("kiln").decode().encode("utf-16"))
    assert "Skipped talk.jsonl: it is UTF-16" in box.ok("update").err
    assert "UTF-16" in box.fails("memory_get", "talk.jsonl")


def test_the_size_limits_of_notes_do_not_apply(box, file, monkeypatch):
    monkeypatch.setattr(collection, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(survey, "MAX_COLLECTION_BYTES", 100)
    append(file, said("amber flange"))
    assert cited(box, "amber flange") == ["talk.jsonl#L2"]


def test_a_search_reads_what_it_has_time_for_and_the_next_goes_on(box, file, monkeypatch):
    monkeypatch.setattr(freshness, "_CATCH_UP_SECONDS", -1)
    monkeypatch.setattr(changes, "_LEAST_CATCH_UP_SECONDS", -1)
    append(file, said("amber flange", "cobalt hinge"))
    first = box.json("memory_search", "amber flange cobalt hinge", "--layer", "raw")
    assert first["results"][0]["snippet"] == "amber flange"
    assert "cobalt" in first["unknownTerms"]
    assert "index_behind" in first["warningCodes"]
    assert "index_behind" not in box.json("memory_search", "cobalt", "--layer", "raw")["warningCodes"]
    assert_is_as_if_read_afresh(box)


def test_a_search_takes_notes_first_and_leaves_a_huge_message_to_update(box, file, monkeypatch):
    monkeypatch.setattr(freshness, "_CATCH_UP_SECONDS", -1)
    monkeypatch.setattr(changes, "_LEAST_CATCH_UP_SECONDS", -1)
    monkeypatch.setattr(transcripts, "_QUICKLY_CUT_CHARS", 100)
    box.write("MEMORY.md", "cobalt hinge")
    append(file, said("amber flange " * 20))
    assert box.recalled("cobalt hinge") == "cobalt hinge"
    assert cited(box, "amber flange") == []
    box.ok("update")
    assert cited(box, "amber flange") == ["talk.jsonl#L2"]


def test_a_stop_between_the_two_commits_loses_and_repeats_nothing(box, file, monkeypatch):
    monkeypatch.setattr(transcripts, "_CHARS_IN_A_PART", 1)
    monkeypatch.setattr(batch, "_BATCH_CHARS", 1)
    append(file, said("amber flange", "cobalt hinge", "walrus tusk"))
    add = Catalog.add

    def add_or_stop(catalog, document, entries):
        if document.entry_count == 3:
            signal.default_int_handler(0, None)
        add(catalog, document, entries)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Catalog, "add", add_or_stop)
        box.call("update")
    assert (box.files("amber"), box.files("cobalt")) == (["talk.jsonl"], [])
    assert "1 updated" in box.ok("update").out
    assert cited(box, "cobalt hinge") == ["talk.jsonl#L3"]
    assert_is_as_if_read_afresh(box)


def test_a_new_time_zone_gives_new_dates(box, file):
    box.ok("update", TZ="Asia/Shanghai")
    assert box.json("search", "kiln", TZ="Asia/Shanghai")[0]["date"] == "2026-12-21"


def test_a_deleted_transcript_is_forgotten(box, file):
    append(file, as_jsonl({"type": "hologram"}))
    box.ok("update")
    file.unlink()
    assert (box.files("kiln"), box.json("memory_get", "talk.jsonl")["status"]) == ([], "not_found")
    box.ok("update")
    append(file, as_jsonl(claude_tool_result("kiln")))
    box.ok("update")
    assert unknown(box) == {}
    assert "no conversation in it: 1" in box.ok("status").out


@pytest.mark.parametrize("cores", [1, 2])
def test_an_undo_may_reach_back_into_a_part_that_is_not_yet_committed(box, monkeypatch, cores):
    monkeypatch.setattr(workers, "worker_count", lambda: cores)
    monkeypatch.setattr(workers, "_LEAST_BYTES", 1)
    monkeypatch.setattr(transcripts, "_CHARS_IN_A_PART", 1)
    turns = [codex(speaker, words) for words in ("kiln", "walrus") for speaker in ("user", "assistant")]
    undo = codex_line("event_msg", type="thread_rolled_back", num_turns=1)
    file = append(box.base / "sessions/talk.jsonl", as_jsonl(*turns, undo, codex("user", "flange")))
    box.ok("collection", "add", file.parent, "--transcripts")
    assert [row[-1] for row in catalog_rows(box.catalog)] == ["kiln", "kiln", "flange"]
    assert "✗" not in box.ok("doctor").out
