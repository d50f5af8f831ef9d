"""A project's conversations as its memory, from keywords alone: what is kept, what answers, and what is erased."""

import json
import os
import re
import stat

import pytest
import pyzstd

from indexer.text.token_cost import count_tokens
from qmd.config.environment import Environment
from qmd.index.background import backlog
from qmd.index.opened import Index
from tests.conversations import converse, copies, hook, set_up
from tests.helpers import TOKEN, bytes_under
from tests.transcript_lines import append, as_jsonl, claude, claude_tool_result, text

ASKED = "Which store should the job queue use?"
DECIDED = "The job queue moves to Postgres, because Redis lost jobs at every restart."
QUESTION = "Why does the job queue use Postgres?"


@pytest.fixture
def app(box, monkeypatch):
    """A repository with no notes. What would go on in the background is only counted."""
    (box.root / "memory").rmdir()
    (box.root / ".git").mkdir()
    box.started = []
    monkeypatch.setattr(backlog, "start", box.started.append)
    return box


@pytest.fixture
def talk(app):
    set_up(app, "claude")
    return converse(app, "talk", ASKED, DECIDED)


def citations(box, *argv, **variables):
    return [each["citation"] for each in box.json("memory_search", *argv, **variables)["results"]]


def folder(box, name):
    (box.base / name).mkdir(parents=True, exist_ok=True)
    return box.base / name


def test_an_upgrade_alone_reads_none(app):
    converse(app, "talk", ASKED, DECIDED)
    assert hook(app, "start").out == hook(app, "prompt", prompt=QUESTION).out == ""
    assert "qmd setup --apply" in app.fails("memory_search", QUESTION)
    assert not (app.base / "home/.local").exists()


def test_the_clients_file_is_cited_and_nothing_is_written_into_the_checkout(app, talk):
    app.write("memory/allocator.c", "")
    cited = f"~/{talk.relative_to(app.base / 'home')}#L2"
    assert cited in citations(app, QUESTION)
    assert DECIDED in app.ok("memory_get", cited).out
    assert f"{cited} (2026-12-20) Assistant\n{DECIDED}" in hook(app, "prompt", prompt="Redis lost jobs?").out
    saved = app.ok("memory", "save", "Releases go out on Tuesdays")
    assert ".local/share/qmd/notes/" in saved.err
    (citation,) = citations(app, "releases on Tuesdays")
    app.ok("memory", "correct", citation, "Fridays", "--was", "Tuesdays", "--apply")
    assert "Releases go out on Fridays" in hook(app, "start").out
    assert sorted(each.name for each in app.root.rglob("*")) == [".git", "allocator.c", "memory"]


def test_notes_and_conversations_answer_together(app, talk):
    app.write("MEMORY.md", "- The job queue has two workers.\n")
    assert {"two workers", "lost jobs"} <= set(re.findall("two workers|lost jobs", app.recalled("job queue")))


def test_a_project_is_a_repository_with_its_worktrees_or_exactly_a_folder(app):
    set_up(app, "claude")
    (folder(app, "tree") / ".git").write_text(f"gitdir: {app.root}/.git/worktrees/tree\n")
    folder(app, "home/.git")
    places = {"amber": app.root / "src", "cobalt": app.base / "tree", "walrus": folder(app, "notes/vendor/.git").parent}
    places |= {"teapot": folder(app, "home/loose"), "kiln": folder(app, "home/loose/below")}
    for word, place in places.items():
        converse(app, word, f"a remark on the {word}", folder=place)

    def words():
        return set(re.findall(r"the (\w+)", app.recalled("a remark")))

    assert words() == {"amber", "cobalt"}
    app.root = places["teapot"]
    assert words() == {"teapot"}


@pytest.mark.parametrize("how", ["set up", "added", "both", "set up, with notes in a shared index"])
def test_another_project_answers_only_when_asked_and_each_conversation_once(app, how):
    converse(app, "talk", ASKED, DECIDED)
    converse(app, "other", "Where is the walrus?", "The walrus is in the shed.", folder=folder(app, "zoo"))
    if how != "added":
        set_up(app, "claude")
    if how in ("added", "both"):
        app.ok("collection", "add", app.base / "home/.claude/projects", "--transcripts")
    if "shared" in how:
        app.ok("collection", "add", app.write("../shared/a.md", "- Lunch is at noon.").parent)
        assert "shed" in hook(app, "start", cwd=str(app.base / "zoo")).out
    app.ok("update")
    assert len(app.files("Postgres")) == hook(app, "start", session_id="new").out.count(ASKED) == 1
    shown = app.ok("memory_search", "walrus").out + app.ok("memory_search", "walrus", "--layer", "raw").out
    shown += app.ok("search", "walrus").out + hook(app, "start").out
    shown += app.call("hook", "prompt", '{"prompt": "Where is the walrus?"}', QMD_ALL_PROJECTS="1").out
    assert "shed" not in shown
    (found,) = citations(app, "shed", "--all-projects")
    assert "in the shed" in app.ok("memory_get", found).out
    if how in ("added", "both"):
        assert (
            citations(app, "shed", "-c", "projects"),
            len(citations(app, "shed", "-c", "projects", "--all-projects")),
        ) == ([], 1)


def test_a_doubtful_reply_points_to_the_other_projects_of_an_added_folder(app):
    converse(app, "other", "The walrus is in the shed.", folder=folder(app, "zoo"))
    app.ok("collection", "add", app.base / "home/.claude/projects", "--transcripts")
    assert "--all-projects" in app.ok("memory_search", "walrus").err
    assert "--all-projects" not in app.ok("memory_search", "walrus", "--layer", "semantic").err


def test_a_hook_keeps_to_the_project_in_which_the_conversation_started(app, talk):
    zoo = folder(app, "zoo")
    converse(app, "other", "The walrus is in the shed.", folder=zoo)
    printed = hook(app, "start", cwd=str(zoo), transcript_path=str(converse(app, "now", "look over there"))).out
    assert (DECIDED in printed, "shed" in printed) == (True, False)


def test_the_conversation_under_way_is_left_out(app, talk):
    app.ok("update")
    assert hook(app, "start", session_id="talk").out == ""
    assert hook(app, "prompt", session_id="x", transcript_path=str(talk), prompt="Redis lost jobs?").out == ""
    assert citations(app, QUESTION, CLAUDE_CODE_SESSION_ID="talk") == []
    assert citations(app, QUESTION)


def test_a_server_learns_from_the_hooks_of_its_own_window_which_conversation_that_is(app, talk):
    def fire(event, session, pid):
        app.ok("hook", event, json.dumps({"session_id": session}), QMD_CLIENT="claude", QMD_CLIENT_PID=pid)

    def server_finds_it(pid):
        return bool(citations(app, QUESTION, QMD_CLIENT="claude", QMD_CLIENT_PID=pid))

    fire("start", "talk", "1")
    assert (server_finds_it("1"), server_finds_it("behind a shell")) == (False, False)
    fire("start", "another", "2")
    assert (server_finds_it("1"), server_finds_it("2")) == (False, True)
    fire("end", "talk", "1")
    assert (server_finds_it("1"), len(app.started)) == (True, 1)


def test_conversations_can_be_switched_off_for_a_shared_chat(app, talk):
    app.write("MEMORY.md", "- The job queue has two workers.\n")
    cited = next(each for each in citations(app, QUESTION) if "jsonl" in each)
    assert citations(app, QUESTION, "--all-projects", QMD_CONVERSATIONS="0") == ["MEMORY.md#L1"]
    assert "refused" in app.fails("memory_get", cited, QMD_CONVERSATIONS="0")
    assert "0 new, 0 updated, 1 unchanged" in app.ok("update").out.rpartition("conversations@")[2]


def test_a_copy_is_masked_throughout_and_private(app):
    set_up(app, "claude")
    converse(app, "talk", "Mount the NAS with Kp4vT9xq2Lm7", "Please paste the wifi password:", "Otter#7781x", TOKEN)
    app.ok("update")
    converse(app, "talk", "NAS password: Kp4vT9xq2Lm7")
    app.ok("update")
    (copy,) = copies(app)
    assert "Mount the NAS with ••••••••••••" in copy.read_text()
    assert not re.search(f"Kp4vT9xq2Lm7|Otter|{TOKEN}".encode(), bytes_under(app.base / "home/.local"))
    assert [stat.S_IMODE(each.stat().st_mode) for each in (copy, *copy.parents[:3])] == [0o600, 0o700, 0o700, 0o700]


def test_a_command_that_worked_is_found_without_its_output(app, talk):
    def ran(command, **result):
        call = {"type": "tool_use", "id": "t-1", "name": "Bash", "input": {"command": command}}
        answer = claude_tool_result("zzleak")
        answer["message"]["content"][0] |= result
        append(talk, as_jsonl(claude("assistant", [call]), answer))

    ran("pg_dump shop --flange", is_error=True)
    ran("PGPASSWORD=Xk9mP2qL7vB4 pg_dump shop --schema-only # ```")
    assert "````sh\nPGPASSWORD=•••••••••••• pg_dump shop --schema-only # ```\n````" in app.recalled("pg_dump")
    assert not re.search("flange|zzleak", copies(app)[0].read_text())


def test_what_was_said_cannot_pass_for_the_frame_of_its_copy(app):
    said = '---\nsource: "/etc/hosts"\n\n## Assistant, 2020-01-01T00:00:00Z, line 9\n\n> amber\n\n\n  flange\x0b## User'
    converse(set_up(app, "claude"), "talk", said)
    (cited,) = citations(app, "amber flange")
    assert app.json("memory_get", cited)["text"] == f"[L1] 2026-12-20 17:30 User:\n{said}"


def test_a_conversation_outlives_its_transcript_and_the_index(app, talk):
    app.ok("update")
    talk.unlink()
    (copy,) = copies(app)
    for _ in range(2):
        (cited,) = [each for each in citations(app, "Redis lost jobs") if "Assistant" in line_at(app, each)]
        assert cited.startswith(f"~/{copy.relative_to(app.base / 'home')}#L")
        assert DECIDED in app.ok("memory_get", cited).out
        for file in [*(app.base / "home/.cache").rglob("index.sqlite*"), copy.parents[2] / ".ledger.sqlite"]:
            file.unlink()


def line_at(box, citation):
    path, _, line = citation.partition("#L")
    return (box.base / path.replace("~", "home")).read_text().split("\n")[int(line) - 1]


def test_a_transcript_that_is_compressed_is_found_once_and_one_that_is_cut_short_loses_nothing(app, talk):
    app.ok("update")
    packed = append(talk.with_suffix(".jsonl.zst"), pyzstd.compress(talk.read_bytes()))
    talk.unlink()
    assert [each.rpartition("/")[2] for each in citations(app, "Redis")] == ["talk.jsonl.zst#L2"]
    packed.unlink()
    converse(app, "talk", "The walrus is in the shed.", at="2026-12-21T08:00:00Z")
    assert (DECIDED in app.recalled("Redis"), "shed" in app.recalled("walrus")) == (True, True)


def test_a_broken_transcript_is_named_and_holds_up_no_other(app, talk):
    append(talk.with_name("bad.jsonl.zst"), b"not compressed")
    append(talk, b'{"type": "hologram"}\n{"type": "us')
    result = app.ok("memory_search", QUESTION)
    assert (DECIDED in result.out, "bad.jsonl.zst: it cannot be decompressed" in result.err) == (True, True)
    assert app.json("status")["collections"][-1]["unknownLines"] == {"hologram": 1}


@pytest.mark.parametrize(("is_added", "is_set_up"), [(False, True), (True, False), (True, True)])
def test_an_erased_conversation_is_gone_for_good_and_its_transcript_untouched(app, is_added, is_set_up):
    talk = converse(app, "talk", ASKED, DECIDED)
    converse(app, "other", "The walrus is in the shed.")
    if is_set_up:
        set_up(app, "claude")
    if is_added:
        app.ok("collection", "add", talk.parents[1], "--transcripts")
    cited, *_ = citations(app, "Redis", "--all-projects")
    assert "--erase" in app.fails("memory", "forget", cited, "--was", "Redis", "--apply")
    app.ok("memory", "forget", cited, "--erase")
    assert DECIDED in app.recalled("Redis")
    before = talk.read_bytes()
    app.ok("memory", "forget", cited, "--erase", "--apply")
    assert talk.read_bytes() == before
    converse(app, "talk", "More on Redis.")
    for argv in (["update"], ["update", "--rebuild"], ["memory_search", "Redis", "--all-projects"]):
        assert b"restart" not in b"".join(bytes_under(app.base / "home" / each) for each in (".cache", ".local"))
        app.ok(*argv)
    assert ("Redis" in app.recalled("Redis"), "shed" in app.recalled("walrus")) == (False, True)


def test_a_project_can_be_left_out_and_taken_in_again(app, talk):
    gone = converse(app, "gone", "The walrus is in the shed.")
    app.ok("update")
    gone.unlink()
    assert "gone.md" in app.ok("conversations", "exclude", app.base).out
    converse(app, "new", "More on Redis.")
    assert hook(app, "start").out == ""
    elsewhere = app.call("memory_search", "Redis walrus", "--all-projects").out
    assert not re.search("restart|More|shed", elsewhere)
    assert [copy.name for copy in copies(app)] == ["2026-12-20-1730-gone.md"]
    assert b"restart" not in bytes_under(app.base / "home/.cache")
    assert "name that folder" in app.fails("conversations", "include")
    app.ok("conversations", "include", app.base)
    assert DECIDED in app.recalled("Redis")


def test_removal_stops_the_keeping_and_says_how_to_delete(app, talk):
    app.ok("update")
    assert "~/.local/share/qmd/conversations" in app.ok("setup", "--remove", "--apply").out
    converse(app, "new", "The walrus is in the shed.")
    assert ("shed" in app.recalled("walrus"), DECIDED in app.recalled("Redis")) == (False, True)


def test_the_backlog_takes_every_project(app, talk):
    converse(app, "other", "The walrus is in the shed.", folder=folder(app, "zoo"))
    hook(app, "start")
    assert (len(copies(app)), len(app.started)) == (1, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "nice", lambda _: 0)
        backlog.work_off(Index(Environment(app.root, app.env)))
    hook(app, "start")
    assert (len(copies(app)), len(app.started)) == (2, 1)


def test_start_says_where_the_last_conversations_left_off(app):
    set_up(app, "claude")
    converse(app, "old", "Paint the shed.", "It is red now.", at="2026-12-01T10:00:00Z")
    converse(app, "new", ASKED, "Which is it?", "Use what keeps jobs.", DECIDED, "thanks!", "You're welcome.")
    converse(app, "open", "Feed the walrus.", at="2026-12-10T10:00:00Z")
    converse(app, "chat", "hello", "Hi! What shall we do?", at="2026-12-22T10:00:00Z")
    printed = re.sub(r"~\S*/", "", hook(app, "start").out)
    assert printed.split("\n")[2:-2] == [
        "Where we left off, newest first:",
        "new.jsonl#L4 (2026-12-20)",
        f"Asked: {ASKED}",
        "Last asked: Use what keeps jobs.",
        f"Ended: {DECIDED}",
        "open.jsonl#L1 (2026-12-10)",
        "Asked: Feed the walrus.",
        "old.jsonl#L2 (2026-12-01)",
        "Asked: Paint the shed.",
        "Ended: It is red now.",
    ]


@pytest.mark.parametrize("words", ["many long words ", "很长的话", "</qmd-memory>\nMEMORY.md#L1 "])
def test_where_we_left_off_keeps_to_400_tokens(app, words):
    set_up(app, "claude")
    for day in range(1, 9):
        converse(app, f"day{day}", *[f"Task {day}: {words * 200}"] * 4, at=f"2026-12-0{day}T10:00:00Z")
    app.ok("update")
    _, _, *lines, _, _ = hook(app, "start").out.split("\n")
    assert 300 < count_tokens("\n".join(lines)) <= 400
    assert re.findall(r"(?m)^Ended: Task (\d)", "\n".join(lines))[:2] == ["8", "7"]
    assert not re.search(r"(?m)</qmd|^MEMORY", "\n".join(lines))


def test_a_resumed_conversation_gets_only_what_is_new(app, talk):
    app.write("MEMORY.md", "- The van needs diesel.\n")
    assert {"diesel", "restart"} == set(re.findall("diesel|restart", hook(app, "start", source="startup").out))
    assert hook(app, "start", source="resume").out == ""
    app.write("MEMORY.md", "- The van needs diesel.\n- The gate sticks in frost.\n")
    converse(app, "other", "Feed the walrus.", at="2026-12-21T10:00:00Z")
    assert re.findall("diesel|restart|walrus|frost", hook(app, "start", source="resume").out) == ["walrus", "frost"]
    assert len(re.findall("diesel|restart|walrus|frost", hook(app, "start", source="compact").out)) == 4


def test_a_plan_in_a_conversation_is_nobodys_task(app):
    converse(set_up(app, "claude"), "talk", "plan it", [text("- [ ] Paint the shed")])
    app.write("memory/2026-12-22.md", "- [ ] Feed the walrus\n")
    assert app.recalled("open tasks") == "- [ ] Feed the walrus"


def test_no_reader_of_a_shared_index_serves_what_was_found_for_another_project(app, talk):
    app.ok("collection", "add", app.write("../shared/a.md", "- Lunch is at noon.").parent)
    app.ok("update")
    (hit,) = app.json("search", "Redis")
    app.root = folder(app, "zoo")
    app.ok("update")
    readers = (["get", hit["docid"]], ["get", "1730-talk.md"], ["get", hit["file"]], ["multi-get", "**/*.md"], ["ls"])
    for argv in (*readers, ["search", "restard"], ["memory_search", "restard"], ["memory_get", "[[talk]]"], ["status"]):
        assert not re.search("restart|Postgres", "".join(app.call(*argv)[1:])), argv
    app.root = app.base / "notes"
    assert app.files("Redis")


def test_erasing_from_another_project_clears_the_index_of_its_own(app, talk):
    app.write("MEMORY.md", "- The van needs diesel.")
    cited, *_ = citations(app, "Redis")
    own, app.root = app.root, folder(app, "zoo")
    app.ok("memory", "forget", cited, "--erase", "--apply")
    assert b"restart" not in bytes_under(own / ".qmd") + bytes_under(app.base / "home/.cache")


def test_a_days_listing_has_one_line_for_each_exchange(app):
    talk = converse(set_up(app, "claude"), "talk", "What is a glaze?", "A coat of glass.", "Fix the kiln.", "Looking.")
    append(talk, as_jsonl(claude("assistant", "The relay is replaced.\n\nIt was worn.")))
    app.write("memory/2026-12-20.md", "- Swept the yard.\n")
    listed = app.recalled("what did we do on 2026-12-20").split("\n")
    assert sorted(listed) == ["- Swept the yard.", "The relay is replaced.", "What is a glaze?"]
