"""Which of OpenClaw's conversations are kept, and what `setup` writes for it."""

import json
import sqlite3
from contextlib import closing
from itertools import count

import pytest
import pyzstd

from indexer.errors import QmdError
from indexer.notes.transcripts.reader import Message, Unknown
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.setup.install import remove
from tests.conversations import copies, hook, set_up
from tests.transcript_lines import MOMENT, append, as_jsonl, openclaw, read

MAIN = "agent:main:main"
SCHEMA = """
    CREATE TABLE IF NOT EXISTS session_windows (
        session_id PRIMARY KEY, session_key, transcript_updated_at, session_scope DEFAULT 'conversation', updated_at,
        chat_type, acp_owned DEFAULT 0, spawned_by, plugin_owner_id, hook_external_content_source
    );
    CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd);
    CREATE TABLE IF NOT EXISTS transcript_event_identities (session_id, seq, event_id, event_type, created_at);
    CREATE TABLE IF NOT EXISTS conversations AS SELECT 'conv_team' AS conversation_id, 'group' AS kind;
"""
RESET = {"type": "reset", "reason": "new"}
CLOCK = count(1_797_000_000_000, 1000)


def user(words, *, is_owner=True, chat="conv_own", **fields):
    return openclaw(
        "user", words, __openclaw={"senderIsOwner": is_owner, "transport": {"conversationRef": chat}}, **fields
    )


def assistant(content):
    return openclaw("assistant", content)


def command(words, exit_code):
    call = {"type": "toolCall", "id": words, "name": "exec", "arguments": {"command": words}}
    result = openclaw("toolResult", "its output", toolCallId=words, isError=False, details={"exitCode": exit_code})
    return assistant([call]), result


def header(box):
    return {"type": "session", "version": 4, "id": "s", "timestamp": MOMENT, "cwd": str(box.root)}


def database(box):
    return box.base / "home/.openclaw/agents/main/agent/openclaw-agent.sqlite"


def store(box, *events, session="s1", key=MAIN, **columns):
    """Writes a session whole, with every other event compressed."""
    database(box).parent.mkdir(parents=True, exist_ok=True)
    now = next(CLOCK)
    with closing(sqlite3.connect(database(box))) as db, db:
        db.executescript(f"PRAGMA journal_mode = wal; {SCHEMA}")
        for table in ("session_windows", "transcript_events", "transcript_event_identities"):
            db.execute(f"DELETE FROM {table} WHERE session_id = ?", (session,))
        row = {"session_id": session, "session_key": key, "transcript_updated_at": now, **columns}
        db.execute(
            f"INSERT INTO session_windows ({','.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()]
        )
        for seq, event in enumerate([header(box), *events]):
            text = json.dumps({**event, "id": f"e{seq}", "parentId": f"e{seq - 1}"})
            forms = (None, pyzstd.compress(text.encode())) if seq % 2 else (text, None)
            db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, *forms))
            identity = (session, seq, f"e{seq}", event["type"], now)
            db.execute("INSERT INTO transcript_event_identities VALUES (?, ?, ?, ?, ?)", identity)


def kept(box):
    box.ok("update")
    return "".join(file.read_text() for file in copies(box))


def configure(box, settings, name="openclaw.json"):
    return box.write(f"../home/.openclaw/{name}", settings if isinstance(settings, str) else json.dumps(settings))


def test_words_and_commands_that_worked_are_kept_and_the_database_is_only_read(box):
    thinking = {"type": "thinking", "thinking": "a private thought"}
    quiet = [{"type": kind} for kind in ("model_change", "thinking_level_change", "custom", "compaction")]
    events = [user("Fire the kiln"), *command("fire --cone 6", 0), *command("fire --cone 60", 1), assistant([thinking])]
    store(box, *quiet, *events, assistant("It is hot."))
    before = database(box).read_bytes()
    text = kept(set_up(box, "openclaw"))
    assert [words for words in ("Fire the kiln", "fire --cone 6\n", "It is hot.") if words not in text] == []
    assert [words for words in ("cone 60", "its output", "private thought") if words in text] == []
    assert not any(each.get("unknownLines") for each in box.json("status")["collections"])
    assert [file.read_bytes() for file in database(box).parent.iterdir()] == [before]


def test_only_direct_chats_are_kept(box):
    direct = [MAIN, "agent:group:main", "agent:main:explicit:7", "agent:main:signal:work:direct:+1555"]
    others = [
        "telegram:group:-1", "slack:channel:C1", "main:thread:17.2", "slack:direct:U1:thread:17.2", "cron:nightly",
        "main:heartbeat", "subagent:0f", "hook:0f", "matrix:channel:!room:dm:example.org", "something:new",
    ]  # fmt: skip
    for key in [*direct, "global", *(f"agent:main:{each}" for each in others)]:
        store(box, user(f"Said in <{key}>"), session=key, key=key)
    for column, value in {"chat_type": "group", "spawned_by": MAIN, "acp_owned": 1, "plugin_owner_id": "p"}.items():
        store(
            box,
            user("Said in a session of another kind"),
            session=column,
            key=f"agent:main:explicit:{column}",
            **{column: value},
        )
    text = kept(set_up(box, "openclaw"))
    assert (text.count("Said in"), [key for key in direct if f"<{key}>" not in text]) == (len(direct), [])


@pytest.mark.parametrize(
    "opening",
    [
        user("unwanted", is_owner=False),
        openclaw("user", "unwanted"),
        user("unwanted", chat="conv_team"),
        user("unwanted", provenance={"kind": "inter_session"}),
        user("[OpenClaw heartbeat poll] unwanted"),
    ],
    ids=["guest", "unknown sender", "group in main", "relayed", "heartbeat"],
)
def test_a_turn_that_is_not_the_owners_is_left_out_with_its_answer(box, opening):
    turn = [opening, *command("echo unwanted", 0), assistant("An unwanted answer")]
    store(box, user("Fire the kiln"), *turn, user("Is it hot?"), assistant("It is."))
    text = kept(set_up(box, "openclaw"))
    assert ("unwanted" in text, "Fire the kiln" in text, "It is." in text) == (False, True, True)


def test_a_reset_begins_a_conversation_and_a_rewind_takes_turns_back(box):
    events = [user("Fire the kiln"), assistant("It is hot.")]
    store(box, *events)
    assert "It is hot." in kept(set_up(box, "openclaw"))
    events += [RESET, user("Mix a glaze"), assistant("Which?"), user("A mistaken one"), assistant("Mistaken it is.")]
    store(box, *events)
    assert "Mistaken" in kept(box)
    store(box, *events, {"type": "leaf", "targetId": "e5"}, user("Celadon"), session="s2")
    text = kept(box)
    assert [text.count(words) for words in ("It is hot.", "Mix a glaze", "istaken", "Celadon")] == [1, 1, 0, 1]
    assert len(copies(box)) == 2


def test_a_conversation_belongs_to_the_workspace_wherever_its_agent_worked(box):
    workspace = box.base / "home/studio"
    workspace.mkdir()
    configure(box, {"agents": {"defaults": {"workspace": "~/studio", "cwd": str(box.root)}}})
    store(box, user("Which glaze suits the kiln?"), assistant("Celadon."))
    set_up(box, "openclaw")
    assert "Celadon" in hook(box, "start", cwd=str(workspace)).out
    assert "Celadon" not in hook(box, "start", session_id="other").out


def test_a_file_of_an_earlier_release_is_found_once_after_a_reset(box):
    folder = box.base / "home/.openclaw/agents/main/sessions"
    for name in ("own", "team", "unlisted"):
        append(folder / f"{name}.jsonl", as_jsonl(header(box), user(f"Said in {name}"), user("Guest", is_owner=False)))
    database(box).parent.mkdir()
    database(box).touch()
    sessions = {MAIN: {"sessionId": "own"}, "agent:main:slack:channel:C1": {"sessionId": "team"}}
    (folder / "sessions.json").write_text(json.dumps(sessions))
    assert "Said in own" in kept(set_up(box, "openclaw"))
    append(folder / "own.jsonl", as_jsonl(user("Last words")))
    (folder / "own.jsonl").rename(folder / "own.jsonl.reset.2026-12-21T10-00-00.000Z")
    sessions[MAIN] = {"sessionId": "next", "usageFamilySessionIds": ["own", "next"]}
    (folder / "sessions.json").write_text(json.dumps(sessions))
    text = kept(box)
    assert [text.count(words) for words in ("Said in", "Last words", "Guest")] == [1, 1, 0]


def test_a_conversation_that_was_locked_is_read_the_next_time(box, monkeypatch):
    store(box, user("Fire the kiln"))
    set_up(box, "openclaw")
    (transcript,) = CLIENTS["openclaw"].transcripts(Environment(box.root, box.env))

    def locked(*_, **__):
        raise sqlite3.OperationalError("database is locked")

    def records():
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", locked)
            return list(transcript.records())

    with monkeypatch.context() as patch:
        patch.setattr(CLIENTS["openclaw"], "transcripts", lambda _: [transcript._replace(records=records)])
        assert "database is locked" in box.ok("update").err
    assert "Fire the kiln" in kept(box)


def test_a_damaged_database_is_a_warning(box):
    box.write("MEMORY.md", "- The kiln is new.")
    append(database(box), b"no database" * 100)
    assert "cannot list the conversations of OpenClaw" in set_up(box, "openclaw").ok("update").err


@pytest.mark.parametrize("odd", [None, 7, "text", [[]], {"role": []}, {"role": "user", "content": 7, "__openclaw": 7}])
def test_a_malformed_message_says_nothing(odd):
    assert all(isinstance(each, Unknown) for each in read({"type": "message", "message": odd}))


@pytest.mark.parametrize(
    "metadata",
    [
        'Conversation info (untrusted metadata):\n```json\n{"label": "spare key jar"}\n```\n\n',
        '[Thu 2026-12-31 21:39 UTC] Conversation info: ⟦openclaw:ctx⟧\n```json\n{"label": "spare key jar"}\n```\n\n',
        "Chat history since last reply: ⟦openclaw:ctx⟧\nWhere is the spare key?\n\n",
        "Context:\n<active_memory_plugin>\nWhere is the spare key?\n</active_memory_plugin>\n\n",
    ],
)
def test_metadata_is_not_part_of_a_prompt(box, metadata):
    box.write("MEMORY.md", "- The spare key is under the jar.\n- The shop opens at nine.\n")
    assert hook(box, "prompt", prompt=f"{metadata}thanks!").out == ""
    assert "under the jar" in hook(box, "prompt", prompt=f"{metadata}Where is the spare key?").out
    assert [each.text for each in read(user(f"{metadata}thanks!")) if isinstance(each, Message)] == ["thanks!"]


@pytest.mark.parametrize(
    ("allow", "after"), [(None, None), ([], []), (["telegram"], ["qmd-memory", "telegram"])], ids=str
)
def test_setup_adds_to_an_allow_list_only_if_there_is_one_and_can_be_undone(box, allow, after):
    dreaming = {"memory-core": {"config": {"dreaming": {"enabled": False}}}}
    file = configure(box, {"plugins": {"entries": dreaming} | ({} if allow is None else {"allow": allow})})
    before = file.read_text()
    assert "allow" not in box.json("setup", "openclaw", "--hooks")["plugins"]
    set_up(box, "openclaw")
    written = file.read_text()
    plugins = json.loads(written)["plugins"]
    entry = plugins["entries"][plugins["slots"]["memory"]]
    assert (plugins.get("allow") and sorted(plugins["allow"]), entry["hooks"]) == (
        after,
        {"allowConversationAccess": True},
    )
    assert [*map(entry["config"].get, ("dreaming", "autoRecall", "write"))] == [{"enabled": False}, True, True]
    set_up(box, "openclaw")
    assert file.read_text() == written
    set_up(box, "openclaw", may_write=False)
    assert '"write"' not in file.read_text()
    remove(Environment(box.root, box.env), CLIENTS["openclaw"], apply=True)
    assert file.read_text() == before


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"$include": "part.json5"}, "include"),
        ({"plugins": {"$include": "empty.json5"}}, "include"),
        ({"plugins": {"entries": {"$include": ["empty.json5"]}}}, "include"),
        ({"plugins": {"deny": ["qmd-memory"]}}, "plugins.deny"),
        ({"plugins": {"enabled": False}}, "plugins.enabled"),
    ],
)
def test_setup_refuses_where_its_settings_would_shadow_the_users_or_do_nothing(box, settings, reason):
    configure(box, "{plugins: {allow: ['telegram']}}", "part.json5")
    configure(box, "{}", "empty.json5")
    file = configure(box, settings)
    with pytest.raises(QmdError, match=reason):
        set_up(box, "openclaw")
    assert json.loads(file.read_text()) == settings


def test_setup_leaves_other_includes_and_comments_alone(box):
    configure(box, "{}", "empty.json5")
    file = configure(box, "{\n  // mine\n  $include: 'empty.json5',\n  agents: {$include: 'empty.json5'},\n}\n")
    set_up(box, "openclaw")
    assert [words in file.read_text() for words in ("// mine", "agents: {$include", "qmd-memory")] == [True] * 3
