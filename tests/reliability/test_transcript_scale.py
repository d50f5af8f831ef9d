"""Large transcripts. `make limits-test` indexes 5 GB of them."""

import os
import random
import re
import sys
import time
from functools import cache

import pytest

from indexer.support.workers import worker_count
from tests.conversations import converse, copies, set_up
from tests.costs import MEMORY_CAP, cost_of
from tests.end_to_end.processes import wait_until
from tests.helpers import REPOSITORY
from tests.transcript_lines import append, as_jsonl, claude, claude_tool_result, codex, codex_line, openclaw, text

MEGABYTES = int(os.environ.get("QMD_TEST_TRANSCRIPT_MB", "6"))
SPOKEN_SHARE = 0.03
SMALL_FILES = 200


def exchange(client, question, answer, output):
    if client == 0:
        return claude("user", question), claude_tool_result(output[::2]), claude("assistant", [text(answer)])
    if client == 1:
        result = codex_line("response_item", type="function_call_output", output=output)
        return codex("user", question), result, codex("assistant", answer)
    return openclaw("user", question), openclaw("toolResult", output), openclaw("assistant", answer)


@cache
def paragraphs_of_notes():
    notes = sorted((REPOSITORY / "suites/notes").rglob("*.md"))
    return [each for note in notes for each in re.split(r"\n\n+", note.read_text(encoding="utf-8"))]


def write_conversation(file, client, size, chance, paragraphs):
    """Returns how many of its bytes are speech."""
    spoken = 0
    while not file.exists() or file.stat().st_size < size:
        question = f"{chance.choice(paragraphs)} ({chance.getrandbits(24)})"
        answer = "\n\n".join(chance.sample(paragraphs, 3))
        length = len((question + answer).encode())
        output = 'src/"module".py:12: 输出 of a tool\n' * int(length / SPOKEN_SHARE / 40)
        append(file, as_jsonl(*exchange(client, question, answer, output)))
        spoken += length
    return spoken


def costs(box, megabytes):
    """Those of indexing and of a search. Half of the bytes are in one file, and up to 20 MB on one line of it."""
    chance = random.Random(0)
    paragraphs = paragraphs_of_notes()
    size = int(megabytes * 10**6)
    folder = box.base / f"sessions-{size}"
    large = append(folder / "large.jsonl", as_jsonl(claude_tool_result("x" * min(size // 50, 10**7))))
    spoken = write_conversation(large, 0, size // 2, chance, paragraphs)
    append(large, as_jsonl(claude("user", "The amber flange is cracked.")))
    for number in range(SMALL_FILES):
        spoken += write_conversation(folder / f"{number}.jsonl", number % 3, size / 2 / SMALL_FILES, chance, paragraphs)
    written = sum(file.stat().st_size for file in folder.iterdir())

    index = ("--index", folder.name)
    update = cost_of(box, *index, "collection", "add", str(folder), "--transcripts", most_bytes=MEMORY_CAP)
    search = cost_of(box, *index, "search", "amber flange", "--all-projects", "-n", "1", most_bytes=MEMORY_CAP)
    entries = box.json(*index, "status")["totalEntries"]
    print(f"\n{written / 1e6:.0f} MB of transcripts with {spoken / 1e6:.1f} MB of speech in {entries:,} entries")
    print(f"  update: {update}\n  search: {search}")
    assert "/large.jsonl" in search.output
    return update, search


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured on Linux alone")
def test_transcripts_are_indexed_within_their_time_and_memory(box):
    small_update, small_search = costs(box, MEGABYTES / 10)
    update, search = costs(box, MEGABYTES)
    assert update.megabytes < 400 + 150 * worker_count()
    assert update.seconds < min(max(120 * MEGABYTES / 500, 10), 13 * small_update.seconds)
    assert search.seconds < 13 * small_search.seconds


@pytest.mark.slow
def test_the_first_hook_keeps_its_deadline_and_starts_with_the_newest(box, own_resident):
    """The newest transcripts of all are another project's, and the largest is this one's second newest."""
    chance = random.Random(0)
    size = MEGABYTES * 10**6
    set_up(box, "claude")
    for number in range(SMALL_FILES):
        file = converse(box, f"old{number}", "Paint the shed.", at="2026-11-01T10:00:00Z")
        write_conversation(file, 0, size / 2 / SMALL_FILES, chance, paragraphs_of_notes())
    write_conversation(converse(box, "large", "Feed the walrus."), 0, size // 2, chance, paragraphs_of_notes())
    converse(box, "newest", "Is the flange sound?", "The amber flange is cracked.", at="2026-12-22T10:00:00Z")
    for number in range(SMALL_FILES):
        converse(box, f"other{number}", "Fire the kiln.", folder=box.base / "zoo", at="2026-12-23T09:00:00Z")

    started = time.monotonic()
    deadline = 5 if "QMD_TEST_TRANSCRIPT_MB" in os.environ else 15  # `make test` keeps the machine busy
    first = box.run("hook", "start", "--deadline", deadline, input='{"session_id": "now"}')
    print(f"\nthe first hook took {time.monotonic() - started:.1f} s")
    assert "out of time" not in first.err
    assert first.out.split("\n")[3].endswith("newest.jsonl#L2 (2026-12-22)"), first
    assert "Fire the kiln" not in first.out
    wait_until(lambda: len(copies(box)) == 2 * SMALL_FILES + 2, seconds=MEGABYTES + 240)
    print(f"all were kept and indexed after {time.monotonic() - started:.0f} s")
