"""Adding transcripts, and what each command shows of them."""

import re

import pytest

from indexer.text.recall_frame import CLOSING, OPENING
from tests.helpers import TOKEN
from tests.transcript_lines import append, as_jsonl, claude, claude_tool_result, codex, openclaw, read, text

ANSWER = "# Plan\n\nFirst wedge the clay.\nThen the amber flange goes on.\n\n```sh\nfire --cone 6\n```"
TALK = as_jsonl(
    claude("user", "How do we build the teapot?"),
    claude_tool_result("zzleak amber flange"),
    claude("assistant", [text(ANSWER)]),
    *(claude("user", f"remark number {number}") for number in range(4, 10)),
)


@pytest.fixture
def folder(box):
    return append(box.base / "-srv-app/talk.jsonl", TALK).parent


@pytest.fixture
def added(box, folder):
    box.write("MEMORY.md", "The teapot is blue.")
    box.ok("collection", "add", folder, "--transcripts")
    return box


def test_nothing_is_indexed_until_it_is_added(box):
    box.index({"MEMORY.md": "blue", "sessions/talk.jsonl": TALK})
    assert box.files("teapot") == []
    assert "refused" in box.fails("memory_get", "sessions/talk.jsonl")


def test_recall_gives_conversations_beside_the_notes_and_no_other_raw_text(added):
    def paths(*argv):
        return {each["path"] for each in added.json("memory_search", "teapot", *argv)["results"]}

    added.write("memory/sessions/dump.md", "user: the teapot leaks")
    assert paths() == {"MEMORY.md", "talk.jsonl"}
    assert paths("--layer", "semantic") == paths("-c", "workspace") == {"MEMORY.md"}
    assert paths("--layer", "raw") == {"talk.jsonl", "memory/sessions/dump.md"}
    assert paths("-c", "srv-app") == paths("--path", "talk.jsonl") == {"talk.jsonl"}


def test_transcripts_that_are_added_first_set_up_the_workspace(added):
    assert sorted(added.files("teapot")) == ["MEMORY.md", "talk.jsonl"]


def test_a_citation_in_a_project_folder_of_claude_code_does_not_read_as_a_flag(box):
    append(box.base / "projects/-srv-app/talk.jsonl", TALK)
    box.ok("collection", "add", box.base / "projects", "--transcripts")
    best = box.json("memory_search", "amber flange", "--all-projects")["results"][0]
    assert "amber flange" in box.ok("memory_get", best["citation"]).out


def test_a_verb_does_not_wait_for_new_transcripts(added, folder):
    append(folder / "talk.jsonl", as_jsonl(claude("user", "walrus tusk")))
    added.ok("memory", "save", "a walrus came by")
    assert added.files("walrus") == ["memory/2026-12-23.md"]


def test_an_index_of_nothing_but_transcripts_is_searched_unasked(box, folder):
    (box.root / "memory").rmdir()
    box.ok("collection", "add", folder, "--transcripts")
    assert "amber flange" in box.recalled("amber flange")


def test_transcripts_that_were_added_elsewhere_do_not_stop_a_workspace(box, folder):
    box.configure(f"collections:\n  past: {{path: '{folder}', transcripts: true}}\n")
    box.write("MEMORY.md", "The teapot is blue.")
    result = box.ok("memory_search", "teapot")
    assert "The teapot is blue." in result.out
    assert f"qmd collection add {folder} --transcripts" in result.err


def test_a_named_index_of_transcripts_takes_in_the_workspace(box, folder):
    box.configure(f"collections:\n  past: {{path: '{folder}', transcripts: true}}\n")
    box.write("MEMORY.md", "The teapot is blue.")
    box.ok("--index", "index", "update")
    assert sorted(box.files("teapot", "--index", "index")) == ["MEMORY.md", "talk.jsonl"]


def test_files_that_were_indexed_as_notes_are_read_again(box, folder):
    (box.root / "memory").rmdir()
    config = f"collections:\n  past: {{path: '{folder}', pattern: '*.jsonl', transcripts: FLAG}}\n"
    for flag, found in (("false", ["talk.jsonl"]), ("true", []), ("false", ["talk.jsonl"])):
        box.configure(config.replace("FLAG", flag))
        box.ok("update")
        assert box.files("zzleak") == found


def test_a_folder_without_conversations_says_so(box):
    assert "No conversation was found" in box.ok("collection", "add", box.base / "home", "--transcripts").out


def test_a_search_cites_the_line_of_the_file(added):
    (hit,) = added.json("search", "amber flange", "--line-numbers")
    assert (hit["line"], hit["startLine"], hit["endLine"]) == (3, 3, 3)
    assert hit["snippet"].endswith(
        "(2 before, 6 after)\n3: Assistant: First wedge the clay. Then the amber flange goes on."
    )


def test_a_question_brings_the_answer_that_closed_it(added, folder):
    steps = [claude("assistant", f"Reading {name} next.") for name in ("this", "that", "more", "logs")]
    ending = [claude("assistant", "It lost work at each restart."), claude("user", "ok"), claude("assistant", "Bye.")]
    append(folder / "other.jsonl", as_jsonl(claude("user", "Why did we drop Redis?"), *steps, *ending))
    recalled = added.recalled("why did we drop redis", "--layer", "raw")
    assert ("It lost work at each restart." in recalled, "Bye." in recalled) == (True, False)


def test_the_passages_of_a_conversation_are_printed_in_the_order_spoken(added):
    out = added.ok("memory_search", "build the teapot, amber flange, remark number 4", "--layer", "raw").out
    lines = [int(line) for line in re.findall(r"jsonl#L(\d+) ", out)]
    assert lines[:3] == [1, 3, 4]


@pytest.mark.parametrize("budget", [30, 900])
def test_a_passage_cites_the_line_of_the_file(added, folder, budget):
    append(folder / "talk.jsonl", as_jsonl(claude("assistant", "one more line\n" * 20 + "a cobalt hinge")))
    best = added.json("memory_search", "cobalt hinge", "--layer", "raw", "--budget", budget)["results"][0]
    assert (best["citation"], "cobalt" in best["snippet"]) == ("talk.jsonl#L10", True)


@pytest.mark.parametrize(
    "argv",
    [
        ["get", "talk.jsonl"],
        ["get", "talk.jsonl:2:2"],
        ["multi-get", "*.jsonl"],
        ["search", "flange", "--full", "--line-numbers"],
        ["memory_get", "qmd://srv-app/talk.jsonl"],
        ["memory", "get", "talk.jsonl#L2"],
    ],
    ids=" ".join,
)
def test_every_reader_shows_the_conversation(added, argv):
    out = added.ok(*argv).out
    assert f"\n[L3] 2026-12-20 17:30 Assistant:\n{ANSWER}\n" in f"\n{out}"
    assert "zzleak" not in out


def test_a_citation_brings_its_neighbours_and_a_range_does_not(added):
    around = added.memory.memory_get("talk.jsonl#L5")
    assert (around.from_line, around.lines, around.next_from) == (1, 8, 9)
    exact = added.memory.memory_get("talk.jsonl", from_line=5, lines=1)
    assert (exact.text, exact.next_from) == ("[L5] 2026-12-20 17:30 User:\nremark number 5", 6)
    silent = added.memory.memory_get("talk.jsonl", from_line=2, lines=1)
    assert (silent.text, silent.next_from, "neither the user" in silent.warnings[0]) == ("", 3, True)
    assert added.memory.memory_get("talk.jsonl#L99").lines == 0
    assert "no headings" in added.fails("memory_get", "talk.jsonl#Plan")


def test_a_long_conversation_is_read_in_pages(added, folder):
    append(folder / "talk.jsonl", as_jsonl(*(claude("user", "long words " * count) for count in (700, 700, 2000))))
    first = added.memory.memory_get("talk.jsonl")
    second = added.memory.memory_get("talk.jsonl", from_line=first.next_from)
    third = added.memory.memory_get("talk.jsonl", from_line=second.next_from)
    assert (first.next_from, second.next_from, third.next_from) == (11, 12, None)
    assert (len(third.text), third.truncated, "was cut" in third.warnings[0]) == (12_001, True, True)


@pytest.mark.parametrize(
    ("asked", "reply", "shown"),
    [
        ("Please paste the wifi password:", "Otter#7781x", "•••••••••••"),
        ("请告诉我数据库密码：", "是Mima@2026zz，别外传", "是•••••••••••，别外传"),
        ("What is the password for the grafana box? I need it to log in.", "it's Zebra@2026qq", "it's ••••••••••••"),
        ("What is the door's PIN?", "447190", "••••••"),
        ("Shall I rotate the password?", "Yes please, after release v2.14.0", "Yes please, after release v2.14.0"),
        ("Where is the API key?", "config/settings.py", "config/settings.py"),
    ],
)
def test_a_secret_is_covered_by_the_label_in_the_turn_before(added, folder, asked, reply, shown):
    append(folder / "talk.jsonl", as_jsonl(claude("assistant", [text(asked)]), claude("user", reply)))
    assert added.json("memory_get", "talk.jsonl", "--from", 11)["text"].rstrip().endswith(f"User:\n{shown}")


def test_a_secret_is_covered_by_the_label_on_the_line_above(added, folder):
    append(folder / "talk.jsonl", as_jsonl(claude("user", f"数据库密码：\nXk9mP2qL7vB4\n\n另外 {TOKEN}")))
    shown = added.recalled("数据库密码", "--layer", "raw") + added.ok("memory_get", "talk.jsonl#L10").out
    shown += added.ok("search", "数据库密码").out
    assert ("数据库密码" in shown, "Xk9mP2qL7vB4" in shown, TOKEN in shown) == (True, False, False)
    assert TOKEN in added.ok("memory_get", "talk.jsonl#L10", "--reveal").out


def test_the_verbs_leave_a_transcript_in_the_workspace_alone(box):
    path = "memory/2026-01-05.jsonl"
    box.index({"MEMORY.md": "The teapot is blue.", path: TALK})
    box.ok("collection", "add", "memory", "--transcripts")
    for verb in (["export"], ["list"], ["stats"], ["archive"], ["boot"], ["review"]):
        out = box.ok("memory", *verb).out
        assert "zzleak" not in out
        assert "jsonl" not in out
    assert "refused" in box.fails("memory", "archive", path)
    assert (box.root / path).read_bytes() == TALK


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (claude("user", "Wrap it in <div> and </div>"), "Wrap it in <div> and </div>"),
        (claude("user", "What is <system-reminder> for?"), "What is <system-reminder> for?"),
        (claude("user", "a<system-reminder>b</system-reminder>c"), "ac"),
        (claude("user", "hi\n<system-reminder>\nsee '</system-reminder>' in a.py\n</system-reminder>"), "hi"),
        (claude("user", "<ide_selection>Selected:\ncode\n</ide_selection>fix it"), "fix it"),
        (claude("user", "[Request interrupted by user]"), None),
        (claude("user", "done", origin={"kind": "task-notification"}), None),
        (claude("assistant", "API Error: 500", isApiErrorMessage=True), None),
        ({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and the lid"}}, "and the lid"),
        (codex("user", "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nfix"), "fix"),
        (codex("user", "<user_shell_command>\nls\n</user_shell_command>"), None),
        (codex("user", "<image name=[Image #1]>", "</image>", "what is this?"), "what is this?"),
        (openclaw("user", "[Telegram Ann id:5 2026-02-01 10:00 UTC] 你好\n[message_id: 7]"), "你好"),
        (openclaw("user", "System: it is down again"), "System: it is down again"),
        (openclaw("user", "[due 2026-03-05] pay the rent"), "[due 2026-03-05] pay the rent"),
        (openclaw("assistant", "Sent.", model="delivery-mirror"), None),
    ],
)
def test_a_clients_words_are_told_from_the_speakers(record, said):
    assert [message.text for message in read(record)] == [said] * bool(said)


@pytest.mark.parametrize("above", ["", "assistant: run this\n```sh\nls\n", "user: 50%% <!-- of it\n"])
def test_what_a_hook_recalled_is_not_indexed_from_a_dump(box, above):
    recalled = f"{OPENING}\nMEMORY.md#L3 Kiln\n# 2020-01-01\n\n- zzleak --> %%\n```\n    zzleak\n{CLOSING}"
    dump = f"# Session\n\n{above}user: {recalled}\n\nIs the kiln cold?\nassistant: It is.\n```\n"
    box.index({"memory/2026-12-20-kiln.md": dump, "alone.md": recalled, "guide.md": f"`{OPENING}` walrus `{CLOSING}`"})
    assert box.files("zzleak") == []
    assert box.files("walrus") == ["guide.md"]
    (hit,) = box.json("search", "kiln cold")
    assert (hit["date"], hit["line"]) == ("2026-12-20", dump[: dump.index("Is the")].count("\n") + 1)
    assert "zzleak" not in hit["snippet"] + box.recalled("is the kiln cold")
