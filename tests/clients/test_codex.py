"""Codex's rollouts, and what `setup` writes for it."""

import json
import tomllib

import pytest
import pyzstd

from indexer.notes.transcripts.reader import Unknown
from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.setup.install import remove
from tests.conversations import copies, hook, set_up
from tests.transcript_lines import append, as_jsonl, codex, codex_line, read

THREAD = "01a2ce0d-2b9a-7f13-8b4f-b3f5261c40af"
WAIT = "mcp_optional_startup_grace_ms"


def opening(box, source="cli"):
    return codex_line("session_meta", id=THREAD, cwd=str(box.root), source=source)


def turn(place):
    return [codex("user", f"Is the kiln in the {place}?"), codex("assistant", f"Yes, the kiln is in the {place}.")]


def event(kind, **fields):
    return codex_line("event_msg", type=kind, **fields)


def item(kind, **fields):
    return codex_line("response_item", type=kind, **fields)


def execution(script, code):
    fields = {"id": "c", "command": ["/bin/bash", "-lc", script], "aggregated_output": "zzleak", "exit_code": code}
    return event("item_completed", item={"type": "CommandExecution", **fields})


def call(name, **arguments):
    return item("function_call", name=name, arguments=json.dumps(arguments), call_id="c")


def output(words):
    return item("function_call_output", call_id="c", output=words)


def write(box, *records, name=f"2026-12-20T17-30-00-{THREAD}"):
    return append(box.base / f"home/.codex/sessions/2026/12/20/rollout-{name}.jsonl", as_jsonl(*records))


def places_found(box):
    box.ok("update")
    found = box.recalled("Where is the kiln?")
    return [place for place in ("attic", "cellar", "garage") for _ in range(found.count(f"Is the kiln in the {place}"))]


@pytest.fixture(params=["set up", "added"])
def either(request, box):
    sessions = box.base / "home/.codex/sessions"
    sessions.mkdir(parents=True)
    if request.param == "added":
        box.ok("collection", "add", sessions, "--transcripts", "--name", "codex")
        return box
    return set_up(box, "codex")


def test_an_ordinary_conversation_gives_only_what_was_said_and_run(box):
    context = codex("user", "Something new that Codex adds", "Fire the kiln")
    kinds = {"content_item_kinds": ["goals.reminder", "user.text"]}
    context["payload"]["internal_chat_message_metadata_passthrough"] = kinds
    readings = read(
        opening(box), event("task_started"), codex("developer", "zzleak"),
        codex("user", "# AGENTS.md instructions\n\nzzleak", "<environment_context>zzleak</environment_context>"),
        codex_line("world_state", full=True), codex_line("turn_context"), context,
        event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "Fire the kiln"}]}),
        item("reasoning"), call("exec_command", cmd="make fire"), codex_line("token_usage_record"),
        execution("make fire", 0), output("Process exited with code 0\nOutput:\nzzleak"), event("token_count"),
        item("agent_message", content="zzleak"), item("custom_tool_call"), item("context_compaction"),
        codex("assistant", "It is hot."), event("task_complete"), item("hologram"),
    )  # fmt: skip
    assert [each.text for each in readings[:-1]] == ["Fire the kiln", "```sh\nmake fire\n```", "It is hot."]
    assert readings[-1] == Unknown("response_item/hologram")


@pytest.mark.parametrize(
    ("records", "worked"),
    [
        ([call("exec_command", cmd="make"), output("Wall time: 1\nProcess exited with code 0\nOutput:\n")], True),
        ([call("exec_command", cmd="make"), output("Process exited with code 2\nOutput:\nExit code: 0")], False),
        ([call("exec_command", cmd="make"), output("Process running with session ID 4"), execution("make", 0)], True),
        ([execution("make", 1)], False),
        ([call("shell_command", command="make"), output("Exit code: 0\nOutput:\n")], True),
        ([call("shell", command=["bash", "-lc", "make"]), output('{"metadata": {"exit_code": 0}}')], True),
        ([call("shell", command=["make"]), output('{"metadata": {"exit_code": 1}}')], False),
        ([call("deploy", command="make"), output("Exit code: 0")], False),
    ],
)
def test_a_command_is_kept_if_it_worked(records, worked):
    assert [each.text for each in read(*records)] == ["```sh\nmake\n```"] * worked


@pytest.mark.parametrize("odd", [None, -1, "x", "{", [], [7], {"a": []}])
def test_a_malformed_record_does_not_disturb_the_others(odd):
    marked = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": odd}}
    readings = read(
        codex("user", "before"),
        {"type": "session_meta", "payload": {"source": odd, "cwd": odd}},
        {"type": "event_msg", "payload": odd},
        item("message", role="user", content=odd, **marked),
        item("function_call", name=odd, arguments=odd, call_id=odd),
        item("function_call", name="shell", arguments=odd, call_id=odd),
        call("shell", command=odd),
        output(odd),
        event("item_completed", item={"type": "CommandExecution", "id": odd, "command": odd, "exit_code": odd}),
        event("thread_rolled_back", num_turns=odd),
        codex("user", "after"),
    )
    assert [each.text for each in readings if each.text != odd] == ["before", "after"]


def test_a_rollout_is_found_once_after_it_is_compressed_and_archived(either):
    file = write(either, opening(either), *turn("attic"))
    assert places_found(either) == ["attic"]
    packed = file.with_name(f"{file.name}.zst")
    packed.write_bytes(pyzstd.compress(file.read_bytes()))
    file.unlink()
    assert places_found(either) == ["attic"]
    archive = either.base / "home/.codex/archived_sessions"
    archive.mkdir()
    packed.rename(archive / packed.name)
    assert places_found(either) == ["attic"]
    assert f"{packed.name}#L2" in either.ok("memory_search", "Where is the kiln?").out


def test_a_subagents_rollout_is_left_out(either):
    write(either, opening(either), *turn("attic"))
    write(either, opening(either, {"subagent": {"other": "guardian"}}), *turn("cellar"), name="guardian")
    assert places_found(either) == ["attic"]


def test_turns_that_are_rolled_back_leave_the_index(either):
    picture = item("message", role="user", content=[{"type": "input_image", "image_url": "data:"}])
    write(either, opening(either), *turn("attic"), *turn("cellar"), codex("user", "<turn_aborted>\n"), picture)
    assert places_found(either) == ["attic", "cellar"]
    write(either, event("thread_rolled_back", num_turns=2), *turn("garage"))
    assert places_found(either) == ["attic", "garage"]
    write(either, event("thread_rolled_back", num_turns=9))
    assert places_found(either) == []


@pytest.mark.parametrize(("resumes_at", "left"), [(3, ["attic", "garage"]), (0, ["garage"])])
def test_a_reverted_thread_is_one_conversation_without_the_turns_taken_back(box, resumes_at, left):
    def numbered(first, *records):
        return [{**record, "ordinal": ordinal} for ordinal, record in enumerate(records, first)]

    write(set_up(box, "codex"), *numbered(0, opening(box), *turn("attic"), *turn("cellar")))
    assert places_found(box) == ["attic", "cellar"]
    write(box, *numbered(resumes_at, opening(box), *turn("garage")), name=f"2026-12-20T17-31-00-{THREAD}_01a2ce0e")
    assert (places_found(box), len(copies(box))) == (left, 1)
    assert "kiln is" not in box.ok("memory_search", "Where is the kiln?", CODEX_THREAD_ID=THREAD).out


def test_a_subagent_is_given_what_its_parent_already_has(box):
    box.index({"MEMORY.md": "- The kiln is fired at 1240 degrees for stoneware."})
    prompt = "At how many degrees is the kiln fired for stoneware?"
    given = [hook(box, "prompt", prompt=prompt, **fields).out for fields in ({}, {}, {"agent_id": "child"})]
    assert ["1240" in each for each in given] == [True, False, True]


@pytest.mark.parametrize(
    ("own", "wait"), [("", 30_000), (f"{WAIT} = 500\n", 30_000), (f"{WAIT} = 0\n", 0), (f"{WAIT} = 60000\n", 60_000)]
)
def test_setup_makes_the_first_turn_wait_and_can_be_undone(box, own, wait):
    before = f'# Mine.\n{own}model = "some"\n\n[features]\napps = false\n'
    config = append(box.base / "home/.codex/config.toml", before.encode())
    set_up(box, "codex")
    settings = tomllib.loads(config.read_text())
    assert (settings[WAIT], settings["mcp_servers"]["qmd"]["args"]) == (wait, ["mcp", "--write"])
    assert tomllib.loads(box.ok("setup", "codex").out)[WAIT] == wait
    hooks = json.loads(config.with_name("hooks.json").read_text())["hooks"]
    timeouts = {name: groups[0]["hooks"][0]["timeout"] for name, groups in hooks.items()}
    assert timeouts == {"SessionStart": 10, "UserPromptSubmit": 10, "SessionEnd": 3}
    remove(Environment(box.root, box.env), CLIENTS["codex"], apply=True)
    assert {file.name: file.read_text() for file in config.parent.iterdir()} == {"config.toml": before}


@pytest.mark.parametrize(("override", "chosen"), [(b"Be brief.\n", "AGENTS.override.md"), (b"\n", "AGENTS.md")])
def test_the_rules_go_where_codex_reads_them(box, override, chosen):
    folder = append(box.base / "home/.codex/AGENTS.override.md", override).parent
    set_up(box, "codex")
    assert [file.name for file in folder.glob("*.md") if "memory_search" in file.read_text()] == [chosen]
