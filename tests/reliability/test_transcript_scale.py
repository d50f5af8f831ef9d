"""Large transcripts. docs/transcripts.md gives the command that runs this at 500 MB."""

import os
import random
import re
import sys
import time

import pytest

from tests.costs import cost_of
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


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured on Linux alone")
def test_transcripts_are_indexed_within_their_time_and_memory(box):
    """Half of the bytes are in one file, and a twenty-fifth on one line of it."""
    chance = random.Random(0)
    notes = sorted((REPOSITORY / "suites/notes").rglob("*.md"))
    paragraphs = [each for note in notes for each in re.split(r"\n\n+", note.read_text(encoding="utf-8"))]
    size = MEGABYTES * 10**6
    folder = box.base / "sessions"
    large = append(folder / "large.jsonl", as_jsonl(claude_tool_result("x" * min(size // 50, 10**7))))
    spoken = write_conversation(large, 0, size // 2, chance, paragraphs)
    append(large, as_jsonl(claude("user", "The amber flange is cracked.")))
    for number in range(SMALL_FILES):
        spoken += write_conversation(folder / f"{number}.jsonl", number % 3, size / 2 / SMALL_FILES, chance, paragraphs)
    written = sum(file.stat().st_size for file in folder.iterdir())

    started = time.monotonic()
    cost = cost_of(box, "collection", "add", str(folder), "--transcripts")
    print(
        f"\n{written / 1e6:.0f} MB of transcripts with {spoken / 1e6:.1f} MB of speech in "
        f"{box.json('status')['totalEntries']} entries: {time.monotonic() - started:.0f} s, "
        f"{cost.seconds:.0f} s of CPU, {cost.megabytes:.0f} MB of memory"
    )
    assert box.files("amber flange")[0] == "large.jsonl"
    assert cost.megabytes < 500
    assert cost.seconds < max(120 * MEGABYTES / 500, 10)
