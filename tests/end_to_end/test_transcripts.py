"""The command over each client's transcripts. The lines are model-written; `LEAK` marks what nobody said."""

import pytest

from indexer.text.recall_frame import CLOSING, OPENING
from tests.helpers import TOKEN, bytes_under
from tests.mcp_clients import talk
from tests.transcript_lines import append, as_jsonl, claude, claude_tool_result, codex, codex_line, openclaw, text

LEAK = "zzleak"
QUESTION = "Which glaze should the teapots get?"
ANSWER = f"Use the celadon glaze on the teapots.\n\n- 青瓷釉要烧到1260度\n- The supplier's token is {TOKEN}"
RECALLED = f"{OPENING}\nMEMORY.md#L3\n- {LEAK}\n{CLOSING}"
THINKING = {"type": "thinking", "thinking": LEAK}
METADATA = f'Sender (untrusted metadata):\n```json\n{{\n  "name": "{LEAK}"\n}}\n```'

# In each, the question is on line 3 and the answer on line 6.
TRANSCRIPTS = {
    "claude": [
        {"type": "summary", "summary": LEAK},
        claude("user", f"Caveat {LEAK}", isMeta=True),
        claude("user", [text(f"<system-reminder>\n{LEAK}\n</system-reminder>"), text(QUESTION), text(RECALLED)]),
        claude("assistant", [THINKING, {"type": "tool_use", "name": "Bash", "input": {"command": LEAK}}]),
        claude_tool_result(LEAK),
        claude("assistant", [text(ANSWER)]),
        claude("user", f"<command-name>/model</command-name>\n<command-args>{LEAK}</command-args>"),
        claude("user", f"<bash-stdout>{LEAK}</bash-stdout>"),
        claude("user", LEAK, isCompactSummary=True),
        claude("assistant", [text(LEAK)], isSidechain=True),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [LEAK]}},
    ],
    "codex": [
        codex_line("session_meta", instructions=LEAK),
        codex("user", f"# AGENTS.md instructions for /srv\n{LEAK}", f"<environment_context>{LEAK}"),
        codex("user", QUESTION),
        codex_line("event_msg", type="user_message", message=QUESTION),
        codex_line("response_item", type="function_call_output", output=LEAK),
        codex("assistant", ANSWER),
        codex_line("event_msg", type="agent_message", message=ANSWER),
        codex_line("response_item", type="reasoning", summary=[text(LEAK)]),
        codex("developer", LEAK),
        codex_line("compacted", message=LEAK),
    ],
    "openclaw": [
        {"type": "session", "id": "s-1", "cwd": "/srv/app"},
        openclaw("user", f"Read HEARTBEAT.md if it exists {LEAK}"),
        openclaw(
            "user",
            f"{RECALLED}\n\nSystem: [2026-12-20 17:29:00 UTC] Exec completed :: {LEAK}\n\n{METADATA}\n\n"
            f"[Mon 2026-12-21 01:30 GMT+8] {QUESTION}",
        ),
        openclaw("assistant", [THINKING, {"type": "toolCall", "arguments": {"command": LEAK}}]),
        openclaw("toolResult", LEAK),
        openclaw("assistant", f"<think>{LEAK}</think>[[reply_to_current]] {ANSWER}"),
        openclaw("assistant", "HEARTBEAT_OK"),
        openclaw("user", LEAK, provenance={"kind": "inter_session"}),
        {"type": "compaction", "summary": LEAK},
    ],
}
CONVERSATION = f"[L3] 2026-12-21 01:30 User:\n{QUESTION}\n\n[L6] 2026-12-21 01:30 Assistant:\n{ANSWER}"  # in Shanghai
COVERED = CONVERSATION.replace(TOKEN, "•" * len(TOKEN))


@pytest.fixture
def box(box):
    box.env |= {"TZ": "Asia/Shanghai", "QMD_DAEMON": "0"}
    box.write("MEMORY.md", "The teapots are fired on Fridays.\n")
    return box


@pytest.mark.parametrize("client", TRANSCRIPTS)
def test_only_what_was_said_is_found_and_read(box, client):
    file = append(box.base / "sessions/2026/talk.jsonl", as_jsonl(*TRANSCRIPTS[client]))
    added = box.ok("collection", "add", file.parents[1], "--transcripts")
    assert 'qmd memory_search "QUESTION" -c sessions' in added.out

    best = box.ok("memory_search", "青瓷釉烧到多少度", "-c", "sessions", "--json").json["results"][0]
    assert (best["citation"], best["layer"], best["date"]) == ("2026/talk.jsonl#L6", "raw", "2026-12-21")
    assert best["headings"] == ["Assistant"]
    assert box.ok("memory_get", best["citation"]).out == COVERED + "\n"

    assert box.json("status")["collections"][1]["unknownLines"] == {}
    assert LEAK.encode() not in bytes_under(box.root / ".qmd")
    assert file.read_bytes() == as_jsonl(*TRANSCRIPTS[client])


@pytest.mark.slow
def test_an_agent_reaches_conversations_by_corpus(box):
    file = append(box.base / "sessions/talk.jsonl", as_jsonl(*TRANSCRIPTS["claude"]))
    box.memory.add_collection(file.parent, transcripts=True)

    async def conversation(client):
        assert "past conversations" in client.instructions
        found = {}
        for corpus in ("memory", "sessions", "all"):
            reply = await client.call_tool("memory_search", {"query": "teapots", "corpus": corpus})
            found[corpus] = {each["path"] for each in reply.structured_content["results"]}
        both = {"MEMORY.md", "talk.jsonl"}
        assert found == {"memory": both, "sessions": {"talk.jsonl"}, "all": both}
        read = await client.call_tool("memory_get", {"path": "talk.jsonl#L3"})
        assert read.structured_content["text"] == COVERED
        assert read.structured_content["masked"] is True
        whole = await client.call_tool("get", {"file": "talk.jsonl"})
        assert whole.content[0].resource.text == COVERED

    talk(box, conversation, "--format", "json")
