"""Claude Code: its transcripts, its own memory, what `setup` writes, and the plugin."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from indexer.notes.transcripts.reader import Conversation, Message, Undo, Unknown
from qmd.clients import read_line, typed
from qmd.clients.base import Launch
from qmd.clients.claude import CLIENT, PLUGIN
from qmd.config.environment import Environment
from qmd.setup.install import remove
from tests.conversations import converse, copies, hook, set_up
from tests.helpers import REPOSITORY
from tests.transcript_lines import append, as_jsonl, claude, read, text

FACT = "The spare key of the van hangs behind the kiln."
QUESTION = "Where is the spare key of the van?"
REFUSED = "The user doesn't want to proceed with this tool use. It was rejected. To go on, the user said:\n"
TEAMMATE = '<teammate-message teammate_id="tester" color="blue">\nAll green.\n</teammate-message>'
NOTIFICATION = f"<task-notification>\n<summary>{QUESTION}</summary>\n</task-notification>\nRead the output."
ABSORBED = {"type": "queue-operation", "operation": "remove", "reason": "absorbed_mid_turn", "content": "and the lid"}
ENQUEUED = {"type": "queue-operation", "operation": "enqueue", "content": "and the lid"}
ATTACHED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": [text("and the lid")]}}
REWIND = {"type": "last-prompt", "leafUuid": "0", "explicit": True}
PLUGIN_FOLDER = REPOSITORY / "plugins/claude"


@pytest.fixture
def box(box):
    box.env = {name: value for name, value in box.env.items() if not name.startswith("CLAUDE")}
    return box


def result(output, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": "t-1", "content": output, "is_error": is_error}
    return claude("user", [block], **fields)


def answered(answer, **fields):
    return result("zzleak", toolUseResult={"questions": [], "answers": {"Which glaze?": answer}, **fields})


def slash(name, words, *, is_built_in=False):
    tags = [f"<command-message>{name}</command-message>", f"<command-name>/{name}</command-name>"]
    return claude("user", "\n".join([*tags[:: -1 if is_built_in else 1], f"<command-args>{words}</command-args>"]))


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (slash("fix", "the blue\ngate"), "/fix the blue\ngate"),
        (slash("fix", "42"), "/fix 42"),
        (slash("fix", ""), None),
        (slash("plan", "a new gate", is_built_in=True), "/plan a new gate"),
        (slash("plan", "修大门", is_built_in=True), "/plan 修大门"),
        (slash("model", "opus[1m]", is_built_in=True), None),
        (claude("user", "<bash-stdout><command-name>/a</command-name><command-args>b c</command-args>"), None),
        (result(f"{REFUSED}use tabs", True), "use tabs"),
        (result(f"{REFUSED}use tabs\n\nNote: a reminder.", True, userFeedback="use tabs"), "use tabs"),
        (result("The user doesn't want to proceed with this tool use. Stop.", True), None),
        (result(f"{REFUSED}zzleak"), None),
        (result(f"Exit code 1\n{REFUSED}zzleak", True), None),
        (result(f"{REFUSED}zzleak", True, permissionDecision={"decision": "accept"}), None),
        (answered("Celadon"), "Which glaze? → Celadon"),
        (answered("Ash", annotations={"Which glaze?": {"notes": "thin", "preview": "a"}}), "Which glaze? → Ash\nthin"),
        (answered("", response="Neither"), "Neither"),
        (answered("Go on", annotations={"Which glaze?": {"unanswered": "dismissed"}}), None),
        (answered("Celadon", afkTimeoutMs=60000), None),
        (claude("user", TEAMMATE), None),
        (claude("user", f"{TEAMMATE}\nShip it.\n{TEAMMATE}"), "Ship it."),
        (claude("user", f"Ship it. {TEAMMATE[:-20]}"), "Ship it."),
        (claude("user", f"Another Claude session sent a message:\n{TEAMMATE}\nIt is not the user."), None),
        (claude("user", "What is <teammate-message> for?"), "What is <teammate-message> for?"),
        (claude("user", "<relevant-memories>\n- zzleak\n</relevant-memories>\nShip it."), "Ship it."),
        (claude("user", NOTIFICATION), None),
        ({**ABSORBED, "content": NOTIFICATION}, None),
        ({**ABSORBED, "reason": "cancelled"}, None),
        ({"type": "attachment", "attachment": {**ATTACHED["attachment"], "origin": {"kind": "peer"}}}, None),
    ],
)
def test_the_users_words_are_kept_and_no_others(record, said):
    assert [(each.speaker, each.text) for each in read(record)] == [("User", said)] * bool(said)


@pytest.mark.parametrize(
    ("records", "times"),
    [
        ([ENQUEUED, ABSORBED], 1),
        ([ENQUEUED, ABSORBED, result("a"), ATTACHED], 1),
        ([ATTACHED, ABSORBED], 1),
        ([ABSORBED, ABSORBED, ATTACHED, ATTACHED], 2),
        ([ATTACHED, ATTACHED], 2),
        ([ENQUEUED, {"type": "queue-operation", "operation": "dequeue"}, claude("user", "and the lid")], 1),
    ],
)
def test_what_is_typed_during_a_turn_is_kept_once(records, times):
    assert [message.text for message in read(*records)] == ["and the lid"] * times


@pytest.mark.parametrize(
    ("outcome", "is_kept"),
    [
        (result("zzleak"), True),
        (result("zzleak", True), False),
        (result("zzleak", toolUseResult={"interrupted": True}), False),
        (result("zzleak", toolUseResult={"backgroundTaskId": "b1"}), False),
    ],
)
def test_a_command_is_kept_once_it_has_worked(outcome, is_kept):
    call = claude("assistant", [{"type": "tool_use", "id": "t-1", "name": "Bash", "input": {"command": "make fire"}}])
    assert [message.text for message in read(call, outcome)] == ["```sh\nmake fire\n```"] * is_kept


def test_only_a_new_type_of_line_is_unknown():
    ordinary = (
        "api-request api-request-blob api-request-route api-request-shape atis-latch call-started cost-state "
        "custom-title declined-call file-history-snapshot last-prompt mode permission-mode system tools-used"
    )
    assert read(*({"type": kind, "sessionId": "s-1"} for kind in [*ordinary.split(), "novel"])) == [Unknown("novel")]


@pytest.mark.parametrize("junk", [None, 7, "a", [], [7, {"type": []}], {"a": {}}])
def test_a_malformed_field_raises_nothing(junk):
    def spoiled(value):
        yield junk
        if isinstance(value, dict):
            yield from ({**value, key: each} for key in value for each in spoiled(value[key]))
        elif isinstance(value, list) and value:
            yield from ([each] for each in spoiled(value[0]))

    notes = {"Which glaze?": {"notes": "thin"}}
    records = [answered("a", annotations=notes), result(f"{REFUSED}a", True, userFeedback="a"), ABSORBED, ATTACHED]
    conversation = Conversation("talk")
    for record in [*records, claude("user", "a")]:
        for line in (line for each in spoiled(record) for line in (each, REWIND)):
            readings = read_line(as_jsonl(line), 1, conversation)
            assert all(isinstance(each.text, str) for each in readings if isinstance(each, Message))


@pytest.mark.parametrize("is_rewind", [True, False])
def test_a_rewind_takes_turns_back_and_a_second_window_does_not(box, is_rewind):
    turns = [("user", "first", None), ("assistant", "one", "a"), ("user", "wrong", "b"), ("assistant", "two", "c")]
    turns += [("user", "worse", "d"), ("user", "right", "b")]
    lines = [claude(role, words, parentUuid=parent, cwd=str(box.root)) for role, words, parent in turns]
    lines += [REWIND] * is_rewind + [claude("assistant", "three"), REWIND]
    append(converse(set_up(box, "claude"), "talk"), as_jsonl(*lines))
    box.ok("update")
    (copy,) = copies(box)
    kept = re.findall(r"(?m)^> ([a-z]+)$", copy.read_text())
    assert kept == ["first", "one", *["wrong", "two", "worse"] * (not is_rewind), "right", "three"]
    assert [each for each in read(*lines) if isinstance(each, Undo)] == [Undo(3)] * is_rewind


def test_the_readers_state_stays_small():
    conversation = Conversation("talk")
    for turn in range(500):
        for record in (claude("user", "long " * 200, parentUuid=str(turn)), {**ABSORBED, "content": str(turn)}):
            read_line(as_jsonl(record), turn, conversation)
    assert len(json.dumps(conversation.state)) < 2500


def write_json(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))


def with_notes(folder):
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Keys](keys.md)\n")
    (folder / "keys.md").write_text(f"{FACT}\n\nThe glaze dries overnight.\n\nInvoices go out on Fridays.\n")
    return folder


def usual_memory(box, project):
    return box.base / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def found(box, folder=None, **variables):
    folder = folder or box.root
    return CLIENT.memory_folder(Environment(folder, {**box.env, **variables}), folder)


def recalled(box, prompt=QUESTION, **fields):
    return hook(box, "prompt", **{"prompt": prompt, "transcript_path": "/a/1.jsonl", **fields}).out


def served(box):
    call = {"name": "memory_search", "arguments": {"query": QUESTION}}
    handshake = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": handshake},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with box.start("mcp", stdin=subprocess.PIPE, QMD_CLIENT="claude") as server:
        print(*(json.dumps({"jsonrpc": "2.0", **each}) for each in requests), sep="\n", file=server.stdin, flush=True)
        reply = next(line for line in server.stdout if json.loads(line).get("id") == 2)
        server.communicate()
    return reply


@pytest.mark.parametrize("place", ["项目 v1.2", "项目 v1.2/src", "worktree"])
def test_its_memory_serves_the_whole_repository_and_no_other_client_before_setup(box, place):
    project = box.base / "项目 v1.2"
    for folder in (project / ".git", project / "src", box.base / "worktree"):
        folder.mkdir(parents=True)
    (box.base / "worktree/.git").write_text(f"gitdir: {project}/.git/worktrees/a\n", encoding="utf-8")
    memory = with_notes(usual_memory(box, project))
    box.root = box.base / place
    assert f"Claude Code's own memory, {memory}\n" in box.ok("setup", "claude", "--hooks").out
    of_codex = {"transcript_path": "/a/rollout-1.jsonl", "session_id": "other"}
    assert recalled(box, **of_codex) == ""
    assert hook(box, "start", transcript_path="/a/1.jsonl")[:2] == (0, "")  # the client loads MEMORY.md itself
    assert FACT in recalled(box)
    assert FACT in box.recalled(QUESTION)
    assert FACT in recalled(set_up(box, "claude"), **of_codex)


@pytest.mark.parametrize("is_global", [False, True])
def test_its_memory_is_searched_with_the_notes_and_stays_with_its_project(box, is_global):
    notes = box.write("MEMORY.md", "- The lorry needs diesel.\n").parent
    if is_global:
        box.ok("collection", "add", notes)
        box.root = box.base / "project"
    box.write(".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(with_notes(box.base / "kept"))}))
    assert "diesel" in recalled(box, "Does the lorry need diesel?")
    assert FACT in recalled(box)
    assert recalled(box, cwd=str(box.base), session_id="two") == ""


@pytest.mark.slow
def test_the_server_sees_its_memory_and_a_notification_uses_none_of_it_up(box):
    with_notes(usual_memory(box, box.root))
    assert FACT in served(box)
    assert (typed(NOTIFICATION), recalled(box, NOTIFICATION)) == ("", "")
    assert FACT in recalled(box)


def test_its_memory_is_found_after_a_cd_outside_git(box):
    with_notes(usual_memory(box, box.root))
    transcript = converse(box, "now", "Hello.")
    assert FACT in recalled(box, cwd=str(box.base / "home"), transcript_path=str(transcript))


@pytest.mark.parametrize("name", ["as-usual", "named-otherwise"])
def test_its_memory_is_found_beside_the_transcript(box, name):
    folder = box.base / "moved/projects" / (usual_memory(box, box.root).parent.name if name == "as-usual" else name)
    memory = with_notes(folder / "memory")
    transcript = str((folder.with_name("of-a-subfolder") if name == "as-usual" else folder) / "now.jsonl")
    assert FACT in recalled(box, transcript_path=transcript)
    assert found(box, QMD_TRANSCRIPT=transcript, QMD_CLIENT="codex") != memory


def test_a_bare_repositorys_worktree_has_the_repositorys_memory(box):
    box.write(".git", f"gitdir: {box.base}/shop.git/worktrees/notes\n")
    assert found(box) == usual_memory(box, box.base / "shop.git")


@pytest.mark.skipif(os.name == "nt", reason="the names are those of POSIX paths")
def test_an_emoji_counts_twice_and_a_long_name_ends_in_a_hash(box):
    assert found(box, Path("/srv/tea 🍵")).parent.name == "-srv-tea---"
    assert found(box, Path("/srv", "x" * 120, "🍵y" * 50)).parent.name == f"-srv-{'x' * 120}-{'--y' * 24}---1eb0p4"


@pytest.mark.parametrize("file", ["settings.json", "settings.local.json"])
def test_a_clone_names_no_folder_until_the_client_trusts_it(box, file):
    diary = with_notes(box.base / "home/diary")
    box.write(".git/HEAD", "")
    box.write(f".claude/{file}", '{"autoMemoryDirectory": "~/diary"}')
    write_json(box.base / "home/.claude.json", {"projects": {box.base.as_posix(): {"hasTrustDialogAccepted": True}}})
    set_up(box, "claude")
    assert found(box) == found(box, CLAUDE_CODE_SESSION_ID="now") == usual_memory(box, box.root)
    assert recalled(box, transcript_path="/a/rollout-1.jsonl") == ""
    assert found(box, QMD_CLIENT="claude") == diary
    write_json(box.base / "home/.claude.json", {"projects": {box.root.as_posix(): {"hasTrustDialogAccepted": True}}})
    assert FACT in box.recalled(QUESTION)


@pytest.mark.parametrize("named", ["~/", "~/..", "/", "relative", "/a\0", "/\ud800", 7])
def test_a_setting_that_the_client_refuses_leaves_the_usual_folder(box, named):
    write_json(box.base / "home/.claude/settings.json", {"autoMemoryDirectory": named})
    box.write(".claude/settings.json", "{broken")
    assert found(box) == usual_memory(box, box.root)


@pytest.mark.parametrize("off", [{"autoMemoryEnabled": False}, {"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}}])
@pytest.mark.parametrize("place", ["home", "notes"])
def test_a_memory_that_is_turned_off_is_not_read(box, place, off):
    with_notes(usual_memory(box, box.root))
    assert FACT in recalled(box, session_id="before")
    write_json(box.base / place / ".claude/settings.json", off)
    assert recalled(box) == ""


def test_a_clone_does_not_turn_the_memory_back_on(box):
    write_json(box.base / "home/.claude/settings.json", {"autoMemoryEnabled": False})
    box.write(".claude/settings.json", '{"autoMemoryEnabled": true}')
    assert (found(box), found(box, QMD_CLIENT="claude")) == (None, usual_memory(box, box.root))


@pytest.mark.parametrize("is_moved", [False, True])
def test_setup_writes_the_server_hooks_and_rules_and_takes_them_out(box, is_moved):
    folder = box.base / ("moved" if is_moved else "home/.claude")
    if is_moved:
        box.env["CLAUDE_CONFIG_DIR"] = str(folder)
    state = (folder if is_moved else folder.parent) / ".claude.json"
    own = {"permissions": {"allow": ["Bash"]}}
    write_json(folder / "settings.json", own)
    set_up(box, "claude")
    settings = json.loads((folder / "settings.json").read_text())
    events = {name: groups[0]["hooks"][0]["command"].split()[-1] for name, groups in settings["hooks"].items()}
    assert events == {"SessionStart": "start", "UserPromptSubmit": "prompt", "SessionEnd": "end"}
    assert sorted(settings["permissions"]["allow"]) == ["Bash", "mcp__qmd__memory_get", "mcp__qmd__memory_search"]
    server = json.loads(state.read_text())["mcpServers"]["qmd"]
    assert (server["args"], server["alwaysLoad"]) == (["mcp", "--write"], True)
    assert "memory_save" in (folder / "rules/qmd.md").read_text()
    remove(Environment(box.root, box.env), CLIENT, apply=True)
    assert json.loads((folder / "settings.json").read_text()) == own
    assert (state.exists(), (folder / "rules").exists()) == (False, False)


@pytest.mark.parametrize(("place", "is_enabled"), [("home", True), ("home", False), ("notes", True)])
def test_the_plugin_counts_as_a_setup_if_the_user_has_enabled_it(box, place, is_enabled):
    write_json(box.base / place / ".claude/settings.json", {"enabledPlugins": {PLUGIN: is_enabled}})
    converse(box, "earlier", QUESTION, FACT)
    counts = place == "home" and is_enabled
    assert (FACT in hook(box, "start").out) == counts
    set_up(box, "claude")
    assert (box.base / "home/.claude.json").exists() != counts


def plugin_hooks():
    return json.loads((PLUGIN_FOLDER / "hooks/hooks.json").read_text())["hooks"]


@pytest.mark.skipif(os.name == "nt", reason="the plugin's hooks are for a POSIX shell")
def test_the_plugin_holds_what_setup_writes(box):
    marketplace = json.loads((REPOSITORY / ".claude-plugin/marketplace.json").read_text())
    (listed,) = marketplace["plugins"]
    manifest = json.loads((REPOSITORY / listed["source"] / ".claude-plugin/plugin.json").read_text())
    assert {f"{each['name']}@{marketplace['name']}" for each in (listed, manifest)} == {PLUGIN}

    environment = Environment(box.root, box.env)
    launch = Launch("qmd", (), {"QMD_CLIENT": "claude"}, may_write=True)
    assert manifest["mcpServers"] == {"qmd": CLIENT.tools(environment, launch)[0].value}
    guarded = json.dumps({name: groups[0] for name, groups in plugin_hooks().items()})
    plain = guarded.replace("command -v qmd >/dev/null || exit 0; ", "").replace(" exec ", " ")
    assert json.loads(plain) == {edit.keys[-1]: edit.value for edit in CLIENT.hooks(environment, launch)}
    rules = set_up(box, "claude").base / "home/.claude/rules/qmd.md"
    assert (PLUGIN_FOLDER / "rules.md").read_text() == rules.read_text(), "copy qmd/texts/client-rules*.md there"


@pytest.mark.skipif(os.name == "nt", reason="the plugin's hooks are for a POSIX shell")
def test_without_qmd_the_plugin_says_so_once_and_blocks_nothing(tmp_path):
    (tmp_path / "cat").symlink_to("/bin/cat")
    variables = {"PATH": str(tmp_path), "CLAUDE_PLUGIN_ROOT": str(PLUGIN_FOLDER)}
    commands = [each["command"] for groups in plugin_hooks().values() for group in groups for each in group["hooks"]]
    printed = b"".join(subprocess.check_output(["/bin/sh", "-c", each], env=variables) for each in commands)
    assert "not on the PATH" in json.loads(printed)["systemMessage"]
