"""`memory boot` outside the dory layout, which test_weeks.py covers."""

import re

import pytest

from indexer.text.token_cost import count_tokens
from tests.helpers import TOKEN

TODAY, YESTERDAY = "memory/2026-12-23.md", "memory/2026-12-22.md"


def titles(text):
    return re.findall(r"^=== (.*) ===$", text, re.MULTILINE)


def test_a_daily_workspace_starts_with_two_logs_and_the_long_term_memory(box):
    box.write("MEMORY.md", f"- The kiln's token is {TOKEN}\n")
    box.write(TODAY, "- Fired the kiln.\n")
    box.write("memory/2026-12-23-chat.md", "user: hello\n")
    box.write("memory/2026/2026-12-22.md", "- 买了釉料。\n".encode("utf-16"))
    box.write("memory/2026-12-21.md", "- Swept.\n")
    box.write("reports/2026-12-22.md", "- Sales.\n")
    text = box.ok("memory", "boot").out
    assert titles(text) == [TODAY, "memory/2026-12-23-chat.md", "memory/2026/2026-12-22.md", "MEMORY.md"]
    assert ("买了釉料" in text, TOKEN in text, "(empty)" in text, "Boot:" in text) == (True, False, False, False)
    assert "MEMORY.md" not in box.ok("memory", "boot", "--shared").out


def test_a_day_of_many_notes_gives_three_and_says_so(box):
    box.write(TODAY, "# 2026-12-23\n")
    for topic in "abcde":
        box.write(f"memory/2026-12-23-{topic}.md", "- Something.\n")
    result = box.ok("memory", "boot")
    assert titles(result.out) == [f"memory/2026-12-23-{topic}.md" for topic in "abc"]
    assert "2 more notes of 2026-12-23" in result.err


def test_comments_and_what_a_hook_recalled_are_left_out(box):
    box.write(TODAY, "<qmd-memory>\n- An old line.\n</qmd-memory>\n- Fired. <!-- a secret wish -->\n%% aside %%\n")
    reply = box.json("memory", "boot")
    assert reply["text"] == f"=== {TODAY} ===\n- Fired."
    assert reply["shown"] == [{"path": TODAY, "startLine": 4, "endLine": 4}]


def test_new_and_private_notes_make_no_sections(box):
    box.ok("init", "--layout", "daily")
    box.write(TODAY, "---\nprivate: true\n---\n- Saw the doctor.\n")
    assert box.ok("memory", "boot").out.startswith("There is nothing to start from")


@pytest.mark.parametrize("budget", [80, 300, 1000])
@pytest.mark.parametrize("line", ["- Did the thing number {}.", "- 做了第 {} 件事。"])
def test_long_notes_share_the_budget_and_a_log_keeps_its_end(box, budget, line):
    lines = [line.format(number) for number in range(1, 501)]
    for path in (TODAY, YESTERDAY, "MEMORY.md"):
        box.write(path, "\n" + "\n".join(lines) + "\n")
    reply = box.json("memory", "boot", "--budget", budget)
    assert 0.7 * budget < count_tokens(reply["text"]) <= budget
    today, yesterday, lasting = reply["shown"]
    assert (today["endLine"], yesterday["endLine"], lasting["startLine"]) == (501, 501, 2)
    for each in reply["shown"]:
        shown = "\n".join(lines[each["startLine"] - 2 : each["endLine"] - 1])
        assert f"=== {each['path']} ===\n{shown}\n(cut to lines" in reply["text"]
    assert reply["warningCodes"] == ["cut"] * 3


@pytest.mark.parametrize(("layout", "path"), [("tree", "00-CORE.md"), ("brain", ".brain/WORKING.md")])
def test_other_layouts_start_with_their_own_notes(box, layout, path):
    box.ok("init", "--layout", layout)
    box.write(path, "# Title\n\n- Glaze the bowls.\n")
    assert titles(box.ok("memory", "boot").out) == [path]


def test_a_layer_rule_counts_from_the_folder_of_its_collection(box):
    box.configure('collections:\n  logs:\n    path: {root}/memory\nlayers:\n  rules:\n    "chats/**": raw\n')
    box.index({"memory/2026-12-23.md": "- Fired the kiln\n", "memory/chats/2026-12-23.md": "- Idle gossip\n"})
    out = box.ok("memory", "boot").out
    assert "Fired the kiln" in out
    assert "gossip" not in out


def test_a_comment_inside_a_code_block_is_shown(box):
    box.index({"MEMORY.md": "<!-- hidden -->\nPut this in each page:\n\n```html\n<!-- build: 7 -->\n```\n"})
    out = box.ok("memory", "boot").out
    assert "<!-- build: 7 -->" in out
    assert "hidden" not in out
