"""Gemini CLI: its transcripts, its hooks, and what `setup` writes for it."""

import json
import subprocess
import tomllib

import pytest

from indexer.notes.transcripts.reader import Conversation, Message, Undo
from qmd.clients import CLIENTS, typed
from qmd.config.environment import Environment
from qmd.setup.install import remove
from tests.conversations import copies, set_up
from tests.transcript_lines import MOMENT, append, as_jsonl, claude, read

GEMINI = CLIENTS["gemini"]
SESSION = "0a1b2c3d-1111-4222-8333-444455556666"
NAME = "session-2026-12-20T17-30-0a1b2c3d"
HEADER = {"sessionId": SESSION, "projectHash": "f00d", "startTime": MOMENT, "kind": "main"}
TOUCH = {"$set": {"lastUpdated": MOMENT}}


def message(kind, name, *parts, **fields):
    content = [{"text": each} if isinstance(each, str) else each for each in parts]
    return {"id": name, "timestamp": MOMENT, "type": kind, "content": content, **fields}


def user(name, *parts, **fields):
    return message("user", name, *parts, **fields)


def reply(name, words, *calls):
    thoughts = [{"subject": "Weighing", "description": "a private thought"}]
    return message("gemini", name, thoughts=thoughts, model="flash", toolCalls=list(calls)) | {"content": words}


def result(output):
    return {"functionResponse": {"id": "c", "response": {"output": output}}}


def call(tool, output, status="success", **arguments):
    return {"id": f"{tool} {arguments}", "name": tool, "args": arguments, "status": status, "result": [result(output)]}


def shell(command, output="Output: fine", status="success"):
    return call("run_shell_command", f"<untrusted_context>\n{output}\n</untrusted_context>", status, command=command)


def removal(*names):
    return {"$patch": {"removeIds": list(names)}}


def said(*records):
    messages = []
    for each in read(*records):
        assert isinstance(each, Message | Undo), each
        messages = [*messages, each] if isinstance(each, Message) else [old for old in messages if old.line < each.line]
    return [each.text for each in messages]


def chats(box, name="notes", folder=None, home="home/.gemini"):
    marker = box.base / home / "tmp" / name / ".project_root"
    return append(marker, str(folder or box.root).encode()).with_name("chats")


def kept(box):
    box.ok("update")
    return "".join(file.read_text() for file in copies(box))


def test_an_ordinary_conversation_gives_its_words_and_working_commands_once():
    assert said(
        HEADER,
        user("0", "<session_context>\nThe folder holds two files.\n</session_context>"),
        user("1", "Build it.", "<hook_context>&lt;qmd-memory&gt;old&lt;/qmd-memory&gt;</hook_context>"),
        TOUCH,
        reply("2", "Building."),
        reply("2", "Building.", shell("make", status="scheduled")),
        reply("2", "Building.", shell("make")),
        reply("2", "Building.", shell("make"), call("read_file", "a file's words")),
        user("3", result("Output: fine"), "more of a tool's output"),
        message("info", "4", "An update is out."),
        message("gemini", "5", {"text": "a private thought", "thought": True}),
        message("gemini", "6", "[The previous response was interrupted before it completed.]"),
        reply("7", "It builds."),
        {"$patch": {"updates": [{"id": "7", "content": [{"text": "It builds."}]}]}},
    ) == ["Build it.", "Building.", "```sh\nmake\n```", "It builds."]


@pytest.mark.parametrize(
    "failed",
    [
        shell("make", "Output: no rule\nExit Code: 2\nProcess Group PGID: 7"),
        shell("make", "Output: (empty)\nSignal: 9"),
        shell("make", "Command was cancelled by user before it could complete."),
        shell("make", "Command moved to background (PID: 7)."),
        shell("make", status="error"),
    ],
)
def test_a_command_that_did_not_work_is_left_out(failed):
    assert said(reply("1", "", failed)) == []


@pytest.mark.parametrize(
    "injected",
    [
        "<hook_context>from a hook</hook_context>",
        "Here is the user's editor context as a JSON object.\n{}",
        "I ran the following shell command:\n```sh\nenv\n```\n\nits output",
        "System: Potential loop detected. Details: none",
        "Please continue.",
    ],
)
def test_what_the_client_injects_is_neither_kept_nor_searched_for(injected):
    assert (said(user("1", injected)), typed(injected)) == ([], "")


def test_attached_files_and_expanded_commands_are_not_the_users_words():
    assert said(
        user("1", "Read @a.txt", "\n--- Content from referenced files ---", "a file's words"),
        user("2", "A long canned prompt.", displayContent=[{"text": "/review the cart"}]),
    ) == ["Read @a.txt", "/review the cart"]


def test_the_users_words_in_the_middle_of_a_turn_are_kept():
    asking = call("ask_user", json.dumps({"answers": {"0": "Postgres"}}), questions=[{"question": "Which store?"}])
    plan = call("exit_plan_mode", "Plan rejected. User feedback: Keep the old API.\n\nThe plan is stored at: /p")
    hint = "User steering update:\n<user_input>\nSkip the docs.\n</user_input>\nInternal instruction: plan again."
    readings = read(reply("1", "", asking, plan), user("2", hint, result("output")))
    assert [(each.speaker.lower(), each.text) for each in readings] == [
        ("assistant", "Which store?"), ("user", "Postgres"), ("user", "Keep the old API."), ("user", "Skip the docs."),
    ]  # fmt: skip


TWO_TURNS = [user("1", "First?"), reply("2", "One."), user("3", "Second?"), reply("4", "Two.")]
COMPRESSION = [
    user("5", "A summary."),
    message("gemini", "6", "Got it."),
    user("7", "Second?"),
    message("gemini", "8", "Two."),
    removal("1", "2", "3", "4"),
]


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ([{"$rewindTo": "3"}], ["First?", "One."]),
        ([{"$rewindTo": "3"}, {"$rewindTo": "1"}], []),
        ([message("info", "5", "Cancelled."), removal("3", "4", "5")], ["First?", "One."]),
        ([removal("1")], ["First?", "One.", "Second?", "Two."]),
        (COMPRESSION, ["First?", "One.", "Second?", "Two."]),
        ([*COMPRESSION, {"$rewindTo": "7"}], ["First?", "One."]),
    ],
)
def test_turns_that_were_taken_back_go_and_compressed_ones_stay(changes, left):
    assert said(*TWO_TURNS, *changes, user("9", "Next?")) == [*left, "Next?"]


def test_its_lines_and_claude_codes_are_told_apart():
    def writers(record):
        return [name for name, client in CLIENTS.items() if client.wrote(record)]

    assert [writers(each) for each in (HEADER, TOUCH, *TWO_TURNS[:2])] == [["gemini"]] * 4
    assert writers(claude("user", "Hello.")) == ["claude"]


@pytest.mark.parametrize("odd", [None, 7, "\ud800", [], [None, [1]], {"text": 1}, [{"text": {}}]])
def test_a_malformed_record_raises_nothing(odd):
    tools = [call(tool, "{}", questions=odd, command=odd) for tool in ("ask_user", "run_shell_command")]
    tools += [tool | {key: odd} for tool in tools for key in tool]
    whole = [HEADER, user("1", "Hi.", displayContent="Hi."), reply("2", "Yes.", *tools), {"$rewindTo": "1"}, removal()]
    conversation = Conversation("talk")
    for record in [*(each | {key: odd} for each in whole for key in each), *whole, {"$patch": {"removeIds": odd}}]:
        GEMINI.wrote(record)
        list(GEMINI.read(record, 1, conversation))
    assert [each.text for each in GEMINI.read(user("3", "Still here."), 2, conversation)] == ["Still here."]


def test_the_state_of_a_long_conversation_stays_small():
    conversation = Conversation("talk")
    for line in range(1, 1000):
        list(GEMINI.read(user(str(line), "Many words. " * 20), line, conversation))
    assert len(json.dumps(conversation.state)) < 6000


def test_only_the_main_conversations_of_a_known_folder_are_kept(box):
    set_up(box, "gemini")
    folder = chats(box)
    append(folder / f"{NAME}.jsonl", as_jsonl(HEADER, user("1", "the main one")))
    append(chats(box, home="home/.cache/.gemini") / "session-b.jsonl", as_jsonl(HEADER, user("1", "sandboxed")))
    append(folder / f"{NAME}.jsonl.unreadable-1", as_jsonl(HEADER, user("1", "stray backup")))
    append(folder / SESSION / "agent.jsonl", as_jsonl(HEADER, user("1", "stray subagent")))
    append(folder / "session-c.jsonl", as_jsonl(HEADER | {"kind": "subagent"}, user("1", "stray subagent")))
    append(folder.parents[1] / "f00d/chats/session-d.jsonl", as_jsonl(HEADER, user("1", "stray folder")))
    chats(box, "never-talked")
    text = kept(box)
    assert ("the main one" in text, "sandboxed" in text, "stray" in text) == (True, True, False)


def test_an_older_document_is_kept_once_even_after_it_is_resumed(box):
    set_up(box, "gemini")
    folder = chats(box)
    append(folder / f"{NAME}.json", json.dumps(HEADER | {"messages": TWO_TURNS}, indent=2).encode())
    append(folder / "session-broken.json", b'{"messages": [')
    assert kept(box).count("Second?") == 1
    append(folder / f"{NAME}.jsonl", as_jsonl(HEADER, *TWO_TURNS, user("5", "Third?")))
    text = kept(box)
    assert (text.count("Second?"), text.count("Third?")) == (1, 1)


def test_the_start_hook_answers_in_json_and_leaves_out_a_resumed_conversation(box):
    set_up(box, "gemini")
    folder = chats(box)
    append(folder / f"{NAME}.jsonl", as_jsonl(HEADER, user("1", "Is @cart.py slow?"), reply("2", "The index is gone.")))

    def start(session):
        fields = {"session_id": session, "cwd": str(box.root), "transcript_path": str(folder / "session-new.jsonl")}
        return box.call("hook", "start", json.dumps(fields), QMD_CLIENT="gemini").json

    output = start("another")["hookSpecificOutput"]
    assert output["hookEventName"] == "SessionStart"
    assert "Is \\@cart.py slow?" in output["additionalContext"]
    assert start(SESSION) == {}


def test_setup_adds_to_the_users_files_and_takes_it_out_again(box):
    box.env["GEMINI_CLI_HOME"] = str(box.base / "elsewhere")
    home = box.base / "elsewhere/.gemini"
    own = {"settings.json": '{\n  "ui": {"theme": "dark"}\n}\n', "GEMINI.md": "Answer briefly.\n"}
    for name, text in own.items():
        append(home / name, text.encode())
    set_up(box, "gemini")
    settings = json.loads((home / "settings.json").read_text())
    assert "--write" in settings["mcpServers"]["qmd"]["args"]
    hooks = {name: group["hooks"][0] for name, (group,) in settings["hooks"].items()}
    assert {name: (hook["command"].split()[-1], hook["timeout"]) for name, hook in hooks.items()} == {
        "SessionStart": ("start", 10_000), "BeforeAgent": ("prompt", 10_000), "SessionEnd": ("end", 10_000),
    }  # fmt: skip
    assert box.json("setup", "gemini", "--hooks")["hooks"].keys() == hooks.keys()
    assert "memory_search" in (home / "GEMINI.md").read_text()
    (rule,) = tomllib.loads((home / "policies/qmd.toml").read_text())["rule"]
    assert rule["toolName"] == ["memory_search", "memory_get"]

    uninstalled = hooks["BeforeAgent"]["command"].replace("qmd hook", "gone hook")
    done = subprocess.run(["/bin/sh", "-c", uninstalled], capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (127, b"", b"")

    remove(Environment(box.root, box.env), GEMINI, apply=True)
    assert {file.name: file.read_text() for file in home.iterdir()} == own
