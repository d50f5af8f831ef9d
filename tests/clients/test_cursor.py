"""Cursor: its transcripts, its hooks, and what `setup` writes for it."""

import json
import re

import pytest

from indexer.notes.transcripts.reader import Conversation
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.setup.install import remove
from tests.conversations import copies, set_up
from tests.transcript_lines import append, as_jsonl, read, text

CURSOR = CLIENTS["cursor"]


def line(role, *blocks):
    return {"role": role, "message": {"content": [text(each) if isinstance(each, str) else each for each in blocks]}}


def query(words, time="Sunday, Dec 20, 2026, 5:30 PM (UTC)"):
    return line("user", f"<timestamp>{time}</timestamp>\n<user_query>\n{words}\n</user_query>")


def project_folder(box, workspace):
    return box.base / "home/.cursor/projects" / re.sub("[^A-Za-z0-9]+", "-", str(workspace)).strip("-")


def converse(box, workspace, name="talk-1/talk-1", answer="The cart lost its index."):
    file = project_folder(box, workspace) / f"agent-transcripts/{name}.jsonl"
    return append(file, as_jsonl(query("Why is the cart slow?"), line("assistant", answer)))


def folders(box):
    return [each.folder for each in CURSOR.transcripts(Environment(box.root, box.env))]


def hook(box, event, conversation, client="cursor", **more):
    """As Cursor runs one: outside the project, which only `workspace_roots` names."""
    fields = {"conversation_id": conversation, "cursor_version": "3.20.17", "workspace_roots": [str(box.root)], **more}
    project, box.root = box.root, box.base / "home/.cursor"
    result = box.call("hook", event, json.dumps(fields | {"transcript_path": None}), QMD_CLIENT=client)
    box.root = project
    return result


def test_only_what_was_said_is_read():
    readings = read(
        line("user", "<attached_files>\na file's words\n</attached_files>\n<user_query>Fix the <b> tag.</user_query>"),
        line("user", "<agent_skills>\nsome skills\n</agent_skills>"),
        line("assistant", "Looking.\n\n[REDACTED]", {"type": "tool_use", "name": "Shell", "input": {"command": "ls"}}),
        line("assistant", "[REDACTED]", {"type": "thinking", "text": "a private thought"}),
        {"type": "turn_ended", "status": "success"},
        line("user", "Thanks."),
    )
    assert [(each.line, each.text) for each in readings] == [(1, "Fix the <b> tag."), (3, "Looking."), (6, "Thanks.")]


@pytest.mark.parametrize(
    ("time", "moment"),
    [
        ("Sunday, Dec 20, 2026, 5:30 PM (UTC-7)", "2026-12-20T17:30:00-07:00"),
        ("Friday, December 4, 2026, 12:05 AM (UTC+5:30)", "2026-12-04T00:05:00+05:30"),
        ("Sunday, Dec 20, 2026, 5:30 PM (UTC)", "2026-12-20T17:30:00+00:00"),
        ("Sunday, Dec 40, 2026, 5:30 PM (UTC+99)", None),
    ],
)
def test_a_reply_has_the_time_of_its_question(time, moment):
    readings = read(query("When?", time), line("assistant", "Now."))
    assert [each.moment and each.moment.isoformat() for each in readings] == [moment, moment]


@pytest.mark.parametrize("odd", [None, 7, [], [None], {"content": 7}, {"content": [{"text": []}]}])
def test_a_malformed_record_gives_no_message(odd):
    for record in ({"role": "user", "message": odd}, {"role": "assistant", "message": odd}):
        assert list(CURSOR.read(record, 1, Conversation("talk"))) == []
    assert not CURSOR.wrote({"role": odd, "message": {}})


def test_both_layouts_are_kept_and_subagents_are_not(box):
    set_up(box, "cursor")
    converse(box, box.root)
    converse(box, box.root, "talk-2")
    converse(box, box.root, "talk-1/subagents/helper")
    box.ok("update")
    assert [file.name for file in copies(box)] == ["2026-12-20-1730-talk-1.md", "2026-12-20-1730-talk-2.md"]


@pytest.mark.parametrize("name", ["my shop/web_app", ".hidden/v1.2", "商店/web"])
def test_the_folder_is_found_from_a_name_without_its_punctuation(box, name):
    workspace = box.base / name
    converse(box, workspace)
    assert folders(box) == []
    workspace.mkdir(parents=True)
    assert folders(box) == [str(workspace)]


@pytest.mark.parametrize("rival", ["shop/web", "shop-web/商店"])
def test_a_name_that_fits_two_folders_is_not_guessed(box, rival):
    workspace = box.base / "shop-web"
    workspace.mkdir()
    (box.base / rival).mkdir(parents=True)
    converse(box, workspace)
    assert folders(box) == []
    append(project_folder(box, workspace) / ".workspace-trusted", as_jsonl({"workspacePath": str(workspace)}))
    assert folders(box) == [str(workspace)]


def test_the_start_hook_brings_the_rules_and_the_workspaces_other_conversations(box):
    set_up(box, "cursor")
    converse(box, box.root)
    converse(box, box.root, "talk-2/talk-2", "This one is under way.")
    context = hook(box, "start", "talk-2").json["additional_context"]
    assert ("memory_search" in context, "lost its index" in context, "under way." in context) == (True, True, False)


def test_the_prompt_hook_answers_in_json_or_not_at_all():
    assert json.loads(CURSOR.hook_output("prompt", "A line.")) == {"continue": True, "additional_context": "A line."}
    assert CURSOR.hook_output("prompt", "") == ""


def test_claude_codes_hooks_run_by_cursor_use_up_no_lines(box):
    set_up(box, "claude", "cursor")
    converse(box, box.root)
    fields = {"session_id": "now", "cwd": str(box.root), "source": "resume"}
    of_claude = hook(box, "start", "now", client="claude", **fields)
    assert (of_claude.out, "this hook is Claude Code's" in of_claude.err) == ("", True)
    assert "lost its index" in hook(box, "start", "now", **fields).out
    assert "lost its index" not in hook(box, "start", "now", **fields).out


def test_setup_keeps_the_users_hooks_and_takes_its_own_out_again(box):
    own = json.dumps({"version": 1, "hooks": {"sessionStart": [{"command": "./greet.sh"}]}}, indent=2)
    file = append(box.base / "home/.cursor/hooks.json", own.encode())
    set_up(box, "cursor")
    hooks = json.loads(file.read_text())["hooks"]
    assert {name: sorted(each["command"].split()[-1] for each in listed) for name, listed in hooks.items()} == {
        "sessionStart": ["./greet.sh", "start"], "beforeSubmitPrompt": ["prompt"], "sessionEnd": ["end"],
    }  # fmt: skip
    assert "--write" in json.loads(file.with_name("mcp.json").read_text())["mcpServers"]["qmd"]["args"]
    printed = box.json("setup", "cursor", "--hooks")
    assert (printed["version"], printed["hooks"].keys()) == (1, hooks.keys())
    remove(Environment(box.root, box.env), CURSOR, apply=True)
    assert [each.read_text() for each in file.parent.iterdir()] == [own]
