"""What OpenClaw writes as it dreams is no memory, but can still be read."""

import json
import sqlite3
from contextlib import closing

import pytest

from indexer.notes.entry import searchable_text
from indexer.notes.parse import parse_note

LOG = "memory/2026-12-22.md"
REPORT = "memory/dreaming/light/2026-12-22.md"
STAGED = "- Candidate: the kiln needs a new element 窑要换电热丝\n  - status: staged\n- [ ] Candidate task\n"


def dream(phase="light", heading="## Light Sleep\n", body=STAGED):
    return f"{heading}<!-- openclaw:dreaming:{phase}:start -->\n{body}<!-- openclaw:dreaming:{phase}:end -->\n"


def searched(text):
    note = parse_note(text, LOG)
    assert "".join(entry.lead + entry.text for entry in note.entries) + note.tail == text
    return " ".join(searchable_text(entry) + entry.headings for entry in note.entries)


@pytest.fixture
def dreamt(box):
    rem = dream("rem", "## REM Sleep\n", f"### Reflections\n{STAGED}")
    box.index(
        {
            "memory/2026-12-01.md": "- The kiln needs a new element 窑要换电热丝\n",
            LOG: f"# 2026-12-22\n\n{dream()}\n- Glazed the bowls\n\n{rem}",
            REPORT: f"# Light Sleep\n\n{STAGED}",
            "memory/dreaming/deep/2026-12-23.md": f"# Deep Sleep\n\n{STAGED}",
            "DREAMS.md": dream("diary", "# Dream Diary\n\n"),
        }
    )
    return box


@pytest.mark.parametrize(
    "text",
    [
        dream(),
        dream("deep", "## Deep Sleep\n\n") + "\n- Tea\n",
        "- Tea\n" + dream("rem", "") + "- Coffee\n",
        "- Tea\n\n" + dream(body="- Candidate: <!-- openclaw:dreaming:light:end --> a\n- Candidate: b\n"),
        "- Tea\n\n" + dream(body="```\nCandidate\n```\n\n- Candidate: ```sh\n"),
    ],
)
def test_a_block_and_its_heading_are_not_indexed(text):
    assert ("Candidate" in searched(text), "Sleep" in searched(text)) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        "<!-- openclaw:dreaming:light:start -->\n- Mine\n\n" + dream(),
        dream() + "- Mine\n" + dream(),
        "```\n" + dream(body="Mine\n") + "```\n",
        "It opens with <!-- openclaw:dreaming:light:start -->\nMine\n<!-- openclaw:dreaming:light:end -->\n",
        "## Light Sleep\n\nMine\n",
    ],
)
def test_a_persons_own_lines_stay(text):
    assert "Mine" in searched(text)


def test_no_reply_shows_generated_text(dreamt):
    prompt = json.dumps({"prompt": "Does the kiln need a new element?"})
    sources = [["search", "kiln element"], ["memory_search", "电热丝"], ["hook", "prompt", prompt]]
    sources += [["memory_search", "kiln", "--layer", "raw", "--layer", "episodic"], ["memory", "recall", "kiln"]]
    days = [["memory_search", "yesterday"], ["memory", "boot"], ["hook", "start", "{}"]]
    days += [["memory", "day", "yesterday"], ["memory", "recent"], ["search", "bowls"]]
    others = [["memory", "todo"], ["memory", "review"], ["search", "DREAMS"], ["memory", "day"]]
    others += [["memory", "reflect", cycle] for cycle in ("micro", "short", "deep")]
    for expected, commands in (("2026-12-01.md", sources), ("Glazed the bowls", days), ("", others)):
        for argv in commands:
            reply = dreamt.ok(*argv).out
            assert expected in reply, argv
            assert not any(word in reply for word in ("Candidate", "Sleep", "dreaming")), argv


def test_it_can_be_read_and_other_lines_keep_their_numbers(dreamt):
    assert dreamt.json("memory_search", "bowls")["results"][0]["citation"] == f"{LOG}#L10"
    assert dreamt.json("memory_get", f"{LOG}#L5-L7")["text"] == STAGED.rstrip()
    for command in ("get", "memory_get"):
        for path in (LOG, REPORT):
            assert "窑要换电热丝" in dreamt.ok(command, path).out


def test_a_report_without_entries_is_no_damage(dreamt):
    assert "keyword index: whole" in dreamt.call("doctor").out
    assert "5 unchanged" in dreamt.ok("update").out


def test_a_secret_that_only_a_block_labels_is_still_masked(box):
    label = "- password: Tr0ub4dor-horse9\n"
    box.index({LOG: f"{dream(body=label)}\n- Typed Tr0ub4dor-horse9 at the kiln\n", REPORT: label})
    for argv in (["memory_search", "kiln"], ["memory", "boot"], ["memory", "day", "yesterday"], ["get", LOG]):
        reply = box.ok(*argv).out
        assert ("at the kiln" in reply, "Tr0ub4dor" in reply) == (True, False)
    assert "Tr0ub4dor" not in box.ok("get", REPORT).out


def test_a_long_block_takes_none_of_a_days_room(box):
    box.write(LOG, f"- Tea\n\n{dream(body=STAGED * 400)}\n- Glazed the bowls\n")
    assert box.ok("memory", "day", "yesterday").out.split() == ["-", "Tea", "-", "Glazed", "the", "bowls"]


def test_a_collection_of_the_memory_folder_leaves_the_reports_out_too(box):
    box.configure("collections:\n  logs: {path: '{root}/memory'}\n")
    box.index({REPORT: STAGED, "memory/sleep/dreaming/kiln.md": "I dreamt of the kiln"})
    assert box.files("kiln") == ["sleep/dreaming/kiln.md"]


def test_an_index_of_format_5_comes_right_by_itself(box, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("indexer.notes.comments.dream_spans", lambda _: [])
        older.setattr("indexer.notes.layers.is_generated", lambda *_: False)
        box.index({LOG: dream(), REPORT: STAGED, "MEMORY.md": "~~The kiln is new~~\n"})
    assert len(box.files("kiln")) == 3
    with closing(sqlite3.connect(box.catalog)) as db:
        db.executescript(
            "DROP INDEX qmd_entries_day; DROP INDEX qmd_entries_tasks; DROP INDEX qmd_documents_entries;"
            "ALTER TABLE qmd_entries DROP COLUMN is_task;"
            "ALTER TABLE qmd_entries DROP COLUMN retired; UPDATE qmd_meta SET value = 5 WHERE name = 'format'"
        )
    (hit,) = box.json("search", "kiln")
    assert (hit["file"], hit["retired"]) == ("qmd://workspace/MEMORY.md", "struck out")
