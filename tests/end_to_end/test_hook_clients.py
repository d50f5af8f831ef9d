"""The commands that `qmd setup --hooks` prints, run through a shell with each client's payloads."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.end_to_end.processes import pid, wait_until

QUESTION = "Where is the spare key?"
FACT = "- The spare key is under the jar."
CLIENTS = {
    "claude": {"transcript_path": "/home/a/.claude/projects/-a/0f.jsonl", "permission_mode": "default"},
    "codex": {"transcript_path": None, "model": "some-model", "turn_id": "1"},
}
# Starting the test's own child is no part of the hook's time.
MOST_SECONDS = 2.5


@pytest.mark.models
def test_a_conversation_in_each_client(box, own_resident):
    notes = {"MEMORY.md": "- The shop opens at nine.\n", "memory/2026-03-02.md": f"{FACT}\n"}
    box.index(notes, embed=True)

    def fire(client, event, **fields):
        (hook,) = box.run("setup", client, "--hooks", "--json").json["hooks"][event][0]["hooks"]
        payload = {"session_id": client, "cwd": str(box.root), "hook_event_name": event, **CLIENTS[client], **fields}
        bare = {"XDG_RUNTIME_DIR": box.env["XDG_RUNTIME_DIR"]}
        data = json.dumps(payload, ensure_ascii=False).encode()
        command = f"{hook['command']} --deadline 30"  # other tests keep the machine busy
        return subprocess.check_output(command, shell=True, input=data, cwd="/", env=bare).decode()

    assert "opens at nine" in fire("claude", "SessionStart", source="startup")
    maps = Path(f"/proc/{pid(box)}/maps")
    wait_until(lambda: "onnxruntime" in maps.read_text())
    for client in CLIENTS:
        assert fire(client, "UserPromptSubmit", prompt="Write a function that reverses a list.") == ""
        assert f"memory/2026-03-02.md#L1\n{FACT}" in fire(client, "UserPromptSubmit", prompt="备用钥匙在哪里？")
        assert fire(client, "UserPromptSubmit", prompt=QUESTION) == ""
    assert "opens at nine" in fire("codex", "SessionStart", source="compact")
    assert FACT in fire("codex", "UserPromptSubmit", prompt=f"{'a line of a log, ' * 1_000_000}\n{QUESTION}")


@pytest.mark.parametrize(
    ("argv", "text", "error"),
    [
        (["prompt"], "not JSON", "input is not JSON"),
        (["prompt"], "[]", "one JSON object"),
        (["prompt"], '{"prompt": 3}', "'prompt' in the hook's input must be a string"),
        (["start"], '{"cwd": "/no/such/folder"}', "is not a folder"),
        (["prompt", "--deadline", "soon"], "{}", "number of seconds"),
        (["prompt", "--deadline", "inf"], "{}", "number of seconds"),
        (["prompt", "--deadline", "0"], "not JSON", "input is not JSON"),
        (["prompt", "--loud"], "{}", "Unknown option: --loud"),
        (["stop"], "{}", "Unknown subcommand: stop"),
    ],
)
def test_an_error_goes_to_stderr_and_blocks_no_prompt(box, argv, text, error):
    result = box.run("hook", "--deadline", 30, *argv, input=text, QMD_DAEMON="0")
    assert (result.status, result.out, error in result.err) == (0, "", True), result


@pytest.mark.slow
def test_the_deadline_holds_against_an_open_stdin(box):
    started = time.monotonic()
    with box.start("hook", "prompt", stdin=subprocess.PIPE) as process:
        assert (process.wait(30), process.stdout.read()) == (0, "")
        assert time.monotonic() - started < MOST_SECONDS
        assert "ran out of time" in process.stderr.read()


@pytest.mark.slow
def test_the_deadline_holds_against_a_stopped_resident_process(box, own_resident):
    box.index({"MEMORY.md": f"{FACT}\n"})
    box.run("daemon", "start")
    resident = pid(box)
    os.kill(resident, signal.SIGSTOP)
    try:
        started = time.monotonic()
        result = box.run("hook", "prompt", input=json.dumps({"prompt": QUESTION}), QMD_DEADLINE="20")
        assert time.monotonic() - started < MOST_SECONDS
    finally:
        os.kill(resident, signal.SIGCONT)
    assert result.status == 0
    assert FACT in result.out or "ran out of time" in result.err
